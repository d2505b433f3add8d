//! What users wrote and stored with the first release keeps working. That release is built from git's history.

use clbake_tests::Driver::{self, Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, built, cargo, checkout};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

const RELEASE: &str = "e44a95717b6d47adba6da5030850791ef01f9724";
const DRIVERS: [Driver; 2] = [Pocl, Oclgrind];

fn release_folder() -> PathBuf {
    checkout().join("target/first-release")
}

/// Unpacked once, so that Cargo builds it once.
fn release_source() -> &'static Path {
    static SOURCE: OnceLock<PathBuf> = OnceLock::new();
    SOURCE.get_or_init(|| {
        let source = release_folder().join("source");
        if !source.exists() {
            unpack_release(&source);
        }
        source
    })
}

fn unpack_release(source: &Path) {
    fs::create_dir_all(release_folder()).unwrap();
    let partial = tempfile::tempdir_in(release_folder()).unwrap();
    let archive = partial.path().join("release.tar");
    let said = Command::new("git")
        .current_dir(checkout())
        .args(["archive", "--prefix=source/", RELEASE, "--output"])
        .arg(&archive)
        .said();
    assert!(
        said.status.success(),
        "this test builds commit {RELEASE}, which git cannot find here. In a shallow clone, run \
         `git fetch --unshallow`; a copy with no history needs a `git clone`.\n{}",
        said.text
    );
    Command::new("tar")
        .current_dir(partial.path())
        .arg("-xf")
        .arg(archive)
        .succeeds();
    fs::rename(partial.path().join("source"), source).unwrap();
}

/// The release's `bake` builds in `clbake` under the target folder, so its other builds do too,
/// and share their work with it.
fn release_build_folder() -> PathBuf {
    release_folder().join("clbake")
}

fn release_cargo(folder: &Path, arguments: &str) -> Command {
    let mut command = cargo();
    // It may need crates that today's code no longer does.
    command.env_remove("CARGO_NET_OFFLINE");
    command
        .env("CARGO_TARGET_DIR", release_build_folder())
        .current_dir(folder)
        .args(arguments.split(' '));
    command
}

fn clbake(executable: &Path, user: &Consumer, drivers: &[Driver], arguments: &str) -> Command {
    let mut command = Command::new(executable);
    for (name, value) in cargo().get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.arg("clbake").args(arguments.split(' '));
    user.with(drivers, command)
}

fn copy_into(user: &Consumer, folder: &Path) {
    Command::new("cp")
        .arg("-R")
        .arg(folder.join("."))
        .arg(&user.root)
        .succeeds();
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for item in folder.read_dir().unwrap() {
        let path = item.unwrap().path();
        files.insert(path.clone(), fs::read(path).unwrap());
    }
    files
}

/// Runs `fixtures/earlier-user` on each driver. `declared` and `others` are the routes that must serve.
#[track_caller]
fn expect(user: &Consumer, executable: &Path, declared: &str, others: &str) {
    let values = |gain: i32| [3, 2, 1, 1, 6, 6, 5, 4].map(|clamped| (110 - clamped * gain) * 10);
    let expected = [
        format!("default: {declared} {:?}", values(2)),
        format!("listed: {declared} {:?}", values(3)),
        format!("unlisted: {others} {:?}", values(5)),
        format!("saved: {others} {:?}", values(7)),
        // Only the hash in the entry's type strings tells this struct from the declared one.
        format!("other struct: {others} Signature"),
    ];
    for driver in DRIVERS {
        // The code must come from the entries, not from what PoCL kept of an earlier run.
        let _ = fs::remove_dir_all(user.scratch().join("pocl"));
        let said = user.with(&[driver], Command::new(executable)).succeeds();
        let lines: Vec<&str> = said.stdout.lines().collect();
        assert_eq!(lines, expected, "on {driver:?}:\n{}", said.text);
    }
}

/// The baked and the saved entries hold work-group code, and the others do not. PoCL says when it makes some.
fn expect_finished_code_on_pocl(user: &Consumer) {
    let _ = fs::remove_dir_all(user.scratch().join("pocl"));
    let said = user.run(Pocl).env("POCL_DEBUG", "general").succeeds();
    let mut compiled = Vec::new();
    for load in said.text.split("next load: ").skip(1) {
        if load.contains("Built a ") {
            compiled.push(load.lines().next().unwrap());
        }
    }
    assert_eq!(compiled, ["`unlisted`"]);
}

