//! Which of several compilers a target gets, and which of AMD's runtimes an entry serves.

use crate::command::clbake;
use crate::offline::{
    build_for, declare, entries_in, newer_compilers, on_amd, targets_in, with_compilers,
};
use clbake_entry::{Entry, Reach};
use clbake_tests::{Consumer, Run, checkout};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

/// The compiler of each of these targets, or `none`.
fn compilers_of(command: &mut Command, names: &[&str]) -> Vec<String> {
    let document: Value = serde_json::from_str(&command.succeeds().stdout).unwrap();
    let vendors = document["vendors"].as_array().unwrap();
    let targets = Vec::from_iter(
        vendors
            .iter()
            .flat_map(|vendor| vendor["targets"].as_array().unwrap()),
    );
    let compiler = |name: &&str| {
        let target = targets
            .iter()
            .find(|target| target["name"] == *name)
            .unwrap();
        let words = target["compiler"].as_str().unwrap_or("none");
        words
            .rsplit(' ')
            .next()
            .unwrap()
            .split('.')
            .next()
            .unwrap()
            .into()
    };
    names.iter().map(compiler).collect()
}

/// Links all that is in `from`, except the names that start like one of `except`.
fn link_all(from: &Path, to: &Path, except: &[&str]) {
    fs::create_dir_all(to).unwrap();
    for item in from.read_dir().unwrap().flatten() {
        if !except
            .iter()
            .any(|start| item.file_name().to_string_lossy().starts_with(start))
        {
            symlink(item.path(), to.join(item.file_name())).unwrap();
        }
    }
}

#[test]
fn the_oldest_fit_compiler_is_taken_wherever_it_is() {
    let user = Consumer::new("offline-several");
    let (old, new) = (checkout().join("target/nvidia"), newer_compilers());
    let names = [
        "nvidia:sm_50",
        "nvidia:sm_120",
        "amd:gfx1100",
        "amd:gfx1201",
    ];
    let targets = || with_compilers(clbake(&user, &[], "targets --json"));
    assert_eq!(
        compilers_of(&mut targets(), &names),
        ["535", "none", "19", "none"]
    );
    assert_eq!(
        compilers_of(targets().env("CONDA_PREFIX", &new), &names),
        ["535", "575", "19", "21"]
    );

    let mut newer_on_system = targets();
    newer_on_system
        .env("LD_LIBRARY_PATH", new.join("cuda-compat"))
        .env("CONDA_PREFIX", &old);
    assert_eq!(
        compilers_of(&mut newer_on_system, &names[..2]),
        ["535", "575"]
    );
    newer_on_system.env("CLBAKE_COMPILERS", &new);
    assert_eq!(
        compilers_of(&mut newer_on_system, &names),
        ["535", "575", "21", "21"]
    );

    let folder = user.scratch().join("intel/bin");
    fs::create_dir_all(&folder).unwrap();
    symlink("/usr/bin/ocloc", folder.join("ocloc-22.43.1")).unwrap();
    let mut no_path = targets();
    no_path.env("PATH", "/nowhere").current_dir(user.scratch());
    assert_eq!(compilers_of(&mut no_path, &["intel:cml"]), ["none"]);
    assert_eq!(
        compilers_of(
            no_path.env("CLBAKE_COMPILERS", user.scratch()),
            &["intel:cml"]
        ),
        ["22"]
    );
    no_path
        .env("CLBAKE_COMPILERS", "intel")
        .succeeds()
        .has("give an absolute path");
}

