//! Hands folders of headers from a library to its users, in the metadata that Cargo passes along `links`.
//!
//! Each folder is one line, `clbake_headers_NUMBER=LINKS=PATH`. Frozen: a library and its user may
//! build with different versions of clbake.

use crate::cargo::{self, ScriptPackage};
use crate::error::Error;
use clbake_syntax::SharedHeaders;
use std::path::PathBuf;

const KEY: &str = "clbake_headers";

/// Shares the package's `own` folders. Returns all that its programs can name with `dep`.
pub fn exchange(own: &[PathBuf], package: &ScriptPackage) -> Result<Vec<SharedHeaders>, Error> {
    let mut libraries = of_dependencies();
    if own.is_empty() {
        return Ok(libraries);
    }
    let mut shared = of_package(own, package)?;
    // Its headers may include theirs, and Cargo tells its users nothing of them.
    for folder in libraries.iter().flat_map(|library| &library.folders) {
        if !shared.folders.contains(folder) {
            shared.folders.push(folder.clone());
        }
    }
    let lines = shared.folders.iter();
    let lines = lines.map(|(links, path)| format!("{links}={}", path.display()));
    cargo::tell_dependents(KEY, lines);
    libraries.push(shared);
    Ok(libraries)
}

fn of_dependencies() -> Vec<SharedHeaders> {
    let mut libraries = Vec::new();
    for lines in cargo::told_by_dependencies(KEY) {
        let mut folders = Vec::new();
        for (links, path) in lines.iter().filter_map(|line| line.split_once('=')) {
            folders.push((links.to_owned(), PathBuf::from(path)));
        }
        if let Some((links, _)) = folders.first().cloned() {
            libraries.push(SharedHeaders { links, folders });
        }
    }
    libraries
}

fn of_package(own: &[PathBuf], package: &ScriptPackage) -> Result<SharedHeaders, Error> {
    let Some(links) = cargo::links() else {
        return Err(format!(
            "`share_headers` needs a name to share them by; add `links = {:?}` under `[package]` in Cargo.toml",
            package.name
        )
        .into());
    };
    let is_plain = |c: char| c.is_alphanumeric() || "-_.+:".contains(c);
    if !links.chars().all(is_plain) {
        return Err(format!(
            "`share_headers` cannot use `links = {links:?}` of Cargo.toml, which becomes part of files' names; \
            write `links = {:?}` or the like",
            package.name
        )
        .into());
    }
    let mut folders = Vec::new();
    for folder in own {
        // Without `.` and a last slash, so that one folder has one spelling.
        let path = PathBuf::from_iter(package.root.join(folder).components());
        let problem = if !path.is_dir() {
            "there is no such folder"
        } else if !cargo::is_sayable(&path) {
            "Cargo cannot pass on a path with a control character, a last space, or bytes that are not UTF-8"
        } else {
            if folders.iter().all(|(_, known)| *known != path) {
                folders.push((links.clone(), path));
            }
            continue;
        };
        return Err(format!(
            "`share_headers` cannot share `{}`: {problem}",
            path.display()
        )
        .into());
    }
    Ok(SharedHeaders { links, folders })
}
