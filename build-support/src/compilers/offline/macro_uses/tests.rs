//! Which of a device's macros a program could depend on.

use super::{DeviceMacros, Sought, device_macros_used};
use clbake_source::{Defines, Input, Inputs, Spliced, Tree};

fn sought() -> Sought {
    Sought {
        prefixes: vec!["cl_khr_"],
        names: ["HALF_MAX", "M_PI", "__X"].map(String::from).into(),
    }
}

fn splice(text: &str) -> Option<Spliced> {
    let inputs = Inputs {
        sources: vec![Input::Text("main.cl".into(), text.into())],
        ..Inputs::default()
    };
    let tree = Tree::default().gather(&inputs, &[Defines::default()]).tree;
    tree.ok()?.splice(&Defines::default()).ok()
}

fn used(text: &str) -> DeviceMacros {
    device_macros_used(&splice(text).unwrap(), &sought())
}

#[track_caller]
fn lists(text: &str, expected: &str) {
    let found = used(text);
    assert_eq!(
        (&*Vec::from_iter(found.names).join(" "), found.undetermined),
        (expected, None)
    );
}

#[test]
fn tests_expansions_and_pragmas_count_in_every_branch() {
    lists(
        "#if 0\n#ifdef cl_khr_a\nM_PI\n#elif defined(cl_khr_b) || NV_X\n#endif\n#else\nHALF_MAX\n#endif\n#define V __X\n",
        "HALF_MAX M_PI __X cl_khr_a cl_khr_b",
    );
    lists(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n_Pragma(\"OPENCL EXTENSION cl_khr_fp64 : enable\")",
        "cl_khr_fp16 cl_khr_fp64",
    );
}

#[test]
fn comments_strings_parameters_and_other_names_do_not_count() {
    lists(
        "// __X\n__kernel void __k(cl_own_t a) { \"M_PI\"; }\n#if defined(__Tahiti__) || AMD_SLOW\n#endif\n#define F(__X) __X\n\
         #pragma OPENCL EXTENSION all : enable\n",
        "",
    );
}

#[test]
fn a_name_is_the_programs_own_only_after_a_definition_that_is_certain() {
    lists("#define M_PI 3\nM_PI\n#undef __X\n#ifdef __X\n#endif\n", "");
    lists("M_PI\n#define M_PI 3\n", "M_PI");
    lists("#ifdef A\n#define __X 1\n__X\n#endif\n", "");
    lists("#ifdef A\n#define __X 1\n#else\n__X\n#endif\n", "__X");
    lists(
        "#ifndef cl_khr_fp64\n#define cl_khr_fp64 1\n#endif\n",
        "cl_khr_fp64",
    );
    lists(
        "#pragma push_macro(\"M_PI\")\n#undef M_PI\n#pragma pop_macro(\"M_PI\")\nM_PI",
        "M_PI",
    );
}

#[test]
fn pasted_names_are_listed_or_said_to_be_unknown() {
    let join = "#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n";
    let either =
        |a: &str, b: &str| format!("{join}#ifdef A\n#define T {a}\n#else\n#define T {b}\n#endif\n");
    lists(
        "#define HAS(x) cl_khr_##x\n#if HAS(fp64)\n#endif\n",
        "cl_khr_fp64",
    );
    lists(&format!("{join}#define T HALF\nJOIN(T, _MAX)"), "HALF_MAX");
    lists(&(either("FLT", "HALF") + "JOIN(T, _MAX)"), "HALF_MAX");
    lists(
        &(either("a", "b")
            + "__kernel void JOIN(fill_, T)(__global int *c,\n#ifdef B\nint __b,\n#endif\ncl_own_t d) {}"),
        "",
    );
    let unknown = used(&(either("fp16", "fp64") + "JOIN(cl_khr_, T)"));
    assert_eq!(unknown.undetermined.unwrap().line, 1);
}

#[test]
fn any_text_gets_an_answer_among_the_sought_names() {
    const PIECES: &str = "\n#define |\n#undef |\n#if |\n#ifdef |\n#elif |\n#else\n|\n#endif\n|\n#pragma |_Pragma(|\
        A|B|A(|B(x)|A(x,...) |x|__VA_ARGS__|__VA_OPT__(|#|##|(|)|,|\"|\n| |cl_khr_fp64|cl_|khr_a";
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut names = Vec::new();
    for _ in 0..1000 {
        let length = random.usize(..60);
        let text: String = (0..length)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        if let Some(program) = splice(&text) {
            names.extend(device_macros_used(&program, &sought()).names);
        }
    }
    assert!(!names.is_empty() && names.iter().all(|name| sought().has(name)));
}
