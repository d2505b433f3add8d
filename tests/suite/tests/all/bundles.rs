//! Programs that are made at run time, recorded, and shipped.

use crate::command::clbake;
use crate::recordings::files_in;
use clbake::Builder;
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::process::Command;

pub const SHIPPED: &str = r#"static SHIPPED: clbake::Bundle = clbake::cl_bundle!("recorded");"#;

/// `made(value)` is `made_here` of it, and `setting` reads a number from the environment.
pub const MADE: &str = r#"
#[allow(dead_code)]
fn made(value: i32) -> clbake::Builder {
    clbake::Builder::new("my answer.v2").define("VALUE", value).source("kernel void answer(global int *out) {\n    out[get_global_id(0)] = VALUE;\n}\n")
}
#[allow(dead_code)]
fn setting() -> i32 { std::env::var("SETTING").map_or(1, |text| text.parse().unwrap()) }
"#;

fn made_here(value: impl clbake::DefineValue) -> Builder {
    let kernel = "kernel void answer(global int *out) {\n    out[get_global_id(0)] = VALUE;\n}\n";
    Builder::new("my answer.v2")
        .define("VALUE", value)
        .source(kernel)
}

fn run(user: &Consumer, setting: i32, variables: &[(&str, &str)]) -> Command {
    let mut command = user.run(Oclgrind);
    command
        .current_dir(&user.root)
        .env("SETTING", setting.to_string());
    command.envs(variables.iter().copied());
    command
}

const RECORDING: &[(&str, &str)] = &[("CLBAKE_RECORD", "recorded")];
const REQUIRING: &[(&str, &str)] = &[("CLBAKE_EMBEDDED", "require")];

#[test]
fn what_a_run_records_is_embedded_and_all_else_misses_and_says_why() {
    let user = Consumer::new("bundled");
    let body = r#"
        let program = match setting() {
            7 => made(1).source("// more"),
            8 => clbake::Builder::new("other").source("kernel void answer(global int *out) { *out = 8; }"),
            9 => made(1).source("a typo"),
            value => made(value),
        };
        println!("contained: {}", SHIPPED.contains(&program));
        report(program.bundle(&SHIPPED));"#;
    user.main(&format!("{SHIPPED}{MADE}"), body);
    user.build(&[Oclgrind])
        .fails()
        .has("`recorded` does not exist")
        .has("CLBAKE_RECORD=recorded");
    user.build(&[Oclgrind])
        .envs(RECORDING.iter().copied())
        .succeeds()
        .lacks("warning");
    for value in [1, 2, 1, 9] {
        run(&user, value, RECORDING)
            .succeeds()
            .has("contained: false");
    }
    assert_eq!(files_in(&user.root.join("recorded")).len(), 2);
    run(&user, 1, &[("CLBAKE_RECORD", "build.rs")])
        .succeeds()
        .has(" 1\n")
        .has("cannot record `my answer.v2` in `build.rs`");

    user.write("recorded/.gitkeep", "");
    user.write("recorded/killed.1-2-3.clbake-tmp", "clbake rec");
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    run(&user, 2, REQUIRING)
        .succeeds()
        .has("contained: true\nEmbedded 2");
    run(&user, 2, &[("CLBAKE_EMBEDDED", "off")])
        .succeeds()
        .has("Cache 2");
    run(&user, 3, &[])
        .succeeds()
        .has("contained: false\nSource 3")
        .has("the bundle lacks this program; against the nearest, my_answer_v2-")
        .has("the define `VALUE` is `3`, not `");
    run(&user, 3, &[]).succeeds().has("Cache 3");
    run(&user, 3, REQUIRING)
        .succeeds()
        .has("NotFound error")
        .has("the bundle lacks this program");
    run(&user, 7, &[])
        .succeeds()
        .has("`<source 2>` is new")
        .lacks("the define");
    run(&user, 8, &[])
        .succeeds()
        .has("it has none named `other`");

    made_here(3).record(user.root.join("recorded")).unwrap();
    let said = user.cargo(&[Oclgrind], "build -vv").succeeds();
    assert_eq!(
        said.text.matches("clbake: compiling").count(),
        1,
        "{}",
        said.text
    );
    run(&user, 3, REQUIRING).succeeds().has("Embedded 3");
}

