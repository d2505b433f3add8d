//! The harness can fail: each kind of finding is caused on purpose, on Oclgrind.

use clbake_tests::{Driver, Run, faulty_driver};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// A folder whose `tests` holds one self-check kernel for each name and body.
fn with_kernels(kernels: &[(&str, &str)]) -> TempDir {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("tests")).unwrap();
    for (name, body) in kernels {
        write_kernel(scratch.path(), name, body);
    }
    scratch
}

fn write_kernel(scratch: &Path, name: &str, body: &str) {
    let text = format!("// launch: k global=1\nkernel void k(global uint *out) {{ {body} }}\n");
    fs::write(scratch.join(format!("tests/{name}.cl")), text).unwrap();
}

fn oracle(scratch: &TempDir, drivers: &[Driver], arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oracle"));
    Driver::show(drivers, scratch.path(), &mut command);
    command
        .current_dir(scratch.path())
        .args(["tests", "--jobs", "1"])
        .args(arguments.split_whitespace());
    command
}

fn on_oclgrind(scratch: &TempDir, arguments: &str) -> Command {
    oracle(scratch, &[Driver::Oclgrind], arguments)
}

fn with_fault(scratch: &TempDir, fault: &str, arguments: &str) -> Command {
    let mut command = on_oclgrind(scratch, arguments);
    command
        .env("OPENCL_DYLIB_PATH", faulty_driver())
        .env("FAULT", fault);
    command
}

#[test]
fn an_entry_that_writes_or_prints_something_else_is_a_finding() {
    let scratch = with_kernels(&[
        ("prints", r#"printf("%d\n", 1);"#),
        ("stays", "out[0] = 1;"),
        ("writes", "out[1023] = 2;"),
    ]);
    on_oclgrind(&scratch, "--collect made")
        .succeeds()
        .has("storing run: 3 same")
        .has("stored entry: 3 same");

    write_kernel(scratch.path(), "prints", r#"printf("%d\n", 2);"#);
    write_kernel(scratch.path(), "writes", "out[1023] = 3;");
    write_kernel(scratch.path(), "unmade", "");
    on_oclgrind(&scratch, "--entries made --entries-alone")
        .fails()
        .has(r#"prints, given entry: launch 1 (`k`): it printed "1\n", not "2\n""#)
        .has("argument 0 has 0x00000002, not 0x00000003, in word 1023")
        .has("given entry: 1 same, 2 with findings, 1 missing");
    on_oclgrind(&scratch, "--entries misspelt --only stays")
        .fails()
        .has("there is no given entry for any test");
}

#[test]
fn a_crash_a_hang_and_a_miss_are_findings_and_the_run_goes_on() {
    let scratch = with_kernels(&[("a", "out[0] = 1;"), ("b", "out[0] = 2;")]);
    with_fault(&scratch, "crash-binary", "")
        .fails()
        .has("FINDING  b, stored entry: it crashed (signal: 11");
    with_fault(&scratch, "refuse-binary", "")
        .fails()
        .has("FINDING  b, stored entry: it did not come from Cache");
    with_fault(&scratch, "empty-binary", "")
        .fails()
        .has("FINDING  b, storing run: it was not stored");
    with_fault(&scratch, "hang-binary", "--timeout 8 --only a")
        .fails()
        .has("FINDING  a, stored entry: it hung");
}

#[test]
fn what_the_bare_driver_cannot_do_is_counted_and_cannot_be_all() {
    let scratch = with_kernels(&[("good", "out[0] = 1;"), ("typo", "out[0] = z;")]);
    on_oclgrind(&scratch, "")
        .succeeds()
        .has("skipped  typo: it does not build")
        .has("1 tests ran, 1 skipped");
    on_oclgrind(&scratch, "--max-skipped 0")
        .fails()
        .has("more than 0 tests were skipped");
    with_fault(&scratch, "crash-source", "")
        .fails()
        .has("skipped  good: it crashed")
        .has("nothing was compared");
    on_oclgrind(&scratch, "--stop-after 0")
        .fails()
        .has("2 tests were not started");
}

#[test]
fn a_platform_is_chosen_by_name_and_an_export_needs_none() {
    let scratch = with_kernels(&[("a", "out[0] = N;")]);
    let file = scratch.path().join("tests/a.cl");
    let source = format!(
        "// options: -DN=1 -w\n{}",
        fs::read_to_string(&file).unwrap()
    );
    fs::write(file, &source).unwrap();
    let both = [Driver::Pocl, Driver::Oclgrind];
    oracle(&scratch, &both, "--platform OCLGRIND")
        .succeeds()
        .has("1 tests on Oclgrind");
    oracle(&scratch, &both, "--platform absent")
        .fails()
        .has("no platform with `absent` in its name");

    oracle(&scratch, &[], "--export out").succeeds();
    let read = |name| fs::read_to_string(scratch.path().join("out").join(name)).unwrap();
    assert_eq!(read("a+DN-1+w.cl"), source);
    assert_eq!(read("a+DN-1+w.options"), "-DN=1\n-w\n");
}
