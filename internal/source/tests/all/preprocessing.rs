use crate::tokens_with;

#[track_caller]
fn gives(text: &str, expected: &str) {
    let headers = [("a/x.h", "#pragma once\nx"), ("count.h", "n")]
        .map(|(name, text)| (name.into(), text.into()));
    assert_eq!(tokens_with(text, &headers).unwrap(), expected);
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    gives("#define a b a\n#define b a b\na", "a b a");
    gives(
        "#define f(x) x + f(x)\nf(f(1))",
        "1 + f ( 1 ) + f ( 1 + f ( 1 ) )",
    );
}

#[test]
fn a_function_like_macro_needs_its_bracket_which_may_come_late() {
    gives(
        "#define f(x) [x]\n#define g f\nf; g\n(1) f((1,2))",
        "f ; [ 1 ] [ ( 1 , 2 ) ]",
    );
}

#[test]
fn operands_of_hash_and_paste_are_not_expanded() {
    gives(
        "#define N 4\n#define S(x) #x\n#define T(x) S(x)\nS(N) T(N) S( a  \"b\\n\" )",
        r#""N" "4" "a \"b\\n\"""#,
    );
    gives(
        "#define N 4\n#define P(a, b) a##b\n#define Q(a, b) P(a, b)\nP(float, N) Q(float, N) P(, x) P(,)",
        "floatN float4 x",
    );
}

#[test]
fn variadic_macros_work_in_all_three_spellings() {
    gives(
        "#define A(...) f(__VA_ARGS__)\n#define B(x, rest...) f(x, ##rest)\nA(1, 2) B(1) B(1, 2)",
        "f ( 1 , 2 ) f ( 1 ) f ( 1 , 2 )",
    );
    gives(
        "#define C(x, ...) x __VA_OPT__(+ __VA_ARGS__)\nC(1) C(1, 2)",
        "1 1 + 2",
    );
}

#[test]
fn conditions_follow_cs_arithmetic() {
    let truths = [
        "1 + 2 * 3 == 7",
        "-1 > 0u",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 010) == 8",
        "'a' == 97 && '\\n' == 10",
        "-8 >> 1 == -4 && 1L << 40 == 0x10000000000",
        "!UNKNOWN && !defined UNKNOWN && defined(CL_VERSION_1_2)",
        "__has_include(<a/x.h>) && !__has_include(\"none.h\")",
    ];
    for truth in truths {
        gives(
            &format!("#if !({truth})\nno\n#elif {truth}\nyes\n#else\nneither\n#endif"),
            "yes",
        );
    }
}

#[test]
fn only_real_directives_include() {
    gives(
        "/*\n#include \"count.h\"\n*/ // \\\n#include \"count.h\"\n\"#include\"",
        "\"#include\"",
    );
    gives(
        " /**/ # /**/ inc\\\nlude <count.h> // why\n%:include \"count.h\"",
        "n n",
    );
}

#[test]
fn a_file_is_the_same_under_any_spelling_of_its_path() {
    gives(
        "#include \"a/x.h\"\n#include \"a/../a/./x.h\"\n#include <a\\x.h>",
        "x",
    );
}

#[test]
fn lines_files_and_pushed_macros_are_tracked() {
    gives(
        "#include \"count.h\"\n\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
        "n 3 \"main.cl\" 0 1",
    );
    gives(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "A 1",
    );
}
