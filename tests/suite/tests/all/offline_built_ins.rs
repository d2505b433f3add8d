//! The compilers that the manual recommends link every family of built-in functions.

use crate::offline::{declare_cases, entries_in, newer_compilers, on_amd};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn build_as_recommended(user: &Consumer, targets: &str) -> Command {
    let intel = checkout().join("target/intel");
    assert!(intel.exists(), "scripts/test unpacks Intel's compilers");
    build_with(user, &[newer_compilers(), intel], targets)
}

/// With the compilers in these folders, and none of the system's.
pub fn build_with(user: &Consumer, folders: &[PathBuf], targets: &str) -> Command {
    let tools = user.scratch().join("tools");
    if fs::create_dir(&tools).is_ok() {
        for tool in ["cc", "ld", "as", "dirname", "readlink"] {
            std::os::unix::fs::symlink(format!("/usr/bin/{tool}"), tools.join(tool)).unwrap();
        }
    }
    let rust = Path::new(env!("CARGO")).parent().unwrap();
    let mut command = user.build(&[]);
    command
        .env("PATH", std::env::join_paths([rust, &tools]).unwrap())
        .env("CLBAKE_COMPILERS", std::env::join_paths(folders).unwrap())
        .env("CLBAKE_TARGETS", targets);
    command
}

/// Each entry's target and compiler.
fn made_by(user: &Consumer) -> Vec<String> {
    let describe = |entry: &clbake_entry::Entry| {
        let compiler = entry.header.compiler.as_deref().unwrap();
        format!("{} {compiler}", entry.header.target)
    };
    entries_in(&user.executable())
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn every_family_links_under_each_language_version() {
    let user = Consumer::new("offline-built-ins");
    let targets = [
        "nvidia:sm_86",
        "amd:gfx90a",
        "amd:gfx1201",
        "intel:skl",
        "intel:lnl-m",
    ];
    for version in ["1.1", "1.2", "2.0", "3.0"] {
        // AMD's runtime has no OpenCL C 3.0.
        let mut targets = Vec::from(targets);
        targets.retain(|target| version != "3.0" || !target.starts_with("amd"));
        let options = format!("options: [\"-cl-std=CL{version}\"]");
        declare_cases(&user, &[("reach/built_ins", &options)]);
        build_as_recommended(&user, &targets.join(","))
            .succeeds()
            .lacks("not precompiled")
            .lacks("rejected");
        let made = made_by(&user);
        for target in targets {
            let is_its = |line: &String| line.starts_with(&format!("{target} "));
            assert!(made.iter().any(is_its), "CL{version}, {target}: {made:?}");
        }
        for older in ["535", "clang 19", "22.43"] {
            assert!(!made.concat().contains(older), "{made:?}");
        }
        if version == "2.0" {
            on_amd(&user, "gfx90a", &user.executable())
                .succeeds()
                .has("built_ins Embedded")
                .has("\"new_atomics\"");
        }
    }
}

#[test]
fn generic_pointers_reach_every_amd_target() {
    let user = Consumer::new("offline-generic");
    let options = r#"options: ["-cl-std=CL2.0"]"#;
    declare_cases(&user, &[("reach/generic_pointers", options)]);
    let others = ["904", "909", "950", "1011", "1013", "1153"];
    let others = others.map(|chip| format!("amd:gfx{chip}")).join(",");
    build_as_recommended(&user, &format!("amd,{others}"))
        .succeeds()
        .lacks("warning");
    assert_eq!(made_by(&user).len(), 31);
    on_amd(&user, "gfx1100", &user.executable())
        .succeeds()
        .has("generic_pointers Embedded");
}

#[test]
fn code_that_crashes_clangs_peephole_pass_reaches_gfx10() {
    let user = Consumer::new("offline-peephole");
    declare_cases(&user, &[("reach/indexed_shift", "")]);
    build_as_recommended(&user, "amd:gfx1010,amd:gfx1030")
        .succeeds()
        .lacks("warning");
    on_amd(&user, "gfx1030", &user.executable())
        .succeeds()
        .has("indexed_shift Embedded");
}
