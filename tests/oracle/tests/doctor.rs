//! `cargo clbake doctor`, which shares this harness.

use clbake_tests::Driver::{self, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Run, Said, built, faulty_driver};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

#[track_caller]
fn doctor(drivers: &[Driver], fault: &str, arguments: &str, status: i32) -> Said {
    doctor_with(drivers, fault, arguments, status, &[])
}

#[track_caller]
fn doctor_with(
    drivers: &[Driver],
    fault: &str,
    arguments: &str,
    status: i32,
    variables: &[(&str, &Path)],
) -> Said {
    static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();
    let scratch = tempfile::tempdir().unwrap();
    let temporary = scratch.path().join("a private name");
    std::fs::create_dir(&temporary).unwrap();
    let mut command =
        Command::new(EXECUTABLE.get_or_init(|| built("cargo-clbake", "cargo-clbake")));
    Driver::show(drivers, scratch.path(), &mut command);
    command
        .arg("doctor")
        .args(arguments.split_whitespace())
        .envs(variables.iter().copied())
        .env("TMPDIR", &temporary);
    if !fault.is_empty() {
        command
            .env("OPENCL_DYLIB_PATH", faulty_driver())
            .env("FAULT", fault);
    }
    let said = command.said();
    assert_eq!(said.status.code(), Some(status), "{}", said.text);
    assert!(!said.stdout.contains("private name"), "{}", said.stdout);
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
    said
}

#[test]
fn each_device_passes_by_every_route() {
    let said = doctor(
        &[Pocl, Rusticl, Oclgrind],
        "",
        "--only local-and-barriers",
        0,
    );
    for route in ["storing run", "stored entry", "precompiled entry"] {
        let line = format!("{route:<18} 1 of 1 as from source");
        assert_eq!(said.stdout.matches(&line).count(), 3, "{}", said.text);
    }
}

#[test]
fn a_wrong_result_from_a_binary_is_a_finding() {
    doctor(&[Oclgrind], "wrong-result", "--only local-and-barriers", 1)
        .has("storing run        1 of 1")
        .has("FINDING: local-and-barriers, stored entry: launch 1")
        .has("FINDING: local-and-barriers, precompiled entry: launch 1")
        .has("argument 0 has 0x");
}

/// There it is whatever the heap held. The fault makes every launch that is compared a finding.
#[test]
fn what_printf_returns_is_compared_except_on_oclgrind() {
    let said = |driver| doctor(&[driver], "wrong-result", "--only printf-forms", 1);
    said(Oclgrind).has("(`vectors`)").lacks("(`status`)");
    said(Pocl).has("(`status`)");
}

/// Oclgrind stands in under NVIDIA's name. No folder can be made inside a file, even by root.
#[test]
fn an_unwritable_cache_of_nvidias_is_found_with_its_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a private name");
    std::fs::write(&file, "").unwrap();
    let said = |fault, cache: &Path| {
        let variables = [("HOME", &*file), ("CUDA_CACHE_PATH", cache)];
        doctor_with(
            &[Oclgrind],
            fault,
            "--only local-and-barriers",
            0,
            &variables,
        )
    };
    for cache in [Path::new(""), &file.join("cache")] {
        said("named-nvidia", cache)
            .has("SLOW START: NVIDIA's own cache cannot be written")
            .has("set CUDA_CACHE_PATH");
    }
    said("named-nvidia", &folder.path().join("not/yet")).lacks("slow");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    said("", &file).lacks("slow");
}

#[test]
fn a_crash_is_a_finding_and_the_next_check_still_runs() {
    doctor(
        &[Oclgrind],
        "abort-binary",
        "--only local-and-barriers,printf-plain",
        1,
    )
    .has("FINDING: local-and-barriers, stored entry: it crashed")
    .has("FINDING: printf-plain, precompiled entry: it crashed");
    doctor(&[Oclgrind], "crash-discovery", "", 1).has("FINDING: cannot list the devices of <path>");
}

#[test]
fn a_device_on_which_nothing_runs_does_not_pass() {
    doctor(&[Oclgrind], "abort-source", "--only printf-plain", 1)
        .has("skipped: printf-plain: from source, it crashed")
        .has("nothing could be compared");
    doctor(&[], "", "", 1).has("no OpenCL device");
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    doctor(&[Oclgrind], "", "--only imagez", 2).has("there are: atomics,");
    doctor(&[Oclgrind], "", "--device nvidia", 2).has("no device has \"nvidia\"");
}