#[test]
fn generated_text_is_served_only_while_it_is_the_same_and_a_version_skips_its_closure() {
    let user = Consumer::new("bundled-generator");
    // As in a release build.
    user.manifest("[profile.dev.package.clbake]\ndebug-assertions = false");
    let declaration = r#"clbake::cl_program! { mod p { sources: [inline("kernel void answer(global int *out) {}")] } }"#;
    let body = r#"
        let mut program = clbake::Builder::new("lazy").key_part(5).source_on_miss(|| {
            println!("generating");
            format!("kernel void answer(global int *out) {{ *out = {}; }}", setting())
        });
        if let Ok(version) = std::env::var("VERSION") { program = program.source_version(version); }
        if std::env::var_os("ASK").is_some() { return println!("contained: {}", SHIPPED.contains(&program)); }
        let program = program.bundle(&SHIPPED);
        if std::env::var_os("TYPED").is_none() { return report(program); }
        let gpu = clbake::Gpu::open().unwrap();
        let (program, out) = (program.load(&gpu).unwrap(), &gpu.zeros(1).unwrap());
        let kernels = p::Kernels::new(&program).unwrap();
        unsafe { kernels.answer.launch(&gpu, clbake::Grid::new([1]), p::AnswerArgs { out }) }.unwrap();
        println!("typed {} {}", program.origin(), gpu.read(out).unwrap()[0]);"#;
    user.main(&format!("{SHIPPED}{MADE}{declaration}"), body);
    user.write("recorded/.gitkeep", "");
    user.build(&[Oclgrind]).succeeds().has("holds no recording");
    clbake(&user, &[], "verify --expect amd:gfx1100")
        .arg(user.executable())
        .fails()
        .has("holds no recording");
    let said = |setting, variables: &[(&str, &str)]| run(&user, setting, variables).succeeds();
    said(1, RECORDING).has("Source 1");
    user.build(&[Oclgrind]).succeeds();
    said(1, &[]).has("generating\nEmbedded 1");
    said(2, &[]).has("Source 2").has("is stale");
    said(2, REQUIRING).has("NotFound error").has("is stale");
    said(1, &[("ASK", "")]).has("contained: true");
    said(2, &[("ASK", "")]).has("contained: false");

    // The cache keeps a version's text, and so does a recording.
    let (version, typed) = (("VERSION", "a"), ("TYPED", ""));
    said(3, &[version]).has("generating\nSource 3");
    said(3, &[version, typed])
        .has("typed Cache 3")
        .lacks("generating");
    said(3, &[version, RECORDING[0]]).has("generating");
    assert_eq!(files_in(&user.root.join("recorded")).len(), 2);
    user.build(&[Oclgrind]).succeeds();
    said(3, &[version, typed, ("CLBAKE_CACHE", "off")])
        .has("typed Embedded 3")
        .lacks("generating");
    said(4, &[version, REQUIRING[0]]).has("give it a new version");
    said(4, &[("VERSION", "b")]).has("generating\nSource 4");
}

#[test]
fn a_declared_program_is_served_with_unlisted_and_per_device_defines_and_typed_launches() {
    let user = Consumer::new("bundled-declared");
    let kernel = "#if __has_include(<main.cl>)\n#endif\nkernel void answer(global int *out) { out[get_global_id(0)] = N + get_local_size(0); }";
    user.write("kernels/main.cl", kernel);
    let declaration = r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"], defines: { N: 100, G: 4 }, local_sizes: [[G]],
        vendors: { amd: { defines: { G: 8 } } } } }"#;
    let body = r#"
        let gpu = clbake::Gpu::open().unwrap();
        let per_device = p::PROGRAM.builder().define_per_device("N", |_, index| 300 + index);
        assert!(!SHIPPED.contains(&per_device));
        for builder in [p::PROGRAM.builder(), p::PROGRAM.define("N", 200).define("G", 16), per_device] {
            let program = builder.bundle(&SHIPPED).load(&gpu).unwrap();
            let out = gpu.zeros(32).unwrap();
            let kernels = p::Kernels::new(&program).unwrap();
            unsafe { kernels.answer.launch(&gpu, clbake::Grid::new([32]), p::AnswerArgs { out: &out }) }.unwrap();
            print!("{} {}, ", program.origin(), gpu.read(&out).unwrap()[0]);
        }
        clbake::warm_up(&gpu, &SHIPPED, |step| print!("warm {}, ", step.program().unwrap().origin())).unwrap();
        for builder in &SHIPPED { builder.record("again").unwrap(); }"#;
    user.main(&format!("{SHIPPED}{declaration}"), body);
    user.build(&[Pocl])
        .envs(RECORDING.iter().copied())
        .succeeds();
    let on_pocl = |variables: &[(&str, &str)]| {
        user.run(Pocl)
            .current_dir(&user.root)
            .envs(variables.iter().copied())
            .succeeds()
    };
    on_pocl(RECORDING).has("Embedded 104, Source 216, Source 304, ");
    user.build(&[Pocl]).succeeds().lacks("warning");
    on_pocl(REQUIRING)
        .has("Embedded 104, Embedded 216, Embedded 304, warm Embedded, warm Embedded, ");
    let texts = |folder: &str| {
        Vec::from_iter(
            files_in(&user.root.join(folder))
                .iter()
                .map(|file| fs::read_to_string(file).unwrap()),
        )
    };
    assert_eq!(texts("again"), texts("recorded"));
}

