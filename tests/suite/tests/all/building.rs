use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::{Consumer, MAIN, Run};
use std::fs;

#[test]
fn the_builds_driver_is_embedded_and_another_goes_from_source_to_the_cache() {
    let user = Consumer::new("routes");
    user.build(&[Pocl]).succeeds().lacks("warning");
    fs::remove_dir_all(&user.root).unwrap();
    user.run(Pocl).succeeds().has("Embedded 42");
    user.run(Rusticl)
        .succeeds()
        .has("Source 42")
        .has("is for platform `Portable Computing Language`, this device has `rusticl`");
    user.run(Rusticl).succeeds().has("Cache 42");
}

#[test]
fn a_build_with_no_driver_works_and_notices_one_being_installed() {
    let user = Consumer::new("no-driver");
    user.build(&[]).succeeds().lacks("warning");
    user.run(Oclgrind)
        .succeeds()
        .has("Source 42")
        .has("the build machine had no OpenCL device");
    user.run(Oclgrind).succeeds().has("Cache 42");
    Oclgrind.install(&user.scratch().join("vendors"));
    user.build(&[]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
}

#[test]
fn edits_to_a_nested_header_a_define_and_an_option_reach_the_executable() {
    let user = Consumer::new("edits");
    let expect = |result: &str| {
        user.build(&[Oclgrind]).succeeds();
        user.run(Oclgrind).succeeds().has(result);
    };
    expect("Embedded 42");
    user.set_value("43");
    expect("Embedded 43");
    user.write(
        "kernels/deep/inner.h",
        "#define VALUE (BASE + __OPENCL_C_VERSION__)\n",
    );
    user.declare("defines: { BASE: 10 }");
    expect("Embedded 130");
    user.declare("defines: { BASE: 20 }");
    expect("Embedded 140");
    user.declare(r#"options: ["-DBASE=20", "-cl-std=CL2.0"]"#);
    expect("Embedded 220");
}

#[test]
fn a_new_header_that_shadows_an_old_one_is_noticed() {
    let user = Consumer::new("shadow");
    user.write("kernels/outer.h", "#include \"value.h\"\n");
    user.write("include/value.h", "#define VALUE 1\n");
    user.declare(r#"include_dirs: ["include"]"#);
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 1");
    user.write("kernels/value.h", "#define VALUE 2\n");
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 2");
}

#[test]
fn only_a_new_kernel_loads_a_driver_and_the_users_build_script_runs_once() {
    let user = Consumer::new("stamp");
    let runs = user.scratch().join("runs");
    let count = format!(
        "use std::io::Write; write!(std::fs::File::options().append(true).create(true).open({runs:?}).unwrap(), \"x\").unwrap();"
    );
    user.write(
        "build.rs",
        format!("fn main() {{ {count} clbake_build::precompile(); }}"),
    );
    user.write("tests/other.rs", "");
    let build = || (user.build_with_fault(&[Pocl], "").succeeds(), user.calls());
    assert!(build().1.contains("source"));
    assert_eq!(fs::read_to_string(&runs).unwrap(), "x");

    user.write("tests/other.rs", "// edited");
    build().0.lacks("Compiling");
    user.declare("/* a Rust-only edit */");
    let (said, calls) = build();
    said.has("Compiling stamp");
    assert_eq!(calls, "");
    user.set_value("43");
    assert!(build().1.contains("source"));
    user.set_value("42");
    assert_eq!(build().1, "", "an undone edit compiles nothing");
    user.run(Pocl).succeeds().has("Embedded 42");
}

#[test]
fn a_cache_dir_outlives_cargo_clean() {
    let user = Consumer::new("outlives");
    let build = || {
        user.build_with_fault(&[Oclgrind], "")
            .env("CLBAKE_CACHE_DIR", user.scratch().join("kept"))
            .succeeds()
    };
    user.build(&[Oclgrind]).succeeds();
    assert!(
        !user.scratch().join("clbake").exists(),
        "a build wrote outside OUT_DIR unasked"
    );
    user.clean();
    build();
    assert!(user.calls().contains("source"));
    user.clean();
    build();
    assert!(!user.calls().contains("source"));
    user.run(Oclgrind).succeeds().has("Embedded 42");
}

#[test]
fn lists_sets_and_variants_are_embedded_and_other_values_are_compiled() {
    let user = Consumer::new("combinations");
    user.set_value("SQ(A) + B * 10 + (int)(HALF * 200) + ON * FLAG");
    let common = r#"sources: ["kernels/main.cl"], defines: { "SQ(x)": "((x)*(x))", HALF: 0.5f32, ON: true, FLAG,"#;
    user.main(
        &format!(
            "clbake::cl_program! {{
                mod lists {{ {common} A: [1, -2], B: [1, 2] }} }}
                mod sets {{ {common} }}, define_sets: [{{ A: 3, B: 3 }}, {{ A: 4, B: 4 }}] }}
                mod kinds {{ {common} B: 0 }}, variants: {{ five: {{ A: 5 }}, six: {{ A: 6, requires: [\"cl_nobody_has_this\"] }} }} }}
            }}"
        ),
        r#"report(lists::PROGRAM);
        report(lists::PROGRAM.define("B", 2u8).define("A", -2).define("HALF", 0.5f32));
        report(lists::PROGRAM.define("A", 7));
        report(sets::PROGRAM.define("B", 4).define("A", 4));
        report(kinds::five::PROGRAM);
        report(kinds::six::PROGRAM);"#,
    );
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    let said = user.run(Oclgrind).succeeds();
    said.has("Embedded 112")
        .has("Embedded 125")
        .has("Source 160")
        .has("Embedded 157")
        .has("Embedded 126");
    said.has("not among those that `cl_program!` declares")
        .has("Unsupported error")
        .has("lacks the required extension cl_nobody_has_this");
}

#[test]
fn declarations_are_found_in_every_module_and_target_and_disabled_ones_are_skipped() {
    let user = Consumer::new("everywhere");
    user.manifest(
        "[features]\nextra = []\n[[bin]]\nname = \"everywhere-tool\"\npath = \"tools/tool.rs\"",
    );
    let program = |value: u32| {
        format!(
            "{{ pub mod p {{ sources: [inline(\"#define VALUE {value}\"), out_dir(\"made.cl\")] }} }}"
        )
    };
    let made = r#"std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.cl", "kernel void answer(global int *o) { *o = VALUE; }").unwrap();"#;
    user.write(
        "build.rs",
        format!("fn main() {{ {made} clbake_build::precompile(); }}"),
    );
    user.write(
        "src/nested/deep.rs",
        format!("use clbake::cl_program as renamed; renamed! {}", program(1)),
    );
    user.write("src/off.rs", format!("clbake::cl_program! {}", program(7)));
    user.write("src/unparsable.rs", "cl_program! { (");
    user.write(
        "elsewhere/far.rs",
        format!("clbake::cl_program! {}", program(6)),
    );
    let items = format!(
        "mod nested {{ pub mod deep; }} #[cfg(feature = \"extra\")] mod off; #[path = \"../elsewhere/far.rs\"] mod far;
        macro_rules! wrap {{ ($($t:tt)*) => {{ $($t)* }} }} wrap! {{ clbake::cl_program! {} }}
        #[cfg(windows)] clbake::cl_program! {}
        clbake::cl_program! {{ #[cfg(feature = \"extra\")] mod missing {{ sources: [\"nowhere.cl\"] }} }}",
        program(2),
        program(8)
    );
    user.main(
        &items,
        "report(nested::deep::p::PROGRAM); report(p::PROGRAM); report(far::p::PROGRAM);",
    );
    let with_main = |value: u32, attribute: &str| {
        format!(
            "clbake::cl_program! {} {attribute} fn main() {{ report(p::PROGRAM) }} {MAIN}",
            program(value)
        )
    };
    user.write("tools/tool.rs", with_main(3, ""));
    user.write("examples/everywhere-example.rs", with_main(4, ""));
    user.write("tests/everywhere-test.rs", with_main(5, "#[test]"));

    let cargo = |arguments: &str| user.cargo(&[Oclgrind], arguments).succeeds();
    cargo("run --bin everywhere")
        .has("Embedded 1")
        .has("Embedded 2")
        .has("Embedded 6")
        .lacks("warning");
    assert_eq!(user.out_files("clbake").len(), 6);
    cargo("run --bin everywhere-tool")
        .has("Embedded 3")
        .lacks("warning");
    cargo("run --example everywhere-example").has("Embedded 4");
    cargo("test --test everywhere-test -- --nocapture").has("Embedded 5");

    // Cargo does not watch a file that had no declaration, so the macro asks for another run.
    user.write("examples/everywhere-late.rs", with_main(9, ""));
    cargo("run --example everywhere-late")
        .has("build.rs did not see it")
        .has("Source 9");
    cargo("run --example everywhere-late")
        .has("Embedded 9")
        .lacks("warning");
    cargo("run --example everywhere-late").lacks("Compiling");
}

#[test]
fn a_declaration_that_another_macro_makes_is_given_to_build() {
    let user = Consumer::new("hidden");
    let maker = "macro_rules! make { ($name:ident, $path:literal, $n:literal) => { clbake::cl_program! { mod $name { sources: [$path], defines: { N: $n } } } } }";
    user.main(
        &format!("{maker} make!(p, \"kernels/main.cl\", -3);"),
        "report(p::PROGRAM);",
    );
    user.build(&[Oclgrind])
        .succeeds()
        .has("`p` was not precompiled")
        .has("Build::declare");
    user.build(&[Oclgrind]).succeeds();
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");
    user.write("build.rs", r##"fn main() { clbake_build::Build::new().declare(r#"mod any { sources: ["kernels/main.cl"], defines: { N: -3 } }"#).precompile(); }"##);
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.write(
        "build.rs",
        r#"fn main() { clbake_build::Build::new().declare("mod any { source: [] }").precompile(); }"#,
    );
    user.build(&[Oclgrind])
        .fails()
        .has("did you mean `sources`?");
}

#[test]
fn without_a_build_script_nothing_is_precompiled_and_edits_still_count() {
    let user = Consumer::new("scriptless");
    user.build(&[Oclgrind]).succeeds();
    user.write("build.rs", "fn main() {}");
    user.set_value("43");
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind)
        .succeeds()
        .has("Source 43")
        .has("does not call `clbake_build::precompile()`");
    fs::remove_file(user.root.join("build.rs")).unwrap();
    user.build(&[Oclgrind]).succeeds();
    user.set_value("44");
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Source 44");
}

#[test]
fn each_mode_does_what_it_says() {
    let user = Consumer::new("modes");
    let build = |drivers: &[_], mode: &str| {
        let mut command = user.build_with_fault(drivers, "");
        command.env("CLBAKE_PRECOMPILE", mode);
        command
    };
    build(&[Oclgrind], "off").succeeds();
    assert_eq!(user.calls(), "");
    build(&[Oclgrind], "check").succeeds();
    user.run(Oclgrind)
        .succeeds()
        .has("Source 42")
        .has("CLBAKE_PRECOMPILE was `check`");
    build(&[], "require")
        .fails()
        .has("a precompiled binary is required, and `p` has none");
    build(&[Oclgrind], "require").succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    build(&[Oclgrind], "requier")
        .fails()
        .has(r#"CLBAKE_PRECOMPILE: "requier" is not one of `try`, `check`, `off`, `require`"#);
    user.set_value("nonsense");
    build(&[Oclgrind], "check")
        .fails()
        .has("undeclared identifier 'nonsense'");
}

#[test]
fn devices_limits_who_compiles_and_who_judges() {
    let user = Consumer::new("chosen");
    user.write(
        "kernels/outer.h",
        "#ifdef POCL_DEVICE_ADDRESS_BITS\n#error not for PoCL\n#endif\n#define VALUE 42\n",
    );
    user.declare(r#"devices: ["OCLgrind"]"#);
    user.build(&[Pocl, Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.declare("devices: [gpu]");
    user.build(&[Pocl]).succeeds().lacks("warning");
    user.declare("devices: [cpu]");
    user.build(&[Pocl]).fails().has("not for PoCL");
}

#[test]
fn generated_code_passes_clippy_and_rustdoc_in_a_strict_crate() {
    let user = Consumer::new("strict");
    fs::remove_file(user.root.join("src/main.rs")).unwrap();
    user.write("kernels/forms.cl", include_str!("../../kernels/forms.cl"));
    let strict =
        "//! Strict.\n#![forbid(unsafe_code)]\n#![deny(warnings, missing_docs, clippy::pedantic)]";
    user.write(
        "src/lib.rs",
        format!("{strict}\nclbake::cl_program! {{ pub mod forms {{ sources: [\"kernels/forms.cl\"] }} }}"),
    );
    user.write(
        "build.rs",
        "fn main() {\n    clbake_build::precompile();\n}\n",
    );
    user.cargo(&[], "clippy -- -D warnings").succeeds();
    user.cargo(&[], "doc --no-deps").succeeds().lacks("warning");
    let page = fs::read_to_string(
        user.executable()
            .with_file_name("../doc/strict/forms/struct.ScalarsArgs.html"),
    )
    .unwrap();
    assert!(
        page.contains("Adds up one of each [scalar].")
            && page.contains("kernel void scalars(global double *out"),
        "{page}"
    );
    user.cargo(&[], "test --doc")
        .succeeds()
        .has("running 0 tests");
}

#[test]
fn content_decides_whenever_the_script_or_the_macro_runs() {
    let user = Consumer::new("same-stamp");
    let example = |edit: &str| {
        let declaration = r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"] } }"#;
        format!("{declaration} fn main() {{ report(p::PROGRAM) }} /* {edit} */ {MAIN}")
    };
    user.build(&[Oclgrind]).succeeds();
    user.write_unnoticeably("kernels/deep/inner.h", "#define VALUE (43)\n");
    user.declare("/* the script runs */");
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 43");

    user.write_unnoticeably("kernels/deep/inner.h", "#define VALUE (44)\n");
    user.write(
        "examples/same-stamp-late.rs",
        example("only the macro runs"),
    );
    let run = || {
        user.cargo(&[Oclgrind], "run --example same-stamp-late")
            .succeeds()
    };
    run().has("Source 44");
    run().has("Embedded 44");
}

#[test]
fn a_header_that_appears_anywhere_is_noticed_whatever_its_date() {
    let user = Consumer::new("appearing");
    let probe = |name: &str, value: u32| format!("#if __has_include({name})\n+ {value}\n#endif\n");
    let sum = |probes: &str| {
        user.write(
            "kernels/outer.h",
            format!("enum {{ VALUE = 100\n{probes}}};\n"),
        )
    };
    let deep = probe("\"a/b/c/d.h\"", 1);
    sum(&deep);
    let expect = |result: &str| {
        user.build(&[Oclgrind]).succeeds();
        user.run(Oclgrind).succeeds().has(result);
        user.build(&[Oclgrind]).succeeds().lacks("Compiling");
    };
    expect("Embedded 100");
    user.write("kernels/a/b/c/d.h", "");
    expect("Embedded 101");
    sum(&(deep + &probe("<top.h>", 10)));
    user.declare(r#"include_dirs: ["."]"#);
    expect("Embedded 101");
    user.write("top.h", "");
    let top = fs::File::open(user.root.join("top.h")).unwrap();
    top.set_modified(std::time::UNIX_EPOCH).unwrap();
    expect("Embedded 111");
    fs::remove_dir_all(user.root.join("kernels/a")).unwrap();
    expect("Embedded 110");
}

#[test]
fn a_build_is_not_dirtied_by_its_own_output_in_an_include_dir() {
    let user = Consumer::new("build-dir");
    user.write(
        "kernels/outer.h",
        "#if !__has_include(<missing.h>)\n#define VALUE 42\n#endif\n",
    );
    user.declare(r#"include_dirs: ["."]"#);
    let build = || {
        user.build(&[Oclgrind])
            .env("CARGO_TARGET_DIR", user.root.join("target"))
            .env("CARGO_BUILD_BUILD_DIR", clbake_tests::target_dir())
            .succeeds()
    };
    build();
    build().lacks("Compiling");
}

#[test]
fn a_link_that_is_pointed_at_an_older_file_is_noticed() {
    let user = Consumer::new("relinked");
    user.write("versions/one/inner.h", "#define VALUE 1\n");
    user.write("versions/two/inner.h", "#define VALUE 2\n");
    let link = user.root.join("kernels/deep");
    for (version, result) in [("one", "Embedded 1"), ("two", "Embedded 2")] {
        fs::remove_dir_all(&link).unwrap();
        std::os::unix::fs::symlink(user.root.join("versions").join(version), &link).unwrap();
        user.build(&[Oclgrind]).succeeds();
        user.run(Oclgrind).succeeds().has(result);
    }
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");
}

#[test]
fn a_package_may_name_an_old_rust_version() {
    let user = Consumer::new("old-rust");
    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    user.write(
        "Cargo.toml",
        manifest.replace("\"2024\"", "\"2021\"\nrust-version = \"1.70\""),
    );
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.build(&[Oclgrind])
        .env("CLBAKE_TIMEOUT", "soon")
        .fails()
        .has("is not a number of seconds")
        .lacks("1.77");
}

#[test]
fn clean_builds_in_different_folders_give_one_executable_that_names_neither() {
    for (drivers, result) in [
        (&[Oclgrind][..], "Embedded 42"),
        (&[Pocl], "Embedded 42"),
        (&[], "Source 42"),
    ] {
        let build_in = |folder: &str| {
            let user = Consumer::in_folder("reproduced", folder);
            let made =
                r#"std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.h", "").unwrap();"#;
            user.write(
                "build.rs",
                format!("fn main() {{ {made} clbake_build::precompile(); }}"),
            );
            let outside = user.scratch().join("far.h");
            fs::write(&outside, "").unwrap();
            let sources = format!(r#"[out_dir("made.h"), {outside:?}, "kernels/main.cl"]"#);
            user.main(
                &format!("clbake::cl_program! {{ mod p {{ sources: {sources}, defines: {{ A: [1, 2], B: 3 }}, local_sizes: [[8]] }} }}"),
"report(p::PROGRAM);", );
            user.build(drivers).succeeds();
            user.run(*drivers.first().unwrap_or(&Oclgrind))
                .succeeds()
                .has(result);
            let executable = fs::read(user.executable()).unwrap();
            let text = String::from_utf8_lossy(&executable);
            assert!(!text.contains(user.scratch().to_str().unwrap()));
            assert!(!text.contains("/build/reproduced-"), "it names OUT_DIR");
            executable
        };
        let same = build_in("here") == build_in("somewhere/else");
        assert!(same, "the executables differ with {drivers:?}");
    }
}
