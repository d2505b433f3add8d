//! Runs the offline compilers on loose files, with no Cargo. `NAME.options` beside `NAME.cl` holds its
//! options, one a line; words that start with `-` here are options for all.
//!
//! - `offline-entries make TARGET FOLDER FILE...` writes `FOLDER/NAME.clbake`, for `scripts/oracle --entries`.
//! - `offline-entries time TARGETS FILE...` prints each target's time and size.
//! - `offline-entries ptx FILE...` compares, on an NVIDIA machine, offline PTX with the driver's own.
//! - `offline-entries code TARGET FILE...` compares each kernel's machine code with a runtime's own.
//! - `offline-entries macros TARGET NAMES` compares which of the names in a file each side defines.
//! - `offline-entries reach TARGET FILE...` counts the programs whose entry a runtime takes. `set:ufo` stands for that set.
//!
//! The last three start the runtime by `$RUNNER CHIP COMMAND...`, if that is set.

mod code;
mod macros;
mod reach;
mod runtime;

use clbake_build::__private::{
    Compiler, Goal, OfflineCompiler, Pool, TargetList, Task, start_pool,
};
use clbake_driver::{DeviceInContext, all_devices, describe_device, vendor};
use clbake_entry::Entry;
use clbake_source::{Defines, DriverOption, Input, Inputs, Tree, parse_option, program_digest};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs};

fn main() -> ExitCode {
    let (options, words): (Vec<String>, Vec<String>) =
        env::args().skip(1).partition(|word| word.starts_with('-'));
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if let ["on-runtime", folder] = words[..] {
        return runtime::serve(Path::new(folder), &options);
    }
    let scratch = tempfile::tempdir().unwrap();
    let pool = start_pool(scratch.path().join("workers"), Duration::from_secs(600)).unwrap();
    let tasks = |files: &[&str]| -> Vec<Task> {
        let mut tasks = Vec::new();
        for file in files {
            let Some(set) = file.strip_prefix("set:") else {
                tasks.extend(task(Path::new(file), &options));
                continue;
            };
            for program in real_kernels::programs(set) {
                let mut own = [&options[..], &program.options].concat();
                own.extend(
                    program
                        .defines
                        .iter()
                        .map(|(name, value)| format!("-D{name}={value}")),
                );
                own.push(format!("-I{}", program.folder().display()));
                tasks.extend(task(&program.file, &own));
            }
        }
        tasks
    };
    match words[..] {
        ["make", target, folder, ref files @ ..] => {
            make(&pool, target, Path::new(folder), &tasks(files))
        }
        ["time", targets, ref files @ ..] => time(&pool, targets, &tasks(files)),
        ["ptx", ref files @ ..] => return compare_ptx(&pool, &tasks(files)),
        ["code", target, ref files @ ..] => return code::compare(&pool, target, &tasks(files)),
        ["macros", target, names] => {
            return macros::compare(&pool, target, Path::new(names), &options);
        }
        ["reach", target, ref files @ ..] => return reach::count(&pool, target, &tasks(files)),
        _ => panic!("the top of this program's source says how to use it"),
    }
    ExitCode::SUCCESS
}

fn task(file: &Path, for_all: &[String]) -> Option<Task> {
    let own = fs::read_to_string(file.with_extension("options")).unwrap_or_default();
    let (mut defines, mut options) = (Defines::default(), Vec::new());
    let mut inputs = Inputs {
        sources: vec![Input::Path(file.canonicalize().unwrap())],
        ..Inputs::default()
    };
    for option in own.lines().chain(for_all.iter().map(String::as_str)) {
        match parse_option(option).unwrap() {
            DriverOption::Define(define) => defines.set(define),
            DriverOption::IncludeDir(folder) => inputs.include_dirs.push(PathBuf::from(folder)),
            DriverOption::Flag(flag) => options.push(flag),
        }
    }
    let gathered = Tree::default().gather(&inputs, std::slice::from_ref(&defines));
    let tree = gathered
        .tree
        .inspect_err(|errors| println!("{}: {errors:?}", file.display()))
        .ok()?;
    Some(Task {
        name: file.file_stem()?.to_string_lossy().into(),
        digest: program_digest(tree.digest(), &defines, &options),
        tree,
        defines,
        options,
        requires: Vec::new(),
        local_sizes: Default::default(),
        kernels: 0,
    })
}

fn compilers(pool: &Pool, targets: &str) -> Vec<OfflineCompiler> {
    TargetList::parse(&[targets])
        .unwrap()
        .select(pool)
        .compilers
}

fn compile(pool: &Pool, compiler: &OfflineCompiler, task: &Task) -> Option<Entry> {
    match compiler.compile(pool, task, Goal::Entry) {
        Ok(output) => Some(Entry::verify(output.bytes.into()).unwrap()),
        Err(failure) => {
            println!(
                "{} for {}: {:.300}",
                task.name,
                compiler.name(),
                format!("{failure:?}")
            );
            None
        }
    }
}

fn make(pool: &Pool, target: &str, folder: &Path, tasks: &[Task]) {
    let compiler = compilers(pool, target).remove(0);
    fs::create_dir_all(folder).unwrap();
    let made = pool.map(tasks, |task| {
        let entry = compile(pool, &compiler, task)?;
        fs::write(folder.join(format!("{}.clbake", task.name)), entry.bytes()).unwrap();
        Some(())
    });
    println!("{} of {} made", made.iter().flatten().count(), tasks.len());
}

fn time(pool: &Pool, targets: &str, tasks: &[Task]) {
    let mut total = 0;
    for compiler in compilers(pool, targets) {
        let started = Instant::now();
        let entries = tasks
            .iter()
            .filter_map(|task| compile(pool, &compiler, task));
        let bytes: usize = entries.map(|entry| entry.bytes().len()).sum();
        println!(
            "{:<18} {:5.1} s {bytes:8} bytes",
            compiler.name(),
            started.elapsed().as_secs_f64()
        );
        total += bytes;
    }
    println!("{total} bytes in all");
}

fn compare_ptx(pool: &Pool, tasks: &[Task]) -> ExitCode {
    let described = all_devices()
        .into_iter()
        .map(|id| (id, describe_device(id).unwrap()));
    let (id, device) = described
        .into_iter()
        .find(|(_, device)| device.architecture.starts_with("sm_"))
        .expect("there is no NVIDIA device");
    let handle = DeviceInContext::alone(id).unwrap();
    let intermediate = compilers(pool, &format!("nvidia:{}", device.architecture))
        .pop()
        .unwrap();
    let entries = pool.map(tasks, |task| compile(pool, &intermediate, task));
    let mut same = 0;
    for (task, entry) in tasks.iter().zip(entries) {
        let built = handle
            .build_source(task.source().unwrap().text(), &task.options)
            .unwrap();
        let own = String::from_utf8(built.into_binary().unwrap()).unwrap();
        let Some(entry) = entry else { continue };
        let offline = String::from_utf8(entry.part(vendor::nvidia::PTX).unwrap().into()).unwrap();
        if own.trim_end_matches('\0') == offline {
            same += 1;
        } else {
            let difference = own
                .lines()
                .zip(offline.lines())
                .find(|(own, offline)| own != offline);
            println!("{} differs: {difference:?}", task.name);
        }
    }
    println!("{same} of {} are the same", tasks.len());
    exit_code(same == tasks.len())
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
