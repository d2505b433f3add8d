//! Clang's verdict on what was read. A `-D` that clbake is not told of plays a driver's own macro.

use crate::clang;
use clbake_data::Compiled;
use clbake_source::{Judgement, TypeCheck};

const AWKWARD: &str = include_str!("awkward.cl");

/// The judgement, and how many compiles it took in all.
fn judge_with(text: &str, flags: &[&str], edit_log: fn(String) -> String) -> (Judgement, usize) {
    let program = crate::splice(text, &[]).unwrap();
    let mut options: Vec<String> = flags.iter().map(|flag| flag.to_string()).collect();
    options.retain(|option| option.starts_with("-cl-"));
    let check = TypeCheck::new(&program, &options, &[]);
    let mut compiles = 0;
    let compiled = check.compile(|text| {
        compiles += 1;
        match clang::compile(text, flags) {
            Ok((assembly, _)) => Compiled::Built((), Some(clang::kernel_names(&assembly))),
            Err(log) => Compiled::Rejected(log.clone(), edit_log(log)),
        }
    });
    (compiled.unwrap().1.unwrap(), compiles)
}

fn judge(text: &str, flags: &[&str]) -> (Judgement, usize) {
    judge_with(text, flags, |log| log)
}

/// `AWKWARD` without the one kernel for which the compiler must be asked a size.
fn needs_no_question() -> String {
    AWKWARD.replace("local struct wide *b,", "")
}

#[test]
fn claims_that_hold_change_neither_the_code_nor_the_log() {
    let program = crate::splice(&needs_no_question(), &[]).unwrap();
    for standard in ["CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021"] {
        let option = format!("-cl-std={standard}");
        let check = TypeCheck::new(&program, std::slice::from_ref(&option), &[]);
        assert!(
            check
                .signatures()
                .kernels
                .iter()
                .all(|kernel| kernel.unbound.is_none())
        );
        for warnings in ["-Werror", "-pedantic"] {
            let flags = [&option, warnings, "-Wno-error=visibility"];
            let plain = clang::compile(program.text(), &flags).unwrap();
            let checked = clang::compile(&check.text(), &flags)
                .unwrap_or_else(|log| panic!("{standard}: {log}"));
            assert_eq!(checked, plain, "{standard}");
        }
    }
}

#[test]
fn when_all_is_well_one_compile_is_enough() {
    for flags in [
        &[][..],
        &["-D__A_DEVICE_THAT_NOBODY_HAS__"],
        &["-Xclang", "-cl-ext=-cl_khr_fp64"],
    ] {
        let (judgement, compiles) = judge(&needs_no_question(), flags);
        assert_eq!(
            (judgement.verdict.findings, compiles),
            (Vec::new(), 1),
            "{flags:?}"
        );
    }
}

#[test]
fn the_compiler_tells_the_size_of_local_elements() {
    let sizes = |flags: &[&str]| {
        let verdict = judge(AWKWARD, flags).0.verdict;
        assert_eq!(verdict.findings, []);
        let elements = verdict.local_elements.iter();
        elements
            .map(|element| (element.arg, element.bytes))
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(&[]), [(0, 8), (1, 24)]);
    assert_eq!(sizes(&["--target=spir"]), [(0, 4), (1, 16)]);
}

/// What is said of `k` if clbake reads `ours` at the `@` in `text`, and the compiler `theirs`.
#[track_caller]
fn says(text: &str, ours: &str, theirs: &str, complaint: &str) {
    let either = format!("\n#ifdef HIDDEN\n{theirs}\n#else\n{ours}\n#endif\n");
    let text = text.replace('@', &either) + "\nkernel void bystander(global int *a) {}";
    for standard in ["-cl-std=CL1.2", "-cl-std=CLC++"] {
        assert_eq!(judge(&text, &[standard]).0.verdict.findings, []);
        let findings = judge(&text, &[standard, "-DHIDDEN"]).0.verdict.findings;
        assert!(
            findings.len() == 1
                && findings[0].kernel == "k"
                && findings[0].message.contains(complaint),
            "{standard}: {findings:?}"
        );
    }
}

#[test]
fn a_misread_argument_is_named() {
    let typedef = "typedef @; kernel void k(int first, t a) {}";
    says(
        typedef,
        "float t",
        "int t",
        "the argument `a` is not a `float`",
    );
    says(
        typedef,
        "int4 t",
        "uint4 t",
        "the argument `a` is not a `int4`",
    );
    says(
        typedef,
        "global int *t",
        "local int *t",
        "the argument `a` is not a `global int*`",
    );
    says(
        typedef,
        "global int *t",
        "global uint *t",
        "the argument `a` is not a `global int*`",
    );
    says(
        typedef,
        "global int (*t)[2]",
        "global int (*t)[3]",
        "the argument `a` is not a `global int[2]*`",
    );
    says(
        typedef,
        "image2d_t t",
        "image3d_t t",
        "the argument `a` is not a `image2d_t`",
    );
    says(
        "kernel void k(@ a) {}",
        "int",
        "long",
        "the argument `a` is not a `int` but a `long`",
    );
    says(
        "kernel void k(int a @) {}",
        "",
        ", int b",
        "its parameters are not `(int a)`",
    );
}

