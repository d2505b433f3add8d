//! The macro's whole output for a few declarations, so that a change to it is seen in review.
//!
//! After a change that is meant, run `SNAPSHOT=overwrite cargo test -p clbake-macros`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

fn formatted(code: &str) -> String {
    let mut rustfmt = Command::new("rustfmt")
        .args(["--edition", "2024"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("this test needs rustfmt");
    let mut input = rustfmt.stdin.take().unwrap();
    input.write_all(code.as_bytes()).unwrap();
    drop(input);
    let output = rustfmt.wait_with_output().unwrap();
    assert!(output.status.success(), "rustfmt refused:\n{code}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_output_is_as_it_was() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshot");
    let declarations = fs::read_to_string(folder.join("declarations.rs")).unwrap();
    let input = format!("clbake {declarations}").parse().unwrap();
    let output = formatted(&crate::module::expand(input).unwrap().to_string());

    let path = folder.join("output.rs");
    if env::var_os("SNAPSHOT").is_some_and(|value| value == "overwrite") {
        fs::write(&path, &output).unwrap();
    }
    // Spaces are left out, since versions of rustfmt differ in them.
    let dense = |code: &str| code.split_whitespace().collect::<String>();
    assert!(
        dense(&output) == dense(&fs::read_to_string(&path).unwrap()),
        "the output changed; run this test with SNAPSHOT=overwrite, and read `git diff`"
    );
}
