//! Compares what clbake reads in real programs with what a driver and clang read in the same files.

use clbake_data::Compiled;
use clbake_source::{
    Assumptions, BranchProbe, Define, Defines, Input, Inputs, Signatures, Spliced, Tree, Type,
    TypeCheck, preprocessed_tokens, read_signatures,
};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{CL_KERNEL_ARG_ADDRESS_GLOBAL, Kernel};
use opencl3::program::Program;
use real_kernels::{RealProgram, programs};
use std::process::{Command, ExitCode};

#[derive(Default)]
struct Tally {
    programs: usize,
    not_compiled: usize,
    kernels: usize,
    typed: usize,
    /// Programs whose claims needed more than the first compile.
    asked_again: usize,
    tokens: usize,
    wrong: usize,
}

fn main() -> ExitCode {
    let device = get_all_devices(CL_DEVICE_TYPE_ALL).expect("there is no OpenCL driver")[0];
    let context = Context::from_device(&Device::new(device)).unwrap();
    let mut passed = true;
    for set in std::env::args()
        .nth(1)
        .expect("name the sets, with commas between")
        .split(',')
    {
        let mut tally = Tally::default();
        for program in programs(set) {
            for problem in compare(&context, &program, &mut tally) {
                println!("WRONG {}: {problem}", program.file.display());
                tally.wrong += 1;
            }
        }
        let Tally {
            programs,
            not_compiled,
            kernels,
            typed,
            asked_again,
            tokens,
            wrong,
        } = tally;
        println!(
            "{set}: {programs} programs ({not_compiled} that the driver rejects), {typed} of {kernels} kernels typed, {asked_again} programs compiled again to confirm their types, {tokens} tokens compared, {wrong} wrong"
        );
        passed &= wrong == 0
            && kernels > 0
            && typed * 100
                >= kernels
                    * if set.starts_with("darktable") {
                        100
                    } else {
                        99
                    };
    }
    if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn splice(source: Input, program: &RealProgram, defines: Defines) -> Spliced {
    let inputs = Inputs {
        root: Some(program.folder().into()),
        sources: vec![source],
        include_dirs: vec![".".into()],
        ..Inputs::default()
    };
    Tree::default()
        .gather(&inputs, std::slice::from_ref(&defines))
        .tree
        .unwrap()
        .splice(&defines)
        .unwrap()
}

fn compare(context: &Context, program: &RealProgram, tally: &mut Tally) -> Vec<String> {
    tally.programs += 1;
    let defines: Vec<Define> = program
        .defines
        .iter()
        .map(|(name, value)| Define::new(name, value).unwrap())
        .collect();
    let spliced = splice(
        Input::Path(program.file.clone()),
        program,
        Defines::default().with(&defines),
    );
    let assumptions = Assumptions::new(&program.options, &[]);
    let mut problems: Vec<String> = compare_tokens(program, &spliced, &assumptions, tally)
        .into_iter()
        .collect();

    // The driver gets the original files, so that a fault in splicing cannot hide one in reading.
    let flags = program
        .defines
        .iter()
        .map(|(name, value)| format!("-D{name}={value}"))
        .chain(program.options.clone());
    let options = format!(
        "-cl-kernel-arg-info -w -I{} {}",
        program.folder().display(),
        flags.collect::<Vec<_>>().join(" ")
    );
    let original = format!("#include \"{}\"\n", program.file.display());
    let typical = read_signatures(&spliced, &assumptions, None).unwrap();
    let mut on_device = typical.clone();
    if typical.depends_on_device {
        let probe = BranchProbe::new(&spliced);
        let built = Program::create_and_build_from_source(
            context,
            probe.source(),
            &program.options.join(" "),
        )
        .unwrap();
        on_device = read_signatures(
            &spliced,
            &assumptions,
            Some(&probe.taken(&kernel_names(&built)).unwrap()),
        )
        .unwrap();
    }
    let Ok(built) = Program::create_and_build_from_source(
        context,
        &(original.clone() + &type_checks(&on_device)),
        &options,
    ) else {
        tally.not_compiled += 1;
        let only_checks_fail =
            Program::create_and_build_from_source(context, &original, &options).is_ok();
        problems
            .extend(only_checks_fail.then(|| "a typedef or a size was resolved wrongly".into()));
        return problems;
    };
    let names = kernel_names(&built);
    problems.extend(confirm_types(context, program, &spliced, &names, tally));
    problems.extend(
        on_device
            .kernels
            .iter()
            .filter(|read| !names.contains(&read.name))
            .map(|read| format!("the driver has no `{}`", read.name)),
    );
    for name in names {
        tally.kernels += 1;
        let [typed, read] = [&typical, &on_device]
            .map(|signatures| signatures.kernels.iter().find(|kernel| kernel.name == name));
        let (Some(typed), Some(read)) = (typed, read) else {
            problems.push(format!("`{name}` was not found"));
            continue;
        };
        match &typed.unbound {
            None if typed.args == read.args => tally.typed += 1,
            cause => println!(
                "untyped {}: `{name}`: {}",
                program.file.display(),
                cause
                    .as_deref()
                    .unwrap_or("this device changes its signature")
            ),
        }
        let ours: Vec<String> = read
            .args
            .iter()
            .map(|arg| format!("{} {} {}", arg.space().name(), arg.type_name, arg.name))
            .collect();
        let theirs = driver_signature(&Kernel::create(&built, &name).unwrap());
        problems.extend(
            (ours != theirs)
                .then(|| format!("`{name}` was read as {ours:?}, the driver says {theirs:?}")),
        );
    }
    problems
}

/// The driver must agree with clbake's own assertions, and find the same kernels with them as without.
fn confirm_types(
    context: &Context,
    program: &RealProgram,
    spliced: &Spliced,
    names: &[String],
    tally: &mut Tally,
) -> Vec<String> {
    let options = program.options.join(" ");
    let mut compiles = 0;
    let compiled = TypeCheck::new(spliced, &program.options, &[]).compile(|text| {
        compiles += 1;
        match Program::create_and_build_from_source(context, text, &options) {
            Ok(built) => Compiled::Built(kernel_names(&built), Some(kernel_names(&built))),
            Err(log) => Compiled::Rejected(log.clone(), log),
        }
    });
    tally.asked_again += usize::from(compiles > 1);
    let judgement = match compiled {
        Ok((found, Some(judgement))) if found == names => judgement,
        Ok(_) => return vec!["the assertions change the list of kernels".into()],
        Err(log) => return vec![format!("the spliced program fails: {log}")],
    };
    let findings = judgement.verdict.findings.into_iter();
    findings.map(|finding| finding.message).collect()
}

fn kernel_names(program: &Program) -> Vec<String> {
    program
        .kernel_names()
        .split(';')
        .take(program.get_num_kernels().unwrap())
        .map(String::from)
        .collect()
}

fn driver_signature(kernel: &Kernel) -> Vec<String> {
    let arg = |index: u32| {
        let space = ["global", "local", "constant", "private"][(kernel
            .get_arg_address_qualifier(index)
            .unwrap()
            - CL_KERNEL_ARG_ADDRESS_GLOBAL)
            as usize];
        // PoCL renames whatever has the name of a built-in function.
        let name = kernel.get_arg_name(index).unwrap();
        // Of a pointer to an array, clang keeps the qualifiers that the standard says to drop.
        let qualified = kernel.get_arg_type_name(index).unwrap();
        let bare: Vec<&str> = qualified
            .split(' ')
            .filter(|word| !["const", "volatile"].contains(word) && !word.starts_with("__"))
            .collect();
        format!(
            "{space} {} {}",
            bare.join(" ").replace("unsigned ", "u"),
            name.trim_start_matches("_cl_")
        )
    };
    (0..kernel.num_args().unwrap()).map(arg).collect()
}

/// Drivers report a typedef by its name, so the compiler is made to check what each was resolved to.
fn type_checks(signatures: &Signatures) -> String {
    let mut checks = std::collections::BTreeSet::new();
    for arg in signatures.kernels.iter().flat_map(|kernel| &kernel.args) {
        let (written, resolved) = match (&arg.ty, arg.type_name.strip_suffix('*')) {
            (Type::Pointer(_, target), Some(written)) => (written, &**target),
            (resolved, _) => (&*arg.type_name, resolved),
        };
        checks.extend(match (resolved, signatures.layout(resolved)) {
            (Type::Scalar(_) | Type::Vector(..), _) if !written.starts_with("atomic_") => Some(format!(
                "__builtin_types_compatible_p({written}, {resolved}) || __builtin_types_compatible_p({written}, signed char) && sizeof({resolved}) == 1"
            )),
            (Type::Aggregate(_), Some((size, align))) => Some(format!("sizeof({written}) == {size} && __alignof__({written}) == {align}")),
            _ => None,
        });
    }
    checks
        .iter()
        .enumerate()
        .map(|(index, check)| format!("typedef char clbake_check_{index}[{check} ? 1 : -1];\n"))
        .collect()
}

fn compare_tokens(
    program: &RealProgram,
    spliced: &Spliced,
    assumptions: &Assumptions,
    tally: &mut Tally,
) -> Option<String> {
    let assumed = assumptions
        .macros
        .iter()
        .map(|assumed| (&assumed.head, &assumed.value));
    let defines = assumed
        .chain(program.defines.iter().map(|(name, value)| (name, value)))
        .map(|(name, value)| format!("-D{name}={value}"));
    let output = Command::new("clang")
        .args([
            "-E",
            "-P",
            "-w",
            "-undef",
            "-x",
            "cl",
            "-cl-no-stdinc",
            "-Xclang",
            "-cl-ext=-all",
            "-I.",
        ])
        .args(defines)
        .arg(program.file.file_name()?)
        .current_dir(program.folder())
        .output()
        .expect("clang is not installed");
    let text = Input::Text(
        "clang".into(),
        String::from_utf8_lossy(&output.stdout).into(),
    );
    let theirs = preprocessed_tokens(
        &splice(text, program, Defines::default()),
        &Assumptions::default(),
    )
    .unwrap();
    let ours = preprocessed_tokens(spliced, assumptions).unwrap();
    tally.tokens += theirs.len();
    let first =
        (0..ours.len().max(theirs.len())).find(|index| ours.get(*index) != theirs.get(*index))?;
    let around = |tokens: &[String]| {
        tokens
            .iter()
            .skip(first.saturating_sub(8))
            .take(16)
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    };
    Some(format!(
        "the tokens are `{}`, clang has `{}`",
        around(&ours),
        around(&theirs)
    ))
}
