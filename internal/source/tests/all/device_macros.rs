//! Which of a device's macros a program could depend on.

use clbake_source::{DeviceMacros, device_macros_used};

fn used(text: &str, options: &[&str]) -> DeviceMacros {
    let header = "#ifndef __COMMON__\n#define __COMMON__\n#define __OWN 1\n#endif\n";
    let program = crate::splice(text, &[("common.h".into(), header.into())]).unwrap();
    let options: Vec<String> = options.iter().map(|option| option.to_string()).collect();
    device_macros_used(&program, &options)
}

#[track_caller]
fn lists(text: &str, expected: &str) {
    let found = used(text, &[]);
    assert_eq!(
        (&*found.names.join(" "), found.undetermined),
        (expected, None)
    );
}

#[test]
fn tests_expansions_and_pragmas_count_in_every_branch() {
    lists(
        "#if 0\n#ifdef FP_FAST_FMAF\nM_PI\n#elif defined(__AMDGCN__) || NV_X\n#endif\n#else\nHALF_MAX\n#endif\n#define V CL_VERSION_2_0\n",
        "CL_VERSION_2_0 FP_FAST_FMAF HALF_MAX M_PI NV_X __AMDGCN__",
    );
    lists(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n_Pragma(\"OPENCL EXTENSION cl_khr_fp64 : enable\")",
        "cl_khr_fp16 cl_khr_fp64",
    );
    lists(
        "#define W defined(_WIN32)\n#if W\n#endif\nint _Mine;",
        "_WIN32",
    );
}

#[test]
fn comments_strings_keywords_and_what_the_standard_fixes_do_not_count() {
    lists(
        "// __A\n__kernel __attribute__((__packed__)) void k(__global int *a) { \"__B\"; __builtin_expect(FLT_MAX, M_PI_F); \
         barrier(CLK_LOCAL_MEM_FENCE); __LINE__; }\n#if CL_VERSION_1_1 && defined(__cplusplus) || defined(MINE)\n#endif\n#define F(__x) __x\n",
        "",
    );
    let text = "#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0\n#endif\n";
    lists(text, "CL_VERSION_2_0 __OPENCL_C_VERSION__");
    assert_eq!(used(text, &["-cl-std=CL2.0"]), DeviceMacros::default());
}

#[test]
fn a_name_is_the_programs_own_only_after_a_definition_that_is_certain() {
    lists("#define M_PI 3\nM_PI\n#undef __X\n#ifdef __X\n#endif\n", "");
    lists("M_PI\n#define M_PI 3\n", "M_PI");
    lists("#ifdef A\n#define __X 1\n__X\n#endif\n", "");
    lists("#ifdef A\n#define __X 1\n#else\n__X\n#endif\n", "__X");
    lists("#ifndef M_PI\n#define M_PI 3\n#endif\n", "M_PI");
    lists(
        "#pragma push_macro(\"M_E\")\n#undef M_E\n#pragma pop_macro(\"M_E\")\nM_E",
        "M_E",
    );
}

#[test]
fn an_include_guard_is_not_the_devices() {
    lists(
        "#ifdef A\n#include \"common.h\"\n#endif\n#ifdef __COMMON__\n#endif\n",
        "",
    );
    lists("#include \"common.h\"\n__OWN\n#include \"common.h\"\n", "");
    lists(
        "int a;\n#if !defined(__PART_H__)\n#define __PART_H__ 1\n#endif\n",
        "",
    );
    lists(
        "#ifndef cl_khr_fp64\n#define cl_khr_fp64 1\n#endif\n",
        "cl_khr_fp64",
    );
    lists(
        "int a;\n#ifndef __NVPTX__\n#define __NVPTX__\n#endif\n",
        "__NVPTX__",
    );
}

#[test]
fn pasted_names_are_listed_or_said_to_be_unknown() {
    let join = "#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n";
    let either = "#ifdef A\n#define T fp16\n#else\n#define T fp64\n#endif\n";
    lists(
        "#define HAS(x) cl_khr_##x\n#if HAS(fp64)\n#endif\n",
        "cl_khr_fp64",
    );
    lists(&format!("{join}#define T DBL\nJOIN(T, _MAX)"), "DBL_MAX");
    lists(
        &format!("{join}{either}__kernel void JOIN(fill_, T)(__global int *c) {{}}"),
        "",
    );
    let unknown = used(&format!("{join}{either}JOIN(cl_khr_, T)"), &[]);
    assert_eq!(unknown.undetermined.unwrap().place.unwrap().line, 1);
}
