//! `editor`, judged by clangd.

use super::clangd::Clangd;
use super::{clbake, exits};
use clbake_tests::{Consumer, checkout};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{env, fs};

const NONE: [&str; 0] = [];

fn listing(folder: &Path) -> Vec<PathBuf> {
    let items = folder.read_dir().unwrap();
    let mut paths = Vec::from_iter(items.map(|item| item.unwrap().path()));
    paths.sort();
    paths
}

fn copy_files(from: &Path, user: &Consumer, to: &str) {
    for path in listing(from) {
        let name = path.file_name().unwrap().to_str().unwrap();
        user.write(&format!("{to}/{name}"), fs::read(&path).unwrap());
    }
}

/// With no build script, nothing has to be built.
fn empty_package(name: &str) -> Consumer {
    let user = Consumer::new(name);
    fs::remove_file(user.root.join("build.rs")).unwrap();
    fs::remove_dir_all(user.root.join("kernels")).unwrap();
    user
}

fn entries(user: &Consumer) -> Vec<Value> {
    serde_json::from_slice(&fs::read(user.root.join("compile_commands.json")).unwrap()).unwrap()
}

fn files_with_entries(user: &Consumer) -> Vec<PathBuf> {
    let file = |entry: &Value| entry["file"].as_str().unwrap().into();
    entries(user).iter().map(file).collect()
}

fn line_of(path: &Path, part: &str) -> usize {
    let text = fs::read_to_string(path).unwrap();
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

#[test]
fn clangd_understands_every_file_of_the_examples() {
    let mut clangd = Clangd::start();
    for example in listing(&checkout().join("examples")) {
        let user = empty_package("edited-example");
        copy_files(&example.join("src"), &user, "src");
        copy_files(&example.join("kernels"), &user, "kernels");
        exits(0, clbake(&user, &[], "editor"));
        let files = listing(&user.root.join("kernels"));
        assert_eq!(files_with_entries(&user), files);
        for file in &files {
            assert_eq!(clangd.open(file, ""), NONE);
        }
        if example.ends_with("comic") {
            let more = "void f(extent size) { get_global_id(RADIUS); size.width; own_position(); nothing; }";
            let problems = clangd.open(&user.root.join("kernels/comic.cl"), more);
            let errors = Vec::from_iter(problems.iter().filter(|one| one.starts_with("error")));
            assert!(
                errors.len() == 1 && errors[0].contains("'nothing'"),
                "{errors:?}"
            );
            clangd.completes("get_glo", "get_global_id");
            clangd.completes("RADI", "RADIUS");
            clangd.completes("size.wi", "width");
            let header = user.root.join("kernels/pixel.h");
            clangd.leads("own_pos", &header, line_of(&header, "own_position"));
        }
    }
}

/// `scripts/real-kernels editor` opens all files. Otherwise the headers and a few programs are opened.
#[test]
fn clangd_understands_darktable() {
    let user = empty_package("edited-darktable");
    let kernels = checkout().join("target/kernels/darktable/usr/share/darktable/kernels");
    copy_files(&kernels, &user, "kernels");
    let mut files = listing(&user.root.join("kernels"));
    files.retain(|file| !file.ends_with("programs.conf"));
    let is_header = |file: &PathBuf| file.extension().unwrap() == "h";
    let mut declarations = String::new();
    for (index, file) in files.iter().filter(|file| !is_header(file)).enumerate() {
        declarations += &format!("mod p{index} {{ sources: [{file:?}] }}");
    }
    user.main(&format!("clbake::cl_program! {{ {declarations} }}"), "");
    exits(0, clbake(&user, &[], "editor"));
    assert_eq!(files_with_entries(&user), files);

    if env::var_os("ALL_OF_DARKTABLE").is_none() {
        files.retain(|file| is_header(file) || file.ends_with("diffuse.cl"));
    }
    let mut clangd = Clangd::start();
    for file in &files {
        assert_eq!(clangd.open(file, ""), NONE);
    }
    println!("{} files have no error and no warning", files.len());
    clangd.open(&user.root.join("kernels/rgbcurve.cl"), "");
    clangd.completes("lookup_unb", "lookup_unbounded");
    let header = user.root.join("kernels/rgb_norms.h");
    clangd.leads("dt_rgb_no", &header, line_of(&header, "dt_rgb_norm("));
}

const DECLARATIONS: &str = r##"clbake::cl_program! {
    mod p {
        sources: [inline("#include \"kernels/base.h\"\ntypedef base real;"), "kernels/first.cl", "kernels/main.cl"],
        include_dirs: ["in clude", out_dir("made"), dep("edited")],
        defines: { "TWICE(x)": "(2 * (x))", TEXT: "\"a b\"", CHOSEN: "\"chosen.h\"" },
        define_sets: [{ MODE: 1 }, { MODE: 2, SECOND: 5 }],
        options: ["-cl-std=CL2.0", "-cl-nv-verbose"],
        ignore_includes: ["stub.h", "missing.h"],
        headers: ["kernels/late.h"],
    }
    #[cfg(target_os = "none")]
    mod off { sources: ["kernels/off.cl"], defines: { OFF: 1 } }
}"##;

