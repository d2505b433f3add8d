//! The value of a variable that changes a driver's code stays on the machine that has it.

use super::{baked, clbake, exits};
use clbake_entry::Entry;
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::path::Path;
use std::process::Command;

const VALUE: &str = "-DDATA=/home/alice/private";

fn holds_the_value(file: &Path) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains("alice")
}

#[test]
fn an_executable_holds_no_variables_value_and_still_goes_by_it() {
    const NAME: &str = "POCL_EXTRA_BUILD_FLAGS";
    let user = Consumer::new("discreet");
    user.build(&[Pocl]).env(NAME, VALUE).succeeds();
    assert!(!holds_the_value(&user.executable()));
    let run = |value| user.run(Pocl).env(NAME, value).succeeds();
    run(VALUE).has("Embedded 42");
    run("-DOTHER").has("Source 42").has("has `-DOTHER`");
    user.run(Pocl).succeeds().has("Source 42");
    let mut inspect = clbake(&user, &[Pocl], "inspect");
    inspect.arg(user.executable()).env(NAME, VALUE);
    exits(0, inspect).has("here     used on");
}

/// clbake 0.1 baked the fixture, on Debian 12's Oclgrind.
#[test]
fn a_stored_entry_with_a_value_serves_until_bake_rewrites_it_and_after() {
    let user = Consumer::new("indiscreet");
    let with_value = |mut command: Command| {
        command.env("OCLGRIND_BUILD_OPTIONS", VALUE);
        command
    };
    let run = || with_value(user.run(Oclgrind)).succeeds();
    user.build(&[]).succeeds();
    let fixture = checkout().join("tests/suite/fixtures/with-a-value");
    for file in fixture.read_dir().unwrap().flatten() {
        let name = format!("clbake/{}", file.file_name().display());
        user.write(&name, fs::read(file.path()).unwrap());
    }
    let (entry, record) = (
        baked(&user).remove(0).0,
        user.root.join("clbake/coverage.txt"),
    );
    let covered = fs::read(&record).unwrap();
    assert!(holds_the_value(&entry));

    let cache = user.scratch().join("clbake");
    let name = format!("{}.plain.clbake", Entry::open(&entry).unwrap().key);
    run().has("Source 42");
    assert!(!holds_the_value(&cache.join(&name)));
    fs::copy(&entry, cache.join(name)).unwrap();
    run().has("Cache 42");
    user.build(&[]).succeeds();
    run().has("Embedded 42");

    // Any machine can do that, since nothing is compiled.
    exits(0, clbake(&user, &[Pocl], "bake")).has("which held a variable's value");
    assert!(!holds_the_value(&entry));
    user.build(&[]).succeeds();
    assert!(!holds_the_value(&user.executable()));
    run().has("Embedded 42");

    // The record's id is still that device's.
    for (path, _) in baked(&user) {
        fs::remove_file(path).unwrap();
    }
    fs::write(&record, &covered).unwrap();
    exits(0, with_value(clbake(&user, &[Oclgrind], "bake"))).lacks("still lacks");
    exits(0, with_value(clbake(&user, &[Oclgrind], "bake"))).has("0 entries written, 1 fresh");
    assert!(fs::read(&record).unwrap() == covered);
}