#[test]
fn mistakes_in_a_bundle_name_the_program_the_file_and_the_line() {
    let user = Consumer::new("bundled-wrong");
    user.main(SHIPPED, "println!(\"{SHIPPED:?}\");");
    let folder = user.root.join("recorded");
    made_here("missing").record(&folder).unwrap();
    let file = &files_in(&folder)[0];
    let name = file.file_name().unwrap().to_str().unwrap();
    let rejected = format!("`my answer.v2` with the recording recorded/{name} was rejected");
    user.build(&[Oclgrind])
        .fails()
        .has("--> <source 1>:2")
        .has("out[get_global_id(0)] = VALUE;")
        .has(&rejected);
    clbake(&user, &[Oclgrind], "check").fails().has(&rejected);

    let text = fs::read_to_string(file).unwrap();
    fs::write(file, text.replace("define VALUE", "defn VALUE")).unwrap();
    user.write("recorded/notes.txt", "Do not edit these");
    user.write("recorded/old/a", "");
    user.build(&[Oclgrind])
        .fails()
        .has(&format!("--> recorded/{name}:3"))
        .has("--> recorded/notes.txt:1")
        .has("`recorded/old`: it is no file");

    fs::remove_dir_all(&folder).unwrap();
    made_here(1).record(&folder).unwrap();
    clbake(&user, &[Oclgrind], "check")
        .succeeds()
        .has("1 program");
    user.manifest("exclude = [\"recorded\"]");
    clbake(&user, &[Oclgrind], "check")
        .fails()
        .has("would leave `recorded/my_answer_v2-");

    fs::copy(&files_in(&folder)[0], folder.join("copy")).unwrap();
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("len: 1");
    made_here(1)
        .requires("cl_khr_fp64")
        .record(&folder)
        .unwrap();
    user.build(&[Oclgrind])
        .fails()
        .has("are different recordings of one program");
}

#[test]
fn a_bundle_is_baked_imported_and_kept_fresh_like_a_declaration() {
    let user = Consumer::new("bundled-baked");
    user.main(
        &format!("{SHIPPED}{MADE}"),
        "report(made(setting()).bundle(&SHIPPED));",
    );
    made_here(1).record(user.root.join("recorded")).unwrap();
    clbake(&user, &[Oclgrind], "bake")
        .succeeds()
        .has("1 entry written");
    made_here(2).record(user.root.join("recorded")).unwrap();
    clbake(&user, &[], "bake --check")
        .fails()
        .has("missing: `my answer.v2` with the recording");
    user.build(&[])
        .env("CLBAKE_PRECOMPILE", "require")
        .fails()
        .has("has none for Oclgrind");
    user.build(&[]).succeeds();
    run(&user, 1, &[]).succeeds().has("Embedded 1");
    run(&user, 2, &[])
        .succeeds()
        .has("Source 2")
        .has("nothing was precompiled");
    clbake(&user, &[], "import")
        .arg(user.scratch().join("clbake"))
        .succeeds()
        .has("1 entry imported");
    clbake(&user, &[], "bake --check").succeeds();

    fs::remove_file(user.root.join("build.rs")).unwrap();
    user.build(&[]).succeeds().lacks("warning");
    run(&user, 2, REQUIRING).succeeds().has("Embedded 2");
}

#[test]
fn what_a_build_script_no_longer_records_is_gone_and_one_change_compiles_one() {
    let user = Consumer::new("bundled-by-script");
    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    let runtime = checkout().join("runtime");
    user.write(
        "Cargo.toml",
        format!("{manifest}[build-dependencies.clbake]\npath = {runtime:?}"),
    );
    let record = |values: &str| {
        let script = format!(
            r#"{MADE} fn main() {{
                let folder = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("recorded");
                for value in {values} {{ made(0).define("VALUE", value).record(&folder).unwrap(); }}
                clbake_build::precompile();
            }}"#
        );
        user.write("build.rs", script);
        user.cargo(&[Oclgrind], "build -vv")
    };
    let items = format!(
        r#"use clbake::cl_bundle as bundle; static SHIPPED: clbake::Bundle = bundle!(out_dir("recorded")); {MADE}"#
    );
    user.main(
        &items,
        r#"println!("{SHIPPED:?}"); report(made(setting()).bundle(&SHIPPED));"#,
    );
    record(r#"["1", "2", "typo"]"#).fails().has("typo");
    let said = record("[1, 2, 3]").succeeds();
    assert_eq!(
        said.text.matches("clbake: compiling").count(),
        1,
        "{}",
        said.text
    );
    run(&user, 3, REQUIRING)
        .succeeds()
        .has("len: 3")
        .has("Embedded 3");
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");
}
