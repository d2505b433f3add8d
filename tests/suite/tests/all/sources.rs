use clbake::{Builder, ErrorKind};
use clbake_tests::Driver::{self, Oclgrind, Pocl};
use clbake_tests::{Consumer, Gpu, Run, in_child};
use std::fs;
use std::path::{Path, PathBuf};

const CASES: usize = 17;

fn cases() -> Vec<PathBuf> {
    let listing = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("cases")
        .read_dir()
        .unwrap();
    let cases: Vec<PathBuf> = listing
        .map(|item| item.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert_eq!(cases.len(), CASES);
    cases
}

#[test]
fn every_case_gives_42_on_every_route_and_driver() {
    let user = Consumer::new("cases");
    let (mut items, mut body) = (String::new(), String::new());
    for (index, case) in cases().iter().enumerate() {
        let folders: Vec<PathBuf> = Some(case.join("inc"))
            .into_iter()
            .filter(|folder| folder.exists())
            .collect();
        items += &format!(
            "clbake::cl_program! {{ mod p{index} {{ sources: [{:?}], include_dirs: {folders:?} }} }}\n",
            case.join("main.cl")
        );
        body += &format!(
            "report(p{index}::PROGRAM); for _ in 0..2 {{ report(p{index}::PROGRAM.define(\"UNDECLARED\", {index})); }}\n"
        );
    }
    user.main(&items, &body);
    // The only warning is the five lines that show one case's own `#warning`.
    let built = user.build(&Driver::ALL_FROM_DEBIAN).succeeds();
    built.has("see kernels/*.cl");
    let warnings = built.text.lines().filter(|line| line.contains("warning"));
    assert_eq!(warnings.count(), 5, "{}", built.text);
    for driver in Driver::ALL_FROM_DEBIAN {
        let said = user.run(driver).succeeds();
        for result in ["Embedded 42\n", "Source 42\n", "Cache 42\n"] {
            assert_eq!(
                said.stdout.matches(result).count(),
                CASES,
                "{driver:?}:\n{}",
                said.text
            );
        }
    }
}

#[test]
fn every_case_gives_42_when_read_at_run_time() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        for case in cases() {
            let builder = Some(case.join("inc"))
                .iter()
                .filter(|folder| folder.exists())
                .fold(Builder::new("case"), Builder::include_dir);
            assert_eq!(
                gpu.answer(
                    &builder
                        .file(case.join("main.cl"))
                        .load(&gpu.context)
                        .unwrap()
                ),
                42,
                "{case:?}"
            );
        }
    });
}

fn value_of(gpu: &Gpu, headers: &[(&str, &str)], text: &str) -> i32 {
    let builder = headers
        .iter()
        .fold(Builder::new("value"), |builder, (name, text)| {
            builder.header(*name, *text)
        });
    gpu.answer(
        &builder
            .source(format!(
                "{text}\nkernel void answer(global int *out) {{ *out = VALUE; }}"
            ))
            .load(&gpu.context)
            .unwrap(),
    )
}

#[test]
fn the_driver_decides_includes_that_depend_on_its_own_macros() {
    in_child(&[Pocl, Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        let expected = if gpu.device().vendor().unwrap() == "Oclgrind" {
            2
        } else {
            1
        };
        let choose = "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define WHICH \"one.h\"\n#else\n#define WHICH \"two.h\"\n#endif\n";
        let headers = [("one.h", "#define VALUE 1"), ("two.h", "#define VALUE 2")];
        assert_eq!(
            value_of(&gpu, &headers, &format!("{choose}#include WHICH")),
            expected
        );
        let ask = "#if __has_include(WHICH) && !__has_include(<none.h>)\n#define VALUE 1\n#else\n#define VALUE 2\n#endif";
        assert_eq!(
            value_of(&gpu, &headers[..1], &format!("{choose}{ask}")),
            expected
        );
    });
}

#[test]
fn line_numbers_stay_true_after_any_include() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let text = "#ifdef NEVER\n#include \"long.h\"\n#else\nconstant int a = __LINE__;\n#endif\n#include \"long.h\"\n#include \"long.h\"\n\
                    constant int b = __LINE__;\n#define VALUE a * 1000 + b * 100 + c";
        assert_eq!(
            value_of(
                &Gpu::first(),
                &[(
                    "long.h",
                    "#pragma once\n\n\nconstant int c = __LINE__;\n\n// ends \\"
                )],
                text
            ),
            4804
        );
    });
}

