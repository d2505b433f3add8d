use clbake_tests::Driver::{self, NewPocl, Pocl};
use clbake_tests::{Run, Said, checkout, workspace_cargo};
use std::path::Path;
use std::process::Command;

fn run(scratch: &Path, package: &str, arguments: &[&str]) -> Said {
    let has_two_devices = ["two-devices", "with-ocl"].contains(&package);
    let mut command = workspace_cargo();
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
        .envs(has_two_devices.then_some(("POCL_DEVICES", "basic pthread")))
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
fn an_ocl_application_uses_clbakes_programs_in_a_context_of_two_devices() {
    run(tempfile::tempdir().unwrap().path(), "with-ocl", &[])
        .has("Embedded: the sum of 2x + 1 for x below 1024 is 1048576");
}

#[test]
fn nbody_keeps_its_energy() {
    let said = run(tempfile::tempdir().unwrap().path(), "nbody", &["101"]);
    let energy = |step: &str| -> f64 {
        let rest = said.text.split(&format!("{step}: energy ")).nth(1);
        rest.expect(&said.text)
            .lines()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    assert!(
        energy("  0") < -0.1 && (energy("100") - energy("  0")).abs() < 1e-3,
        "{}",
        said.text
    );
}

/// The executable is built for the older PoCL, so on the newer one the threads race through the cache.
fn nbodys_tests_pass_in_parallel(driver: Driver) {
    let built = workspace_cargo()
        .args([
            "test",
            "-p",
            "nbody",
            "--lib",
            "--no-run",
            "--message-format=json",
        ])
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
        .succeeds();
    let executable = built.stdout.lines().rev().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.to_string())
    });
    let (executable, scratch) = (executable.unwrap(), tempfile::tempdir().unwrap());
    for _ in 0..3 {
        let mut command = Command::new(&executable);
        Driver::show(&[driver], scratch.path(), &mut command);
        command.arg("--test-threads=5").succeeds().has("5 passed");
    }
}

#[test]
fn nbodys_tests_pass_in_parallel_on_pocl() {
    nbodys_tests_pass_in_parallel(Pocl);
}

#[test]
fn nbodys_tests_pass_in_parallel_on_new_pocl() {
    nbodys_tests_pass_in_parallel(NewPocl);
}
