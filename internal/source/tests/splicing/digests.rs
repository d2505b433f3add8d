//! A program's digest is what the first release gave it, unless that release could splice it wrongly.
//!
//! The digests below were taken with commit e44a957.

use crate::gather;
use clbake_source::{Define, Defines, Input, Inputs, program_digest};

const HEADERS: [(&str, &str); 7] = [
    ("plain.h", "plain"),
    (
        "guarded.h",
        "#ifndef __GUARDED_H__\n#define __GUARDED_H__\n#include \"once.h\"\n#endif",
    ),
    ("once.h", "#pragma once\nonce"),
    ("pi.h", "#ifndef M_PI_F\n#define M_PI_F 3.14f\n#endif"),
    (
        "pi-and-more.h",
        "#ifndef M_PI_F\n#define M_PI_F 3.14f\n#include \"once.h\"\n#endif",
    ),
    ("operator.h", "_Pragma(\"once\")"),
    (
        "late.h",
        "#ifndef L\n#define L\n#include \"late.h\"\n#endif\n#pragma once\nlate",
    ),
];

/// The source, the value of the define `D`, and the digest.
const UNCHANGED: [(&str, &str, &str); 9] = [
    ("kernel void k() {}", "1", "b804f1e66c896208"),
    (
        "#include \"guarded.h\"\n#include <once.h>\n#include \"guarded.h\"",
        "1",
        "1f90ec30986e7d57",
    ),
    (
        "#ifdef A\n#include \"guarded.h\"\n#endif\n#include \"guarded.h\"\n#include \"once.h\"",
        "1",
        "6af7c5acd5b2da85",
    ),
    (
        "#include \"pi.h\"\n#include \"once.h\"\n#include \"once.h\"",
        "1",
        "02c77a5b72bf42ee",
    ),
    ("#include D", "\"plain.h\"", "2a5d1765b5f87474"),
    (
        "#if __has_include(<plain.h>)\n#include \"a/../plain.h\"\n#endif",
        "1",
        "208055866ae94a4e",
    ),
    (
        "#warning a /* b */\n#if 0\n#error a /* b\n */\n#endif",
        "1",
        "6d9df2e352201635",
    ),
    (
        "/*\n#include \"plain.h\"\n*/ // what??! \u{a0}\n_Pragma(\"unroll\")",
        "1",
        "eac799bf2a4338f1",
    ),
    (
        "#ifndef __has_include\n#define __has_include(x) 0\n#endif",
        "1",
        "2ed370bcaab50f54",
    ),
];

const MENDED: [(&str, &str, &str); 13] = [
    (
        "#include \"pi-and-more.h\"\n#include \"once.h\"",
        "1",
        "38019a813c5fc15e",
    ),
    (
        "#include \"operator.h\"\n#include \"operator.h\"",
        "1",
        "aa411bdd84a9bb99",
    ),
    ("#include \"late.h\"", "1", "077107a095f4cfa6"),
    (
        "#define HAS __has_include\n#if HAS(<plain.h>)\n#endif",
        "1",
        "ff708c37a3306b30",
    ),
    (
        "#if D(<plain.h>)\n#endif",
        "__has_include",
        "665f958933635136",
    ),
    (
        "#warning see a/*.cl\n#include \"plain.h\"\n/**/",
        "1",
        "b897dd96e1b12408",
    ),
    ("??=include \"plain.h\"", "1", "3ce5f012cd621444"),
    ("#\u{a0}include \"plain.h\"", "1", "ff5f77e42f77faee"),
    (
        "#if __has_include(<.//plain.h>)\n#endif",
        "1",
        "bfde53d76d31d799",
    ),
    (
        "#line 41\n#include \"plain.h\"\n__LINE__",
        "1",
        "1edd3435cdc02a2c",
    ),
    (
        "#if A\n#include \"plain.h\"\n#elif __LINE__ == 3\n#endif",
        "1",
        "f943ed0f854956fb",
    ),
    (
        "#if A\n#define B\n#elif defined B\n#else\n#undef D\n#define D <once.h>\n#endif\n#include D",
        "<plain.h>",
        "a02af24906e38616",
    ),
    (
        "#pragma push_macro(\"D\")\n#undef D\n#define D <once.h>\n#pragma pop_macro(\"D\")\n#include D",
        "<plain.h>",
        "426ec5636cd327c2",
    ),
];

fn digest(source: &str, value: &str) -> String {
    let mut defines = Defines::default();
    defines.set(Define::new("D", value).unwrap());
    let inputs = Inputs {
        sources: vec![Input::Text("main.cl".into(), source.into())],
        headers: HEADERS
            .map(|(name, text)| (name.into(), text.into()))
            .into(),
        ..Inputs::default()
    };
    let tree = gather(&inputs, &defines).unwrap();
    program_digest(tree.digest(), &defines, &Vec::new()).short()
}

#[test]
fn other_programs_keep_their_digests() {
    for (source, value, first) in UNCHANGED {
        assert_eq!(digest(source, value), first, "{source}");
    }
}

#[test]
fn a_mended_construct_changes_the_digest() {
    for (source, value, first) in MENDED {
        assert_ne!(digest(source, value), first, "{source}");
    }
}