const MAIN: &str = "\u{feff}#include \"stub.h\"\r
#include <missing.h>\r
#include <beside.h>\r
#include <library.h>\r
#include <made.h>\r
#include <shared.h>\r
typedef struct { real x; } point;\r
#define T int\r
#ifdef __OPENCL_VERSION__\r
#define WIDTH 4\r
#include \"../kernels/template.h\"\r
#endif\r
#if MODE == 2\r
#include \"second.h\"\r
#endif\r
#include CHOSEN\r
constant char text[] = TEXT;\r
kernel void k(global atomic_int *out) {\r
    atomic_store(out, TWICE(from_first()) + BESIDE + LIBRARY + MADE + SHARED + MODE + widened(chosen()));\r
}\r
";

#[test]
fn each_file_is_read_as_in_its_program_and_other_entries_stay() {
    let user = Consumer::in_folder("edited", "mein Gerät");
    fs::remove_dir_all(user.root.join("kernels")).unwrap();
    let script = r##"fn main() {
        let folder = std::env::var("OUT_DIR").unwrap() + "/made";
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder + "/made.h", "#define MADE 1").unwrap();
        clbake_build::Build::new().share_headers("shared").precompile();
    }"##;
    user.write("build.rs", script);
    user.manifest("links = \"edited\"");
    user.main(DECLARATIONS, "a mistake in Rust");
    user.write("kernels/stub.h", "#error an editor's stub");
    user.write("c/by-hand.cl", "");
    let files = [
        ("loose/all.cl", "typedef int cell;\n#include \"part.cl\""),
        ("loose/part.cl", "kernel void part(global cell *out) {}"),
        (
            "in clude/library.h",
            "#pragma once\n#define LIBRARY 1\nreal library(void);",
        ),
        ("shared/shared.h", "#define SHARED 1"),
        ("kernels/base.h", "typedef float base;"),
        ("kernels/beside.h", "#define BESIDE 1"),
        ("kernels/chosen.h", "T chosen(void) { return WIDTH; }"),
        ("kernels/first.cl", "real from_first(void) { return 1; }"),
        ("kernels/late.h", "point late(void);"),
        ("kernels/main.cl", MAIN),
        (
            "kernels/off.cl",
            "kernel void off(global int *out) { *out = OFF; }",
        ),
        ("kernels/second.h", "constant T second = SECOND;"),
        (
            "kernels/template.h",
            "T widened(T a) { point p = { library() }; return a * WIDTH + p.x; }",
        ),
    ];
    for (name, text) in files {
        user.write(name, text);
    }

    user.write("compile_commands.json", "[{");
    exits(2, clbake(&user, &[], "editor")).has("compile_commands.json` is no list");
    let database = user.root.join("compile_commands.json");
    assert_eq!(fs::read(&database).unwrap(), b"[{");
    let other =
        json!({ "directory": user.root, "file": "c/by-hand.cl", "command": "cc", "output": "a.o" });
    let old = json!({ "directory": user.root.join("src"), "file": "../kernels/main.cl", "command": "cc" });
    user.write(
        "compile_commands.json",
        format!("\u{feff}{}", json!([other, old, old])),
    );
    exits(0, clbake(&user, &[], "editor")).has("14 files");
    assert_eq!((entries(&user).len(), &entries(&user)[0]), (15, &other));

    let mut clangd = Clangd::start();
    for (name, _) in files {
        assert_eq!(clangd.open(&user.root.join(name), ""), NONE);
    }
    clangd.leads("libr", &user.root.join("in clude/library.h"), 3);
    clangd.open(&user.root.join("kernels/main.cl"), "");
    clangd.leads("from_fi", &user.root.join("kernels/first.cl"), 1);

    let written = || database.metadata().unwrap().modified().unwrap();
    let before = written();
    exits(0, clbake(&user, &[], "editor"));
    assert_eq!(written(), before);

    // A program with a mistake keeps its entries, except those of files that are gone.
    fs::remove_file(user.root.join("kernels/first.cl")).unwrap();
    exits(1, clbake(&user, &[], "editor")).has("the files of `p` cannot be read");
    assert!(
        !files_with_entries(&user)
            .iter()
            .any(|file| file.ends_with("first.cl"))
    );
    assert!(fs::read_to_string(&database).unwrap().contains("-DMODE=1"));
}
