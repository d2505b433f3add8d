//! Finds a package's declarations before rustc does.

mod cfgs;
mod literals;
mod tokens;

pub use cfgs::Cfgs;

pub use tokens::parse_declarations;

use clbake_syntax::{InlineSource, Location, Recordings, Spec, read_rust_file};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MACRO: &str = "cl_program";
const BUNDLE_MACRO: &str = "cl_bundle";

/// Cargo's usual folders. An edit in the first rebuilds the package anyway.
const USUAL_FOLDERS: [&str; 4] = ["src", "examples", "tests", "benches"];

#[derive(Default)]
pub struct Found {
    /// Each enabled program with its name.
    pub programs: Vec<(String, Spec)>,
    /// The names of those that features and cfgs switch off.
    pub disabled: Vec<String>,
    /// The files that hold declarations or decide whether they are enabled, and `src`.
    pub watched: BTreeSet<PathBuf>,
    /// The folder of each bundle, and whether it is enabled.
    pub bundles: Vec<(Location, bool)>,
    /// Each inline source of `programs` that stands in a file, with its program's name and its index.
    pub inline: Vec<(String, usize, InlineSource)>,
}

impl Found {
    /// Adds the bundles' recordings to the programs. The macro reports those that cannot be read.
    pub fn read_bundles(&mut self, root: &Path, out_dir: Option<&Path>) {
        for (folder, is_enabled) in &self.bundles {
            let Some(path) = folder.path(out_dir) else {
                continue;
            };
            for program in Recordings::read(folder, &root.join(path)).programs {
                if *is_enabled {
                    self.programs
                        .push((program.recording.name.clone(), program.spec()));
                } else {
                    self.disabled.push(program.recording.name);
                }
            }
        }
    }
}

/// `targets` are the root files of the package's targets, each with its required features.
pub fn find(root: &Path, targets: &[(PathBuf, Vec<String>)], cfgs: &Cfgs) -> Found {
    let mut folders: BTreeSet<PathBuf> = USUAL_FOLDERS
        .iter()
        .map(|folder| root.join(folder))
        .collect();
    folders.extend(
        targets
            .iter()
            .filter_map(|(file, _)| Some(file.parent()?.into())),
    );
    find_in_folders(root, &folders, targets, cfgs)
}

/// Only those that the package's dependents get.
pub fn find_in_library(root: &Path, cfgs: &Cfgs) -> Found {
    find_in_folders(root, &[root.join(USUAL_FOLDERS[0])].into(), &[], cfgs)
}

fn find_in_folders(
    root: &Path,
    folders: &BTreeSet<PathBuf>,
    targets: &[(PathBuf, Vec<String>)],
    cfgs: &Cfgs,
) -> Found {
    let (mut pending, mut visited) = (Vec::new(), BTreeSet::new());
    folders
        .iter()
        .for_each(|folder| rust_files(folder, &mut visited, &mut pending));
    pending.sort_by(|a, b| b.cmp(a));
    let mut found = Found {
        watched: [root.join(USUAL_FOLDERS[0])].into(),
        ..Found::default()
    };
    while let Some(file) = pending.pop() {
        let Some(text) = read_rust_file(&file) else {
            continue;
        };
        if !file.canonicalize().is_ok_and(|real| visited.insert(real)) {
            continue;
        }
        if text.contains("#[path") || text.contains("include!") {
            pending.extend(
                tokens::named_files(&text)
                    .iter()
                    .filter_map(|name| Some(file.parent()?.join(name))),
            );
        }
        if text.contains(MACRO) || text.contains(BUNDLE_MACRO) {
            let lacks_features = targets.iter().any(|(target, features)| {
                *target == file && features.iter().any(|name| cfgs.lacks_feature(name))
            });
            let enabled =
                !lacks_features && is_module_enabled(&file, root, cfgs, &mut found.watched);
            tokens::scan(&file, &text, cfgs, enabled, &mut found);
            found.watched.insert(file);
        }
    }
    found
}

fn rust_files(folder: &Path, visited: &mut BTreeSet<PathBuf>, files: &mut Vec<PathBuf>) {
    if !folder.canonicalize().is_ok_and(|real| visited.insert(real)) {
        return;
    }
    for item in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|item| !item.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let path = item.path();
        if path.extension().is_some_and(|extension| extension == "rs") && path.is_file() {
            files.push(path);
        } else if path.is_dir()
            && !["Cargo.toml", "CACHEDIR.TAG"]
                .iter()
                .any(|mark| path.join(mark).exists())
        {
            rust_files(&path, visited, files);
        }
    }
}

/// False if a `#[cfg]` on the `mod` item of this file, or of a module above it, is known to be false.
fn is_module_enabled(
    file: &Path,
    root: &Path,
    cfgs: &Cfgs,
    watched: &mut BTreeSet<PathBuf>,
) -> bool {
    let module = if file.ends_with("mod.rs") {
        file.parent().unwrap_or(file).into()
    } else {
        file.with_extension("")
    };
    module
        .ancestors()
        .take_while(|module| module.starts_with(root) && *module != root)
        .all(|module| {
            let (Some(name), Some(folder)) = (
                module.file_name().and_then(|name| name.to_str()),
                module.parent(),
            ) else {
                return true;
            };
            let parents = ["mod.rs", "lib.rs", "main.rs"]
                .map(|parent| folder.join(parent))
                .into_iter()
                .chain([folder.with_extension("rs")]);
            let mut verdicts = Vec::new();
            for (text, parent) in parents.filter_map(|parent| {
                Some((
                    fs::read_to_string(&parent)
                        .ok()
                        .filter(|text| text.contains("cfg"))?,
                    parent,
                ))
            }) {
                verdicts.extend(tokens::module_verdicts(&text, name, cfgs));
                watched.insert(parent);
            }
            verdicts.is_empty() || verdicts.contains(&true)
        })
}
