//! A kernel is compiled once in a target folder, and a build says why it compiles one again.

use crate::command::clbake;
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run};
use std::fs;

const COMPILING: &str = "clbake: compiling";

/// Another level gives the package another `OUT_DIR`, as another profile would, and rebuilds no dependency.
fn set_opt_level(user: &Consumer, level: u8) {
    user.manifest(&format!(
        "[profile.dev.package.{}]\nopt-level = {level}",
        user.name
    ));
}

#[test]
fn other_profiles_and_commands_compile_nothing_and_repeat_the_warnings() {
    let user = Consumer::new("sharer");
    user.write("kernels/outer.h", "#warning take care\n#define VALUE 42\n");
    let build = || user.build_with_fault(&[Pocl], "").succeeds();
    build().has("take care");
    assert!(user.calls().contains("source"));
    build().lacks("Compiling");

    set_opt_level(&user, 1);
    build().has("Compiling sharer").has("take care");
    user.run(Pocl).succeeds().has("Embedded 42");
    for command in ["check", "bake"] {
        clbake(&user, &[Pocl], command)
            .env("OPENCL_DYLIB_PATH", clbake_tests::faulty_driver())
            .env("FAULT", "")
            .env("FAULT_LOG", user.scratch().join("calls"))
            .succeeds();
    }
    let calls = user.calls();
    assert!(
        calls.contains("discovery") && !calls.contains("source"),
        "{calls}"
    );

    fs::remove_dir_all(user.root.join("clbake")).unwrap();
    let [folder] = &user.result_folders()[..] else {
        panic!("expected one folder of results")
    };
    for file in folder.read_dir().unwrap() {
        let path = file.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    }
    set_opt_level(&user, 2);
    build();
    assert!(user.calls().contains("source"), "a damaged result served");
    user.run(Pocl).succeeds().has("Embedded 42");
}

#[test]
fn only_an_optimised_build_finishes_declared_sizes() {
    let user = Consumer::new("sizes-by-profile");
    user.declare("local_sizes: [[8]]");
    for (level, is_generic) in [(0, true), (1, false)] {
        set_opt_level(&user, level);
        user.build(&[Pocl]).succeeds();
        let said = user.run(Pocl).env("POCL_DEBUG", "general").succeeds();
        said.has("Embedded 42").lacks("Built a ");
        // For a raw kernel, a copy of the generic code stands in at a declared size.
        let form = "8-1-1-goffs0-smallgrid";
        let launched = said
            .text
            .split_whitespace()
            .find(|word| word.contains(form))
            .unwrap();
        let read = |path: &str| std::fs::read(path).unwrap();
        assert_eq!(
            read(launched) == read(&launched.replace(form, "0-0-0")),
            is_generic
        );
    }
}

#[test]
fn a_verbose_build_names_what_changed() {
    let user = Consumer::new("explained");
    let build = || user.cargo(&[Oclgrind], "build -vv");
    user.declare("defines: { A: 1, B: 1 }");
    build().succeeds().has("it is new to this profile");
    user.set_value("43");
    build()
        .succeeds()
        .has(": the file `kernels/deep/inner.h` changed\n");
    user.declare("defines: { A: 1, B: 2 }");
    build().succeeds().has(": the define `B` changed\n");
    user.declare("defines: { A: 1, B: 2 } /* a Rust-only edit */");
    build().succeeds().lacks(COMPILING);
    build()
        .env("OCLGRIND_BUILD_OPTIONS", "-w")
        .succeeds()
        .has(": the driver's `OCLGRIND_BUILD_OPTIONS` is new\n");
}
