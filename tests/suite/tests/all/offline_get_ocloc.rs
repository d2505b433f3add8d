//! `compilers/get-ocloc`, on packages that are made here from the system's own `ocloc`.

use clbake_tests::{Run, checkout};
use std::fs;
use std::path::Path;
use std::process::Command;

/// It has the version `22.43`, and IGC is left to the system. Returns its record for a mirror.
fn package(folder: &Path, name: &str) -> String {
    let root = tempfile::tempdir().unwrap();
    let control = format!(
        "Package: {name}\nVersion: 22.43.1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    );
    for inside in ["DEBIAN", "usr/bin", "usr/local/lib"] {
        fs::create_dir_all(root.path().join(inside)).unwrap();
    }
    fs::write(root.path().join("DEBIAN/control"), &control).unwrap();
    fs::copy("/usr/bin/ocloc", root.path().join("usr/bin/ocloc-22.43.1")).unwrap();
    let library = "/usr/lib/x86_64-linux-gnu/libocloc.so";
    fs::copy(library, root.path().join("usr/local/lib/libocloc.so")).unwrap();
    fs::create_dir_all(folder).unwrap();
    let file = folder.join(format!("{name}.deb"));
    let mut build = Command::new("dpkg-deb");
    build.args(["-Znone", "--build"]).arg(root.path());
    build.arg(&file).succeeds();
    let sum = Command::new("sha256sum").arg(&file).succeeds().stdout;
    let size = file.metadata().unwrap().len();
    format!(
        "{control}Filename: {name}.deb\nSize: {size}\nSHA256: {}\n",
        &sum[..64]
    )
}

fn get_ocloc(scratch: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(checkout().join("compilers/get-ocloc"));
    command.arg("my compilers").args(arguments);
    command.current_dir(scratch);
    command
}

#[test]
fn it_takes_the_version_that_sid_has_unless_another_is_asked_for() {
    let scratch = tempfile::tempdir().unwrap();
    let mirror = scratch.path().join("mirror");
    let lists = mirror.join("dists/sid/main/binary-amd64");
    fs::create_dir_all(&lists).unwrap();
    fs::write(lists.join("Packages"), package(&mirror, "intel-ocloc")).unwrap();
    let settings = scratch.path().join("apt.conf");
    let unsigned = "Acquire::AllowInsecureRepositories true; APT::Get::AllowUnauthenticated true;";
    fs::write(&settings, unsigned).unwrap();
    let from_mirror = |arguments| {
        let mut command = get_ocloc(scratch.path(), arguments);
        command.env("DEBIAN_MIRROR", format!("copy:{}", mirror.display()));
        command.env("APT_CONFIG", &settings);
        command
    };
    from_mirror(&[])
        .succeeds()
        .has("reaches Intel's Linux drivers from 22.43 on");
    from_mirror(&["26.27"])
        .fails()
        .has("sid has ocloc 22.43, not 26.27");
    from_mirror(&["22.43"]).succeeds();
}

#[test]
fn it_unpacks_a_release_from_a_folder_and_a_failure_keeps_the_last() {
    let scratch = tempfile::tempdir().unwrap();
    let release = scratch.path().join("release");
    for name in ["intel-opencl-icd", "intel-opencl-icd-legacy1"] {
        package(&release, name);
    }
    let from = |folder| get_ocloc(scratch.path(), &["--from", folder]);
    from("release").succeeds().has("from 22.43 on");
    from("nowhere").fails().has("no .deb file in nowhere");
    let first = release.join("intel-opencl-icd.deb");
    fs::copy(first, release.join("second.deb")).unwrap();
    from("release").fails().has("two versions");

    let unpacked = scratch.path().join("my compilers");
    let mut loaded = String::new();
    for name in ["bin/ocloc-22.43.1", "bin/ocloc-22.43.2"] {
        let mut ocloc = Command::new(unpacked.join(name));
        loaded += &ocloc.env("LD_DEBUG", "libs").succeeds().text;
    }
    for package in ["icd", "icd-legacy1"] {
        let own = format!("intel-opencl-{package}/usr/local/lib/libocloc.so [0]");
        assert!(loaded.contains(&own), "no ocloc loads {own}");
    }
    let user = clbake_tests::Consumer::new("offline-unpacked");
    crate::offline::declare(&user, "");
    crate::offline_built_ins::build_with(&user, &[unpacked], "intel:tgllp")
        .succeeds()
        .lacks("warning");
    user.run(clbake_tests::Driver::Intel)
        .succeeds()
        .has("Embedded");
}
