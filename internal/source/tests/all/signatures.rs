use crate::signatures;
use clbake_source::{Assumptions, Signatures, read_signatures};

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

/// Each argument's comment, then each field's.
#[track_caller]
fn has_comments(text: &str, expected: &[&str]) {
    for text in [text.into(), text.replace('\n', "\r\n")] {
        let read = signatures(&text).unwrap();
        let mut comments = read.kernels[0].arg_comments.clone();
        comments.extend(read.field_comments.into_values().flatten());
        assert_eq!(comments, expected, "{text}");
    }
}

#[test]
fn each_argument_has_the_comments_before_and_after_it() {
    let text = "kernel void k( // About the list.
    // Above,
    // twice.
    global float *a, // Beside,
                     // and on.
    int b, /* Of b. */
    int c /* Before the comma. */, /* Before d. */ int d,
    // Stands alone.

    int e,
#if 0
    int gone, // Gone.
#endif // Zero.
    int f, /**< Back. */ int g,
    int h) // Größe.
{ /* The body. */ }";
    let a = "Above,\ntwice.\n\nBeside,\nand on.";
    let (c, d) = ("Before the comma.", "Before d.");
    has_comments(text, &[a, "Of b.", c, d, "", "Back.", "", "Größe."]);
    has_comments("kernel void k(int a, int b) // Adds.\n{}", &["", ""]);
    has_comments(
        "kernel void k(int a // A.\n, int b // B.\n) {}",
        &["A.", "B."],
    );
    let from_macros = "#define SIZE int w, int h\n#define IN(x) global int *x
kernel void k(SIZE, // Pixels.\n/* In. */ IN(a), IN(b) /* Also. */) {}";
    has_comments(from_macros, &["Pixels.", "Pixels.", "In.", "Also."]);
}

#[test]
fn each_field_has_its_comments_and_they_are_no_part_of_its_type() {
    let text = "#define FIELD(x) int x;
typedef struct { // About the type.
    /** Above.
     * More. */
    float mass;
    float x, y; ///< Both.
    // Shared.
    int u,
        v; // Of v.
    FIELD(made) // Made.
    int list[2]; /* Listed. */ int last;
} body; // After the type.
kernel void k(body one) {}";
    let fields = [
        "Above.\nMore.",
        "Both.",
        "Both.",
        "Shared.",
        "Shared.\n\nOf v.",
        "Made.",
        "Listed.",
        "",
    ];
    has_comments(text, &[&[""][..], &fields].concat());
    let args = |text: &str| signatures(text).unwrap().kernels.remove(0).args;
    assert_eq!(
        args("struct s { int a; /* A. */ }; kernel void k(struct s one /* One. */) {}"),
        args("struct s { int a; }; kernel void k(struct s one) {}")
    );
}

fn read_with(text: &str, options: &[&str]) -> Signatures {
    let options: Vec<String> = options.iter().map(|option| option.to_string()).collect();
    let program = crate::splice(text, &[]).unwrap();
    read_signatures(&program, &Assumptions::new(&options, &[]), None).unwrap()
}

/// The size of the one struct that the kernel takes.
fn size_of_s(text: &str, options: &[&str]) -> Option<u64> {
    let read = read_with(
        &format!("{text}\nkernel void k(global struct s *a) {{}}"),
        options,
    );
    Some(read.layout(read.kernels[0].args[0].ty.innermost().0)?.0)
}

#[test]
fn the_standards_macros_choose_types_as_on_a_current_device() {
    for condition in [
        "defined(DBL_MAX)",
        "defined(M_PI)",
        "defined(FLT_MAX) && FLT_MANT_DIG == 24",
        "defined(CLK_LOCAL_MEM_FENCE)",
        "__OPENCL_VERSION__ >= CL_VERSION_2_0",
    ] {
        let text = format!(
            "#if {condition}\ntypedef double real;\n#else\ntypedef float real;\n#endif\nkernel void k(real a) {{}}"
        );
        reads(&text, "k(double a)");
    }
}

