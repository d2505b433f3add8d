//! An application keeps entries for programs that are not its own.

use super::{clbake, exits, suggested_drop, with_compilers};
use clbake_tests::Driver::{Oclgrind, Rusticl};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::path::Path;
use std::process::Command;

const VARIABLE: &str =
    r#"CLBAKE_DEPENDENCIES = { value = "clbake/dependencies", relative = true }"#;

pub fn library(name: &str) -> Consumer {
    let library = Consumer::new(name);
    library.write(
        "src/lib.rs",
        r#"clbake::cl_program! { pub mod p { sources: ["kernels/main.cl"] } }"#,
    );
    fs::remove_file(library.root.join("src/main.rs")).unwrap();
    fs::remove_file(library.root.join("Cargo.lock")).unwrap();
    library
}

/// It has no program and no build script of its own.
fn application(name: &str, manifest: &str) -> Consumer {
    let user = Consumer::new(name);
    user.manifest(manifest);
    user.main("", "report(library::p::PROGRAM);");
    fs::remove_file(user.root.join("build.rs")).unwrap();
    user
}

fn listing(folder: &Path) -> String {
    let mut find = Command::new("find");
    find.arg(folder)
        .args(["-printf", "%p %T@\n"])
        .succeeds()
        .stdout
}

#[test]
fn a_path_dependency_is_baked_imported_and_covered_in_the_application() {
    let library = library("filters");
    let dependency = format!(
        "[dependencies.library]\npackage = \"filters\"\npath = {:?}",
        library.root
    );
    let user = application(
        "filtering",
        &format!("{dependency}\n[package.metadata.clbake]\ntargets = [\"amd:gfx1030\"]"),
    );
    let untouched = listing(&library.root);
    let bake = |arguments| exits(0, with_compilers(clbake(&user, &[Oclgrind], arguments)));
    bake("bake --dependencies")
        .has("filters: 2 entries written")
        .has(VARIABLE);
    exits(1, clbake(&user, &[], "bake --check")).has("CLBAKE_DEPENDENCIES is not set");
    user.write("build.rs", "fn main() { clbake_build::precompile(); }");
    user.build(&[])
        .succeeds()
        .has("the entries in clbake/dependencies are not used");
    user.write(
        ".cargo/config.toml",
        "[env]\nCLBAKE_DEPENDENCIES = \"clbake/dependencies\"",
    );
    user.build(&[]).fails().has("relative = true");
    user.write(".cargo/config.toml", format!("[env]\n{VARIABLE}"));
    exits(0, clbake(&user, &[], "bake --check")).has("Fresh filters");
    user.build(&[]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");

    user.run(Rusticl)
        .env("CLBAKE_CACHE", "always")
        .succeeds()
        .has("Source 42");
    exits(0, clbake(&user, &[], "import ../clbake")).has("Imported `p` for llvmpipe");
    user.build(&[]).succeeds();
    user.run(Rusticl).succeeds().has("Embedded 42");
    user.build(&[]).succeeds().lacks("Compiling");
    assert_eq!(listing(&library.root), untouched);

    library.set_value("43");
    bake("bake").has("2 entries written, 0 fresh, 3 removed");
    exits(1, clbake(&user, &[], "bake --check")).has("missing: `p` for llvmpipe");
    let said = user.build(&[]).env("CLBAKE_PRECOMPILE", "require").fails();
    exits(0, clbake(&user, &[], &suggested_drop(&said)));
    user.build(&[])
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 43");
}

/// Cargo takes such a package to be unchanging, as it does one from a registry or from git.
pub fn vendored_application(library: &Consumer, name: &str) -> Consumer {
    library.write(".cargo-checksum.json", r#"{"files":{}}"#);
    let git = "file:///nowhere";
    let user = application(
        name,
        &format!(
            "[dependencies.library]\npackage = {:?}\ngit = {git:?}",
            library.name
        ),
    );
    let lock = fs::read_to_string(user.root.join("Cargo.lock")).unwrap();
    let locked = format!(
        "[[package]]\nname = {:?}\nversion = \"0.1.0\"\nsource = \"git+{git}#{}\"\n",
        library.name,
        "0".repeat(40)
    );
    let root = format!(
        "[[package]]\nname = {name:?}\nversion = \"0.1.0\"\ndependencies = [{:?}]\n",
        library.name
    );
    user.write("Cargo.lock", format!("{lock}\n{locked}\n{root}"));
    // Cargo looks for the library's path dependencies in the library's own source.
    let (runtime, build) = (checkout().join("runtime"), checkout().join("build-support"));
    let patches =
        format!("[patch.{git:?}]\nclbake.path = {runtime:?}\nclbake-build.path = {build:?}");
    let sources = format!(
        "[source.original]\ngit = {git:?}\nreplace-with = \"vendored\"\n[source.vendored]\ndirectory = {:?}",
        library.scratch()
    );
    user.write(
        ".cargo/config.toml",
        format!("{sources}\n{patches}\n[env]\n{VARIABLE}"),
    );
    user
}

#[test]
fn a_vendored_dependency_that_was_built_before_gets_its_entries() {
    let library = library("shelved");
    let user = vendored_application(&library, "shelving");
    let untouched = listing(&library.root);
    user.build(&[]).succeeds();
    exits(0, clbake(&user, &[Oclgrind], "bake --dependencies")).lacks("warning");
    user.build(&[]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    assert_eq!(listing(&library.root), untouched);
}

#[test]
fn a_vendored_dependency_with_no_build_script_gets_its_entries() {
    let library = library("scriptless");
    fs::remove_file(library.root.join("build.rs")).unwrap();
    let user = vendored_application(&library, "unscripted");
    exits(0, clbake(&user, &[Oclgrind], "bake --dependencies")).has("cargo clean -p scriptless");
    user.build(&[]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    exits(0, clbake(&user, &[Rusticl], "bake")).lacks("warning");
    user.build(&[]).succeeds();
    user.run(Rusticl).succeeds().has("Embedded 42");
}
