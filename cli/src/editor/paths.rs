//! Where a program's files and include folders are on this machine.

use crate::survey::Surveyed;
use clbake_syntax::{IncludeDirs, Spec};
use std::path::{Component, Path, PathBuf};

/// The path as an editor spells it: with no `..`, and with its links where that can be.
pub fn tidy(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for step in path.components() {
        if step != Component::ParentDir {
            short.push(step);
            continue;
        }
        if short.is_symlink() {
            short = short.canonicalize().unwrap_or(short);
        }
        short.pop();
    }
    short
}

pub fn include_folders(spec: &Spec, package: &Surveyed) -> Vec<PathBuf> {
    // The program was read, so its folders have no mistake.
    let folders = IncludeDirs::of(spec, package.out_dir.as_deref()).unwrap_or_default();
    let whole = |path: &PathBuf| tidy(&package.root.join(path));
    folders.paths.iter().map(whole).collect()
}