#[test]
fn a_macro_that_some_devices_lack_makes_the_reading_depend_on_the_device() {
    for name in ["DBL_MAX", "HALF_MAX", "CL_VERSION_2_0"] {
        let text = format!(
            "#ifdef {name}\nkernel void k(int a) {{}}\n#else\nkernel void k(int a) {{}}\n#endif"
        );
        assert!(signatures(&text).unwrap().depends_on_device, "{name}");
        reads(&text, "k(int a)");
    }
    reads(
        "#ifdef DBL_MAX\nkernel void k(double a) {}\n#endif",
        "k(double a)?",
    );
}

#[test]
fn cpp_is_read_as_cpp() {
    let cpp = ["-cl-std=CLC++"];
    let chosen = "#ifdef __cplusplus\nextern \"C\" {\nstruct s { long a; };\n}\n#else\nstruct s { int a; };\n#endif";
    assert_eq!(size_of_s(chosen, &cpp), Some(8));
    assert_eq!(size_of_s(chosen, &[]), Some(4));
    let with_method =
        "struct s { int a;\n#ifdef __cplusplus\nint twice() { return 2 * a; }\n#endif\n};";
    assert_eq!(size_of_s(with_method, &cpp), Some(4));
}

#[test]
fn pragma_pack_counts_wherever_it_stands_and_however_it_is_spelled() {
    let fields = "char c; int i;";
    for (text, size) in [
        ("#define AL 2\n#pragma pack(push, AL)\nstruct s { @ };", 6),
        ("#define AL 1\n_Pragma(\"pack(AL)\") struct s { @ };", 5),
        ("void f() {\n#pragma pack(2)\n}\nstruct s { @ };", 6),
        ("struct s { @\n#pragma pack(1)\n};", 8),
        (
            "#pragma pack(push, 1)\nstruct s { @\n#pragma pack(pop)\n};",
            5,
        ),
    ] {
        assert_eq!(
            size_of_s(&text.replace('@', fields), &[]),
            Some(size),
            "{text}"
        );
    }
}

#[test]
fn lengths_are_worked_out_in_their_c_types() {
    assert_eq!(size_of_s("struct s { char a[~0u >> 28]; };", &[]), Some(15));
    assert_eq!(
        size_of_s("struct s { char a[(int)-1u < 0 ? 1 : 2]; };", &[]),
        Some(1)
    );
}

#[test]
fn pointers_that_took_any_buffer_still_do() {
    for length in ["FLT_DIG", "(uint)4"] {
        assert_eq!(
            size_of_s(&format!("struct s {{ int a[{length}]; }};"), &[]),
            None
        );
    }
}

#[test]
fn the_typedef_of_a_pointer_is_spelled_as_drivers_spell_it() {
    let text = "typedef float real; typedef global real *ptr; typedef ptr again; typedef real row[3];\n\
                kernel void k(again a, global ptr *b, global row c, global row *d, real e) {}";
    let read = signatures(text).unwrap();
    let names: Vec<&str> = read.kernels[0]
        .args
        .iter()
        .map(|arg| &*arg.type_name)
        .collect();
    assert_eq!(names, ["real*", "ptr*", "real*", "row*", "real"]);
}

/// The expected texts are those that the first release wrote into entries.
#[test]
fn the_type_strings_of_stored_entries_never_change() {
    reads(
        "enum e { A = 1 << 31, B = 2 }; typedef union { float3 v[2]; enum e k; bool b; } u; struct s { char c; u in; };\n\
         kernel void k(global struct s *a, enum e b) {}",
        "k(global struct s (48 bytes, layout a127482b)* a, enum e (values 925834e1) b)",
    );
}

#[test]
fn the_operands_of_line_are_expanded() {
    assert_eq!(
        size_of_s(
            "#define N 40\n#line N\nstruct s { char a[__LINE__]; };",
            &[]
        ),
        Some(40)
    );
}
