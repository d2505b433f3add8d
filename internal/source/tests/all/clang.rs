//! Compiles a text with the real clang.

use std::io::Write;
use std::process::{Command, Stdio};

/// LLVM's assembly and the log, or else the log. `CLANG` names another version.
pub fn compile(text: &str, flags: &[&str]) -> Result<(String, String), String> {
    let mut child = Command::new(std::env::var("CLANG").unwrap_or("clang".into()))
        .args([
            "-x",
            "cl",
            "-cl-std=CL1.2",
            "--target=spir64",
            "-D__OPENCL_VERSION__=300",
        ])
        .args(["-S", "-emit-llvm", "-O0", "-o", "-"])
        .args(flags)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("clang is not installed; scripts/test installs it");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() {
        Ok((String::from_utf8_lossy(&output.stdout).into(), log))
    } else {
        Err(log)
    }
}

pub fn kernel_names(assembly: &str) -> Vec<String> {
    let mut names = Vec::new();
    for line in assembly.lines() {
        if line.starts_with("define") && line.contains("!kernel_arg_addr_space") {
            let (_, rest) = line.split_once('@').unwrap();
            names.push(rest.split('(').next().unwrap().into());
        }
    }
    names
}
