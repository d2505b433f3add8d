//! The `.cl` files that no declaration names, such as those that a `Builder` is given.

use clbake_source::{Defines, Tree};
use clbake_syntax::{Analysed, Location, Source, SourceAnalysis, Spec};
use std::path::{Path, PathBuf};

/// Each as a program of its own, with no defines and no options.
pub fn programs_below(root: &Path, is_declared: impl Fn(&Path) -> bool) -> Vec<(Spec, Tree)> {
    let mut files = Vec::new();
    list_kernels(root, &mut files);
    files.sort();
    let mut programs = Vec::new();
    for file in files.iter().filter(|file| !is_declared(file)) {
        let file = Location::Package(file.to_string_lossy().into());
        let spec = Spec {
            sources: vec![Source::File(file)],
            combinations: vec![Defines::default()],
            set_requires: vec![Vec::new()],
            vendor_indices: vec![None],
            ..Spec::default()
        };
        if let Analysed::Sound(_, tree) = SourceAnalysis::take(&spec, root, None) {
            programs.push((spec, tree));
        }
    }
    programs
}

/// Leaves out hidden folders, other packages and target folders, and follows no link to a folder.
fn list_kernels(folder: &Path, files: &mut Vec<PathBuf>) {
    for item in folder.read_dir().into_iter().flatten().flatten() {
        let path = item.path();
        if item.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if item.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !path.join("Cargo.toml").exists() && !path.join("CACHEDIR.TAG").exists() {
                list_kernels(&path, files);
            }
        } else if path.extension() == Some("cl".as_ref()) {
            files.push(path);
        }
    }
}