#[test]
fn a_define_replaces_a_built_in_macro_under_werror() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let gpu = Gpu::first();
        let builder = Builder::new("replaces")
            .define("M_PI_F", 3)
            .define("__OPENCL_VERSION__", 9)
            .define("__DATE__", 30)
            .option("-Werror")
            .source("kernel void answer(global int *out) { *out = M_PI_F + __OPENCL_VERSION__ + __DATE__; }");
        assert_eq!(gpu.answer(&builder.load(&gpu.context).unwrap()), 42);
    });
}

#[test]
fn what_clbake_adds_to_the_string_causes_no_warning() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let gpu = Gpu::first();
        let text = "#ifdef __has_include\n#define HAS(x) __has_include(x)\n#endif\n#ifdef CL_VERSION_1_0\n#line 40\n#endif\n\
                    #include \"once.h\"\n#if 0\n#elif HAS(\"once.h\") && !defined(NEVER)\n#include \"once.h\"\n\
                    kernel void answer(global int *out) { *out = __LINE__ - less; }\n#endif";
        let builder = Builder::new("quiet")
            .header("once.h", "_Pragma(\"once\") constant int less = 3;")
            .option("-Werror")
            .source(text);
        assert_eq!(gpu.answer(&builder.load(&gpu.context).unwrap()), 42);
    });
}

#[test]
fn an_if_may_end_in_the_next_source_and_an_include_folder_may_be_quoted() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        let folder = tempfile::tempdir().unwrap();
        let spaced = folder.path().join("my headers");
        fs::create_dir(&spaced).unwrap();
        fs::write(spaced.join("value.h"), "#define VALUE 38").unwrap();
        let open = Builder::new("split")
            .option(format!("-I\"{}\"", spaced.display()))
            .source("#ifdef NEVER\n#define VALUE 0");
        let closed = open
            .clone()
            .source("#else\n#include <value.h>\n#endif\nkernel void answer(global int *out) { *out = VALUE + __LINE__; }");
        assert_eq!(gpu.answer(&closed.load(&gpu.context).unwrap()), 42);
        let error = open.load(&gpu.context).unwrap_err().to_string();
        assert!(error.contains("this #if has no #endif"), "{error}");
    });
}

#[test]
fn no_driver_reads_a_file_from_the_working_folder() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("stray.h"), "#define VALUE 1").unwrap();
        std::env::set_current_dir(folder.path()).unwrap();
        let kernel = "\nkernel void answer(global int *out) { *out = VALUE; }";
        for hidden in [
            "#warning see kernels/*.cl\n#include \"stray.h\"\n/**/",
            "??=include \"stray.h\"",
            "\u{a0}#include\u{a0}\"stray.h\"",
        ] {
            let error = Builder::new("hidden")
                .source(format!("{hidden}{kernel}"))
                .load(&gpu.context)
                .unwrap_err();
            assert!(
                error
                    .to_string()
                    .contains("cannot find the include `stray.h`"),
                "{error}"
            );
        }
        // The lexer does not know this spelling of a space, and the include is made harmless all the same.
        let misread =
            Builder::new("misread").source(format!("\\u00a0#include \"stray.h\"{kernel}"));
        let error = misread.load(&gpu.context).unwrap_err().to_string();
        assert!(error.contains("include \"stray.h\""), "{error}");
    });
}

#[test]
fn a_run_time_define_picks_among_the_embedded_files_and_ignored_includes_are_dropped() {
    let user = Consumer::new("picks");
    user.write("kernels/outer.h", "#include \"editor/stub.h\"\n#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(PICK)\n#if MORE == 1\n#include \"more.h\"\n#endif\n");
    user.write("kernels/editor/stub.h", "#define kernel\n");
    user.write("kernels/one.h", "#define VALUE 1\n");
    user.write("kernels/two.h", "#define VALUE 2\n");
    user.write("kernels/more.h", "#undef VALUE\n#define VALUE 3\n");
    user.main(
        r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"], defines: { PICK: ["one", "two"], MORE: 0 }, ignore_includes: ["stub.h"] } }"#,
        r#"report(p::PROGRAM); report(p::PROGRAM.define("PICK", "two").define("X", 1)); report(p::PROGRAM.define("MORE", 1)); report(p::PROGRAM.define("PICK", "none"));"#,
    );
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    fs::remove_dir_all(&user.root).unwrap();
    user.run(Oclgrind)
        .succeeds()
        .has("Embedded 1")
        .has("Source 2")
        .has("Source 3")
        .has("cannot find the include `none.h`");
}

