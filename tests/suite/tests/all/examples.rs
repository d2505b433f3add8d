use clbake_tests::Driver::{self, Pocl};
use clbake_tests::{Run, Said, cargo, checkout};
use std::path::Path;

fn run(scratch: &Path, package: &str, arguments: &[&str]) -> Said {
    let mut command = cargo();
    Driver::show(&[Pocl], scratch, &mut command);
    command
        .current_dir(scratch)
        .args(["run", "-p", package, "--manifest-path"])
        .arg(checkout().join("Cargo.toml"))
        .arg("--")
        .args(arguments);
    // A folder that stays the same, so that the examples are not rebuilt for each test.
    command
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
        .envs((package == "two-devices").then_some(("POCL_DEVICES", "basic pthread")))
        .said()
}

#[test]
fn comic_draws_a_picture_and_reads_one() {
    let scratch = tempfile::tempdir().unwrap();
    run(scratch.path(), "comic", &[])
        .has("Origin       Embedded")
        .has("both drew the same picture");
    run(scratch.path(), "comic", &["comic.png", "-o", "again.png"]).has("Wrote again.png");
    let [first, second] =
        ["comic.png", "again.png"].map(|name| std::fs::read(scratch.path().join(name)).unwrap());
    assert!(first.starts_with(b"\x89PNG") && first != second);
    run(scratch.path(), "comic", &["missing.png"])
        .has("cannot read `missing.png`")
        .lacks("panicked");
}

#[test]
fn reduce_builds_each_operator_once_and_then_hits_the_cache() {
    let scratch = tempfile::tempdir().unwrap();
    run(scratch.path(), "reduce", &[])
        .has("(500500, Source)")
        .has("(125.0, Source)")
        .has("programs built: 2");
    run(scratch.path(), "reduce", &[]).has("(55, Cache)");
}

#[test]
fn two_devices_share_a_job() {
    run(tempfile::tempdir().unwrap().path(), "two-devices", &[])
        .has("(Embedded) found 5133")
        .has("(Embedded) found 4459")
        .has("primes below 100000: 9592");
}

#[test]
fn an_ocl_application_uses_clbakes_programs() {
    run(tempfile::tempdir().unwrap().path(), "with-ocl", &[])
        .has("Embedded: the sum of 2x + 1 for x below 1024 is 1048576");
}
