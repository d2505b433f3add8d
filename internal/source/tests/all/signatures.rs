use crate::signatures;

/// Each kernel as `name(type name, …)`, with `?` if it is optional and `!` if it has no typed launch.
#[track_caller]
fn reads(text: &str, expected: &str) {
    let kernels = signatures(text).unwrap().kernels.into_iter().map(|kernel| {
        let args: Vec<String> = kernel
            .args
            .iter()
            .map(|arg| format!("{} {}", arg.ty, arg.name))
            .collect();
        let marks = [(kernel.optional, "?"), (kernel.unbound.is_some(), "!")]
            .map(|(is, mark)| if is { mark } else { "" });
        format!("{}({}){}", kernel.name, args.join(", "), marks.concat())
    });
    assert_eq!(kernels.collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn qualifiers_and_attributes_may_stand_anywhere() {
    reads(
        "void __kernel __attribute__((vec_type_hint(int))) k(float const __global * restrict const a, unsigned long int b) {}",
        "k(global float* a, ulong b)",
    );
}

#[test]
fn typedefs_and_macros_are_seen_through() {
    let text = "typedef global float4 *ptr; typedef ptr again;\n#define K(T) kernel void fill_##T(again out, T x) {}\nK(int) K(half)";
    reads(
        text,
        "fill_int(global float4* out, int x) fill_half(global float4* out, half x)",
    );
}

#[test]
fn prototypes_helpers_and_initialisers_are_no_kernels() {
    reads(
        "kernel void k(void); constant int t[] = {1, 2}; struct s f(int a) { {} } kernel void k(void) {}",
        "k()",
    );
}

#[test]
fn one_unreadable_kernel_leaves_the_others_typed() {
    reads(
        "kernel void odd(int a, ...) {} kernel void wide(size_t n) {} kernel void k(int a) {}",
        "odd()! wide(size_t n)! k(int a)",
    );
}

#[test]
fn only_a_devices_own_condition_makes_a_kernel_optional() {
    reads(
        "#ifdef cl_khr_fp16\nkernel void h(half a) {}\n#endif\n#ifdef MINE\nkernel void m() {}\n#endif\nkernel void k() {}",
        "k() h(half a)?",
    );
    reads(
        "#ifndef __GUARD_H__\n#define __GUARD_H__\nkernel void k() {}\n#endif",
        "k()",
    );
}

#[test]
fn the_comment_above_and_the_required_size_are_kept() {
    let text = "// A licence.\n\n/** Adds\n * one. */\n__attribute__((reqd_work_group_size(1 << 3, sizeof(int), 1))) kernel void k() {}";
    let kernel = &signatures(text).unwrap().kernels[0];
    assert_eq!(
        (&*kernel.comment, kernel.work_group),
        ("Adds\none.", Some([8, 4, 1]))
    );
}
