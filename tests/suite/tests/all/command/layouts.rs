//! Packages in workspaces, and as other builders than Cargo lay them out.

use super::{clbake, exits};
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[test]
fn a_members_errors_lead_from_the_workspace_and_its_list_is_not_published() {
    let user = Consumer::in_folder("member", "crates/member");
    let workspace = "[workspace]\nresolver = \"3\"\nmembers = [\"crates/member\"]\n\
        metadata.clbake.targets = [\"none\"]";
    user.write("../../Cargo.toml", workspace);
    fs::rename(
        user.root.join("Cargo.lock"),
        user.scratch().join("Cargo.lock"),
    )
    .unwrap();
    user.set_value("mispelt");
    let place = "--> crates/member/kernels/main.cl:3";
    user.build(&[Oclgrind]).fails().has(place);
    // With no device it is clang's warning, which the build script shows.
    user.build(&[]).succeeds().has(place);
    exits(1, clbake(&user, &[Oclgrind], "check"))
        .has(place)
        .has("`cargo package` leaves `[workspace.metadata.clbake]` out of `member`");
}

/// As Bazel's rules_rust does, it gives rustc another copy of the package than the script had.
#[test]
fn a_builder_may_copy_out_dir_and_give_rustc_another_package_folder() {
    let user = Consumer::new("copied");
    let copy = user.scratch().join("sandbox");
    Command::new("cp")
        .arg("-r")
        .args([&user.root, &copy])
        .succeeds();
    let wrapper = user.scratch().join("wrapper");
    let script = format!("#!/bin/sh\nCARGO_MANIFEST_DIR={copy:?} exec \"$@\"\n");
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let build = || {
        user.build(&[Oclgrind])
            .env("RUSTC_WORKSPACE_WRAPPER", &wrapper)
            .succeeds()
    };
    build().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");

    let record = &user.out_files("program")[0];
    let out_dir = record.ancestors().nth(2).unwrap();
    let mut find = Command::new("find");
    assert_eq!(find.arg(out_dir).args(["-type", "l"]).succeeds().stdout, "");

    // What the script compiled from other sources is never embedded.
    fs::write(copy.join("kernels/deep/inner.h"), "#define VALUE 43\n").unwrap();
    build();
    user.run(Oclgrind).succeeds().has("Source 43");
}
