//! What users stored with the first release keeps serving. It made the fixtures on Debian 12's Oclgrind.

use crate::command::clbake;
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, checkout};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn copy_fixture(name: &str, to: &Path) {
    let from = checkout().join("tests/suite/fixtures").join(name);
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(from.join(".")).arg(to).succeeds();
    // The cache trusts no file that others can write.
    Command::new("chmod")
        .args(["-R", "go-w"])
        .arg(to)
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

/// Runs `fixtures/earlier-user`. `declared` and `others` are the routes that must serve.
#[track_caller]
fn expect(user: &Consumer, declared: &str, others: &str) {
    let values = |gain: i32| [3, 2, 1, 1, 6, 6, 5, 4].map(|clamped| (110 - clamped * gain) * 10);
    let expected = [
        format!("default: {declared} {:?}", values(2)),
        format!("listed: {declared} {:?}", values(3)),
        format!("unlisted: {others} {:?}", values(5)),
        format!("saved: {others} {:?}", values(7)),
        // Only the hash in the entry's type strings tells this struct from the declared one.
        format!("other struct: {others} Signature"),
    ];
    let said = user.run(Oclgrind).succeeds();
    assert_eq!(
        Vec::from_iter(said.stdout.lines()),
        expected,
        "{}",
        said.text
    );
}

#[test]
fn a_cache_and_a_baked_folder_of_the_first_release_keep_serving() {
    let user = Consumer::new("upgrader");
    let (cache, folder) = (user.scratch().join("clbake"), user.root.join("clbake"));
    copy_fixture("earlier-user", &user.root);
    copy_fixture("earlier-cache", &cache);
    let baked = contents(&folder);
    let command = |drivers, arguments| clbake(&user, drivers, arguments).succeeds();

    command(&[], "bake --check").has("Fresh upgrader");
    command(&[Oclgrind], "bake").has("0 entries written, 2 fresh, 0 removed");
    assert!(contents(&folder) == baked, "`bake` changed the folder");
    user.build_with_fault(&[Oclgrind], "")
        .succeeds()
        .lacks("warning");
    let calls = user.calls();
    assert!(!calls.contains("source"), "a build compiled:\n{calls}");
    expect(&user, "Embedded", "Cache");

    fs::remove_dir_all(&folder).unwrap();
    user.clean();
    user.build(&[]).succeeds();
    command(&[], "cache verify");
    command(&[], "cache prune");
    expect(&user, "Cache", "Cache");

    command(&[], &format!("import {}", cache.display()));
    user.build(&[]).succeeds().lacks("warning");
    expect(&user, "Embedded", "Cache");
}