#[test]
fn a_misread_struct_is_named_with_its_field() {
    let text = "struct in { @ }; struct out { char c; struct in i[2]; }; kernel void k(global struct out *a) {}";
    says(
        text,
        "int a;",
        "float a;",
        "the field `a` of `struct in` is not a `int`",
    );
    says(text, "int a;", "int b;", "the field `a` of `struct in`");
    says(
        text,
        "int a, b;",
        "int b, a;",
        "the field `a` of `struct in` is not at byte 0",
    );
    says(
        text,
        "union { int a; };",
        "int b; union { int a; };",
        "the field `a` of `struct in` is not at byte 0",
    );
    says(
        text,
        "int a;",
        "int a, b;",
        "`struct in` does not take 4 bytes",
    );
    says(
        text,
        "int a, b;",
        "int a __attribute__((aligned(8))), b;",
        "`struct in` is not aligned to 4 bytes",
    );
    says(
        text,
        "enum e { A } a;",
        "enum e { A = 1 } a;",
        "`A` of `enum e` is not 0",
    );
}

#[test]
fn a_layout_that_only_the_target_changes_is_refused_at_the_kernels_line() {
    let text = "struct s { float a; float8 b; int c; };\n\nkernel void k(global struct s *s) {}";
    let arm = ["--target=aarch64-linux-gnu"];
    let finding = &judge(text, &arm).0.verdict.findings[0];
    assert!(
        finding.refuses
            && finding
                .message
                .contains("the field `b` of `struct s` is not at byte 32"),
        "{finding:?}"
    );
    assert_eq!((&*finding.file, finding.line), ("main.cl", 3));
    let remedied = text.replace("float8 b", "float8 b __attribute__((aligned(32)))");
    assert_eq!(judge(&remedied, &arm).0.verdict.findings, []);
}

#[test]
fn a_device_that_takes_another_branch_confirms_that_reading() {
    let text = "#ifdef DBL_MAX\ntypedef double real;\n#else\ntypedef float real;\n#endif\nkernel void k(real a) {}";
    let (judgement, _) = judge(text, &["-cl-no-stdinc"]);
    assert_eq!(
        judgement.signatures.kernels[0].args[0].ty.to_string(),
        "float"
    );
    assert!(!judgement.verdict.findings[0].refuses);
}

#[test]
fn a_kernel_is_never_taken_as_confirmed_because_its_condition_has_changed() {
    let text = "#if !defined(__LATER) && defined(__ENDIAN_LITTLE__)\nkernel void k(long a) {}\n#endif\n#define __LATER";
    let findings = judge(text, &["-Dlong=int", "-cl-no-stdinc"])
        .0
        .verdict
        .findings;
    assert!(findings[0].refuses, "{findings:?}");
}

#[test]
fn a_log_that_says_nothing_still_costs_only_the_kernel_at_fault() {
    let text = "struct s { char a; float8 b; };\nkernel void a(int a) {} kernel void b(global struct s *s) {} kernel void c(int a) {}";
    let (judgement, _) = judge_with(text, &["--target=aarch64-linux-gnu"], |_| "failed".into());
    let findings = judgement.verdict.findings;
    assert!(
        findings.len() == 1 && findings[0].kernel == "b" && findings[0].refuses,
        "{findings:?}"
    );
}

#[test]
fn a_kernel_that_cannot_be_declared_again_is_called_instead() {
    let text = "kernel void k(global struct unheard_of *s, global short *a) {}\n#undef short";
    assert_eq!(judge(text, &[]).0.verdict.findings, []);
    let findings = judge(text, &["-Dshort=int"]).0.verdict.findings;
    assert!(findings[0].refuses, "{findings:?}");
}

#[test]
fn a_programs_own_mistake_is_reported_as_without_the_claims() {
    for (text, expected_compiles) in [
        ("kernel void k(int a) { b; }", 1),
        ("kernel void k(int a) {", 2),
        ("kernel void k(int a) {}\nstruct s { int a; }", 1),
    ] {
        let program = crate::splice(text, &[]).unwrap();
        let mut compiles = 0;
        let compiled = TypeCheck::new(&program, &[], &[]).compile(|text| {
            compiles += 1;
            match clang::compile(text, &[]) {
                Ok(_) => Compiled::Built((), None),
                Err(log) => Compiled::Rejected(log.clone(), log),
            }
        });
        let plain = clang::compile(program.text(), &[]).unwrap_err();
        assert_eq!(
            (compiled.err(), compiles),
            (Some(plain), expected_compiles),
            "{text}"
        );
    }
}