#[test]
fn a_header_that_programs_share_is_embedded_once() {
    let user = Consumer::new("shared-header");
    user.write(
        "kernels/outer.h",
        "// a mark to count by\n#define VALUE N\n",
    );
    let items: String = (0..6)
        .map(|n| {
            format!("clbake::cl_program! {{ mod p{n} {{ sources: [\"kernels/main.cl\"], defines: {{ N: {n} }} }} }}")
        })
        .collect();
    user.main(
        &items,
        &(0..6)
            .map(|n| format!("report(p{n}::PROGRAM);"))
            .collect::<String>(),
    );
    user.build(&[]).env("CLBAKE_PRECOMPILE", "off").succeeds();
    assert_eq!(
        String::from_utf8_lossy(&fs::read(user.executable()).unwrap())
            .matches("a mark to count by")
            .count(),
        1
    );
}

#[test]
fn files_that_cannot_be_used_are_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str| {
        let error = Builder::new("bad")
            .file(folder.path().join(name))
            .joined_source()
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().contains(name), "{error}");
        error.to_string()
    };
    fs::write(
        folder.path().join("wide.cl"),
        "\u{feff}int x;"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    assert!(refusal("wide.cl").contains("UTF-16"));
    fs::File::create(folder.path().join("huge.cl"))
        .unwrap()
        .set_len((64 << 20) + 1)
        .unwrap();
    assert!(refusal("huge.cl").contains("limit of 64 MB"));
    fs::write(
        folder.path().join("cycle.cl"),
        "#define X 1\n#include \"cycle.cl\"\n",
    )
    .unwrap();
    assert!(refusal("cycle.cl").contains("include cycle"));
    assert!(refusal("absent.cl").contains("does not exist"));
}

#[test]
fn text_stays_text() {
    let user = Consumer::in_folder("hostile", "spä ce \"q\" */ cargo:x");
    let name = "kernels/a \"b\" */\ncargo:rustc-cfg=injected\n.cl";
    user.write(name, "/* ``` \u{202e} \"]\ncompile_error!() */\nkernel void answer(global int *out) { *out = sizeof(TEXT) + LINES + __LINE__; }");
    let defines =
        r#"defines: { TEXT: "\"*/ \\\" cargo:x\"", LINES: "1 // comment\n + 2 /* \n#error */" }"#;
    user.main(&format!("#[cfg(injected)] compile_error!(\"\"); clbake::cl_program! {{ mod p {{ sources: [{name:?}], {defines} }} }}"), "report(p::PROGRAM);");
    user.write(
        "build.rs",
        "fn main() { println!(\"cargo::rustc-check-cfg=cfg(injected)\"); clbake_build::precompile(); }",
    );
    user.build_with_fault(&[Pocl, Oclgrind], "chatter")
        .succeeds();
    user.run(Pocl).succeeds().has("Embedded 19");
    user.run(Oclgrind).succeeds().has("Embedded 19");

    for (name, value, cause) in [
        ("A", "1\\", "backslash"),
        ("A", "/* 1", "comment"),
        ("A", "\"a\nb\"", "quote"),
        ("A", "1\0", "NUL"),
        ("A\n#error", "1", "not a macro name"),
        ("A B", "1", "not a macro name"),
    ] {
        assert!(
            Builder::new("x")
                .define(name, value)
                .joined_source()
                .unwrap_err()
                .to_string()
                .contains(cause),
            "{name:?} {value:?}"
        );
    }
    for option in [
        "-w -Werror",
        "-w\0",
        "-cl-std=\"CL1.2\"",
        "-includesecret.h",
        "-D",
        "-DA=1 -DB=2",
        "",
    ] {
        assert_eq!(
            Builder::new("x")
                .option(option)
                .joined_source()
                .unwrap_err()
                .kind(),
            ErrorKind::Input,
            "{option:?}"
        );
    }
}