/// No package has such an `ocloc`, so a newer one is made to report its version.
#[test]
fn panther_lake_takes_no_ocloc_before_25_44() {
    let user = Consumer::new("offline-panther");
    let unpacked = checkout().join("target/intel/bin").read_dir().unwrap();
    let newest = unpacked.map(|item| item.unwrap().path()).max().unwrap();
    let ocloc = user.scratch().join("ocloc");
    let targets = |version: &str, arguments| {
        let script = format!(
            "#!/bin/sh\n[ \"$1\" != query ] || exec echo {version}.1\nexec {newest:?} \"$@\"\n"
        );
        fs::write(&ocloc, script).unwrap();
        fs::set_permissions(&ocloc, PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = clbake(&user, &[], arguments);
        command.env("CLBAKE_COMPILERS", user.scratch());
        command
    };
    let names = ["intel:lnl-m", "intel:ptl-h", "intel:ptl-u"];
    for (version, expected) in [("25.40", ["25", "none", "none"]), ("25.44", ["25"; 3])] {
        let found = compilers_of(&mut targets(version, "targets --json"), &names);
        assert_eq!(found, expected);
    }
    targets("25.40", "targets")
        .succeeds()
        .has("needs ocloc 25.44 or later");
}

#[test]
fn a_compiler_that_is_unpacked_later_is_noticed() {
    let user = Consumer::new("offline-later");
    let folder = user.scratch().join("compilers");
    fs::create_dir(&folder).unwrap();
    let build = || {
        build_for(&user, "nvidia:sm_90,nvidia:sm_120")
            .env("CLBAKE_COMPILERS", &folder)
            .succeeds()
    };
    build().has("no compiler for nvidia:sm_120");
    build().lacks("Compiling");
    link_all(
        &newer_compilers().join("cuda-compat"),
        &folder.join("575"),
        &[],
    );
    build().lacks("warning");
    let least_driver = |entry: &Entry| match &entry.header.reach {
        Reach::Offline(conditions) => format!(
            "{} {}",
            entry.header.target, conditions.least_driver_version
        ),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        Vec::from_iter(entries_in(&user.executable()).iter().map(least_driver)),
        [
            "nvidia:sm_90 535",
            "nvidia:sm_120 575",
            "nvidia:compute_90 535"
        ]
    );
}

/// ROCm 7.14 itself is in no package that the tests can get, so its layout and its number are imitated.
#[test]
fn rocm_7_14_compiles_takes_entries_and_is_told_from_its_successor() {
    let user = Consumer::new("offline-rocm");
    let llvm = user.scratch().join("rocm/core-7.14/lib/llvm");
    link_all(&newer_compilers().join("bin"), &llvm.join("bin"), &[]);
    let retired = ["oclc_daz_opt", "oclc_correctly_rounded_sqrt"];
    link_all(
        &newer_compilers().join("lib/amdgcn/bitcode"),
        &llvm.join("amdgcn/bitcode"),
        &retired,
    );
    declare(&user, "");
    let mut build = build_for(&user, "amd:gfx1100,amd:gfx1201");
    build
        .env("ROCM_PATH", user.scratch().join("rocm"))
        .succeeds()
        .lacks("warning");
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100 amd:gfx1201");

    let libraries = Path::new("usr/lib/x86_64-linux-gnu");
    let (real, own) = (
        checkout().join("target/amd-runtime").join(libraries),
        user.scratch().join("runtime"),
    );
    link_all(&real, &own.join(libraries), &["libamdocl64"]);
    let mut library = fs::read(real.join("libamdocl64.so")).unwrap();
    for start in 0..library.len() {
        if library[start] == b'3' && library[start..].starts_with(b"3590.0") {
            library[start..start + 4].copy_from_slice(b"3581");
        }
    }
    let run = |library: &[u8], embedded: &str| {
        fs::write(own.join(libraries).join("libamdocl64.so"), library).unwrap();
        let mut command = on_amd(&user, "gfx1100", &user.executable());
        command
            .env("AMD_RUNTIME", &own)
            .env("CLBAKE_EMBEDDED", embedded)
            .succeeds()
    };
    run(&library, "on").has("Embedded [").has("3581.0");
    run(&library, "off").has("Source [");
    run(&library, "off").has("Cache [");
    library.push(0);
    run(&library, "off")
        .has("Source [")
        .has("the binary is for runtime `libamd_comgr");
    run(&library, "off").has("Cache [");

    let mut cache = user.scratch().join("clbake").read_dir().unwrap().flatten();
    let (entry, path) = cache
        .find_map(|item| Some((Entry::open(&item.path()).ok()?, item.path())))
        .unwrap();
    let mut header = entry.header.clone();
    header.installation = None;
    fs::write(path, entry.with_header(header).unwrap().bytes()).unwrap();
    library.push(0);
    run(&library, "off").has("Cache [");
}

#[test]
fn a_stored_amd_entry_has_the_lower_floor_too() {
    let entry = Entry::open(&checkout().join("tests/suite/fixtures/v2-amd.clbake")).unwrap();
    assert!(entry.bytes().windows(4).any(|bytes| bytes == b"3614"));
    let Reach::Offline(conditions) = entry.header.reach else {
        panic!("it is no offline entry")
    };
    assert_eq!(conditions.least_driver_version, "3581");
}
