//! The spliced string against `clang -E` of the files that it was made from, and its digest.
#![cfg(unix)]

mod constructs;
mod digests;
mod generator;
mod random_trees;

use clbake_data::Diagnostic;
use clbake_source::{Defines, Inputs, Tree};
use std::path::{Path, PathBuf};
use std::process::Command;

/// An empty folder. A test removes it once it has passed.
fn scratch(name: &str) -> PathBuf {
    let name = format!("{name}-{}", std::process::id());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn gather(inputs: &Inputs, defines: &Defines) -> Result<Tree, Diagnostic> {
    let gathered = Tree::default().gather(inputs, std::slice::from_ref(defines));
    gathered
        .tree
        .map_err(|mut errors| errors.remove(0).into_diagnostic())
}

/// The words that clang makes of `file`, or its errors.
fn preprocess(folder: &Path, file: &str, options: &[String]) -> Result<Vec<String>, String> {
    let output = Command::new("clang")
        .args("-cc1 -E -P -w -x cl -cl-ext=-all -ferror-limit 1".split(' '))
        .args(options)
        .arg(file)
        .current_dir(folder)
        .output()
        .expect("clang is not installed");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.split_whitespace().map(String::from).collect())
}
