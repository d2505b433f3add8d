//! Which kernels could tell the size of their work-groups.

use clbake_source::{Assumptions, GroupUse};

/// Each program also has a kernel that does depend on its group, which must not decide for `k`.
fn ignores_group(text: &str, options: &[&str]) -> bool {
    let text = format!("kernel void sum(local int *room) {{ barrier(0); }}\n{text}\n");
    let options = Vec::from_iter(options.iter().map(ToString::to_string));
    let program = crate::splice(&text, &[]).unwrap();
    let found = GroupUse::read(program.text(), &Assumptions::new(&options, &[]));
    assert!(!found.is_ignored_by("sum"), "{text}");
    found.is_ignored_by("k")
}

#[test]
fn any_way_to_learn_of_the_group_is_found() {
    for text in [
        "kernel void k(local int *x) {}",
        "kernel void k() { __local int x[4]; }",
        "typedef local int shared; kernel void k() { shared x[4]; }",
        "typedef struct __attribute__((packed)) { local int *p; } view; kernel void k() { view v; }",
        "kernel void k() { (barrier)(0); }",
        "kernel void k(global int *x) { *x = get_local_size(0); }",
        "kernel void k(global int *x) { *x = get_num_groups(0); }",
        "kernel void k(global int *x) { *x = sub_group_reduce_add(1); }",
        "kernel void k(global int *x) { *x = work_group_any(1); }",
        "kernel void k(global int *x) { *x = __builtin_amdgcn_workitem_id_x(); }",
        "kernel void k(global int *x) { asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*x)); }",
        "int lane(void) __asm(\"llvm.lane\"); kernel void k(global int *x) { *x = lane(); }",
        "kernel void k() { sum(0); }",
        "int a(void); kernel void k() { a(); } int b() { return get_group_id(0); } int a() { return b(); }",
        "struct s { int a; }; struct s f() { barrier(0); } kernel void k() { f(); }",
        "int (f)(void) { barrier(0); } kernel void k() { f(); }",
        "#define GET(what) get_##what(0)\nkernel void k(global int *x) { *x = GET(local_id); }",
        "#define MAKE(name) kernel void name() { barrier(0); }\nMAKE(k)",
        "kernel void other() {}",
    ] {
        assert!(!ignores_group(text, &[]), "{text}");
    }
}

#[test]
fn a_branch_that_any_device_could_take_counts() {
    for text in [
        "kernel void k() {\n#ifdef cl_khr_subgroups\nget_sub_group_id();\n#endif\n}",
        "kernel void k() {\n#ifdef cl_khr_fp64\n#else\nbarrier(0);\n#endif\n}",
        "#ifdef __AMD__\n#define SYNC barrier(0)\n#else\n#define SYNC\n#endif\nkernel void k() { SYNC; }",
        "#ifdef __AMD__\n#define ON(x) x\n#else\n#define ON(x)\n#endif\nkernel void k() { ON(barrier)(0); }",
        "#ifdef __AMD__\n#define CALL(f) f(0)\n#endif\nkernel void k() { CALL(barrier); }",
        "#ifdef __AMD__\n#define GET(x) get_##x(0)\n#endif\nkernel void k() { GET(local_id); }",
        "#define SYNC barrier(0)\n#ifdef __AMD__\n#undef SYNC\n#define SYNC\n#else\nkernel void k() { SYNC; }\n#endif",
        "#ifdef __AMD__\nvoid f() { barrier(0); }\n#else\nvoid f() {}\n#endif\nkernel void k() { f(); }",
        "#ifdef __AMD__\n#define FAST 1\n#endif\nkernel void k() {\n#if FAST\nbarrier(0);\n#endif\n}",
        "#ifdef __AMD__\n#define MAKE void f() { barrier(0); }\n#endif\nMAKE void g() {} kernel void k() { f(); }",
        "#ifdef __AMD__\n#define NAME f\n#endif\nvoid NAME() { barrier(0); } kernel void k() { f(); }",
        "void g() {\n#ifdef __AMD__\nif (1) {\n#else\nif (0) {\n#endif\n} } void f() { barrier(0); } kernel void k() { f(); }",
    ] {
        assert!(!ignores_group(text, &[]), "{text}");
    }
}

#[test]
fn an_element_wise_kernel_is_not_taken_for_one_that_depends() {
    for text in [
        "kernel void k(global float *x) { x[get_global_id(0)] = get_global_size(0); }",
        "kernel void k(global float *x, float barrier) { float sum = 0; if (*x > barrier) *x = sum; }",
        "kernel void k(int work_group_count) { /* local */ printf(\"barrier(local)\"); }",
        "__attribute__((work_group_size_hint(4, 1, 1))) kernel void k() {}",
        "#define SYNC barrier(0)\nkernel void k() {}",
        "#define TILED 0\nkernel void k() {\n#if TILED\nlocal int x[4];\n#endif\n}",
        "constant int table[] = { 1, 2 }; struct s { int a; }; int f(int a) { return a; } kernel void k() { f(1); }",
        "#ifdef cl_khr_fp64\n#define REAL double\n#else\n#define REAL float\n#endif\nREAL f(REAL a) { return a; } kernel void k(REAL x) { f(x); }",
        "#define MAKE(name, T) kernel void name(T x) { convert_##T(x); }\n#ifdef cl_khr_fp16\nMAKE(k, half)\n#endif",
        "#ifdef cl_khr_subgroups\nkernel void other() { sub_group_barrier(0); }\n#endif\nkernel void k() {}",
    ] {
        assert!(ignores_group(text, &[]), "{text}");
    }
}

#[test]
fn cpp_can_call_what_it_does_not_name() {
    let ignores = |text: &str| ignores_group(text, &["-cl-std=CLC++"]);
    assert!(ignores("extern \"C\" { kernel void k() {} }"));
    assert!(ignores(
        "namespace n { int f() { return 1; } } kernel void k() { n::f(); }"
    ));
    assert!(!ignores(
        "struct s {}; s operator+(s a, s) { barrier(0); return a; } kernel void k() { s() + s(); }"
    ));
    assert!(!ignores(
        "namespace n { struct s { ~s() { barrier(0); } }; } kernel void k() { n::s own; }"
    ));
}

#[test]
fn a_program_that_never_mentions_groups_needs_no_kernel_to_be_found() {
    let text = "#ifdef cl_khr_fp64\n#define NAME k\n#endif\nkernel void NAME() {}\n";
    assert!(GroupUse::read(text, &Assumptions::new(&[], &[])).is_ignored_by("k"));
}

#[test]
fn a_function_that_is_only_named_like_a_built_in_does_not_count() {
    let text = "int get_local_density(void) { return 1; } kernel void k(global int *x) { *x = get_local_density(); }";
    assert!(ignores_group(text, &[]));
}
