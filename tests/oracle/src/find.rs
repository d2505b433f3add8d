//! Finds the tests in folders.

use crate::{Result, piglit};
use clbake_oracle::{Test, self_check};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// A test has the name of its file, so that entries made for it still match when folders move.
pub fn tests(paths: &[PathBuf], only: &[String]) -> Result<Vec<Test>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            list(path, &mut files)?;
        } else {
            files.push(path.clone());
        }
    }
    let mut tests = Vec::new();
    let mut named = BTreeMap::new();
    for path in &files {
        for test in read(path).map_err(|error| format!("{}: {error}", path.display()))? {
            if let Some(other) = named.insert(test.name.clone(), path) {
                let (other, path) = (other.display(), path.display());
                return Err(format!("{other} and {path} are both named `{}`", test.name).into());
            }
            if only.is_empty() || only.iter().any(|part| test.name.contains(part)) {
                tests.push(test);
            }
        }
    }
    for part in only {
        if !tests.iter().any(|test| test.name.contains(part)) {
            return Err(format!("no test has `{part}` in its name").into());
        }
    }
    if tests.is_empty() {
        return Err("the paths hold no test".into());
    }
    Ok(tests)
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let listing = fs::read_dir(folder)
        .map_err(|error| format!("cannot list {}: {error}", folder.display()))?;
    let mut paths = Vec::new();
    for item in listing {
        paths.push(item?.path());
    }
    paths.sort();
    for path in paths {
        let extension = path.extension().unwrap_or_default();
        if path.is_dir() {
            list(&path, files)?;
        } else if extension == "cl" || extension == "program_test" {
            files.push(path);
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<Test>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = fs::read_to_string(path)?;
    match piglit::read(&name, path, &text)? {
        Some(test) => Ok(vec![test]),
        None => self_check::read(&name, &text),
    }
}