/// Leaves the user with a cache and a `clbake` folder that the release made, and with today's crates.
fn store_and_bake_with_the_release(user: &Consumer) {
    let (source, executables) = (release_source(), release_build_folder().join("debug"));
    release_cargo(source, "build --locked -p cargo-clbake").succeeds();

    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    let [today, then] = [&checkout(), source].map(|root| root.to_str().unwrap().to_string());
    assert_eq!(manifest.matches(&today).count(), 2, "{manifest}");
    user.write("Cargo.toml", manifest.replace(&today, &then));
    user.write("Cargo.lock", fs::read(source.join("Cargo.lock")).unwrap());

    user.with(&[], release_cargo(&user.root, "build"))
        .succeeds();
    expect(user, &executables.join(&user.name), "Source", "Source");
    clbake(&executables.join("cargo-clbake"), user, &DRIVERS, "bake")
        .env("CARGO_TARGET_DIR", release_folder())
        .succeeds()
        .has("4 entries written");
    release_cargo(&user.root, &format!("clean -p {}", user.name)).succeeds();

    user.write("Cargo.toml", manifest);
    user.write(
        "Cargo.lock",
        fs::read(checkout().join("Cargo.lock")).unwrap(),
    );
}

#[test]
fn a_cache_and_a_baked_folder_of_the_first_release_keep_serving() {
    let user = Consumer::new("upgrader");
    copy_into(&user, &checkout().join("tests/suite/fixtures/earlier-user"));
    store_and_bake_with_the_release(&user);
    let (cache, folder) = (user.scratch().join("clbake"), user.root.join("clbake"));
    let baked = contents(&folder);
    assert_eq!((contents(&cache).len(), baked.len()), (10, 4));
    let command = built("cargo-clbake", "cargo-clbake");
    let today = |drivers, arguments| clbake(&command, &user, drivers, arguments).succeeds();

    today(&[], "bake --check").has("Fresh upgrader");
    today(&DRIVERS, "bake").has("0 entries written, 4 fresh, 0 removed");
    assert!(contents(&folder) == baked, "`bake` changed the folder");
    user.build(&[]).succeeds().lacks("warning");
    expect(&user, &user.executable(), "Embedded", "Cache");
    expect_finished_code_on_pocl(&user);

    user.clean();
    user.build_with_fault(&DRIVERS, "").succeeds();
    let calls = user.calls();
    assert!(!calls.contains("source"), "a build compiled:\n{calls}");

    fs::remove_dir_all(&folder).unwrap();
    user.clean();
    user.build(&[]).succeeds();
    today(&[], "cache verify");
    today(&[], "cache prune");
    expect(&user, &user.executable(), "Cache", "Cache");

    today(&[], &format!("import {}", cache.display()));
    user.build(&[]).succeeds().lacks("warning");
    expect(&user, &user.executable(), "Embedded", "Cache");
}

/// Builds an example's files as they were. Only its manifest is new, since that named a workspace.
fn build_example(name: &str, dependencies: &str) -> Consumer {
    let user = Consumer::new(&format!("earlier-{name}"));
    fs::remove_file(user.root.join("build.rs")).unwrap();
    copy_into(&user, &release_source().join("examples").join(name));
    user.manifest(&format!("[dependencies]\n{dependencies}"));
    user.build(&[Oclgrind]).succeeds();
    user
}

#[test]
fn the_examples_of_the_first_release_build_untouched() {
    build_example("comic", "png = \"0.18\"\ntempfile = \"3\"");
    build_example("two-devices", "");
    let reduce = build_example("reduce", "");
    reduce.run(Oclgrind).succeeds().has("(500500, Source)");
    let with_ocl = build_example("with-ocl", "ocl = \"0.19\"");
    with_ocl
        .run(Oclgrind)
        .succeeds()
        .has("Embedded: the sum of 2x + 1 for x below 1024 is 1048576");
}
