//! The folders that a program's `include_dirs` stand for, with those that libraries share.

use crate::out_dir::{FOLDER, SHARED_HEADERS};
use crate::{Blame, Location, Spec};
use clbake_data::wire::Wire;
use clbake_data::{Diagnostic, wire_struct};
use clbake_source::Stamp;
use std::path::{Path, PathBuf};

/// The folders that one library hands to its users.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SharedHeaders {
    pub links: String,
    /// Its own first, then those of the libraries below it. Each has its owner's `links`.
    pub folders: Vec<(String, PathBuf)>,
}
wire_struct!(SharedHeaders { links, folders });

impl SharedHeaders {
    /// All that the package's build script found, its own among them.
    pub fn read_all(out_dir: &Path) -> Option<Vec<Self>> {
        Wire::from_bytes(&std::fs::read(list_in(out_dir)).ok()?)
    }

    /// Each folder's owner, its name in programs, and its path. Frozen: names are part of users' keys.
    fn named(&self) -> Vec<(&str, String, &PathBuf)> {
        let mut named: Vec<(&str, String, &PathBuf)> = Vec::new();
        for (owner, path) in &self.folders {
            let name = match named.iter().filter(|(other, ..)| other == owner).count() {
                0 => format!("<dep {owner}>"),
                earlier => format!("<dep {owner} {}>", earlier + 1),
            };
            named.push((owner, name, path));
        }
        named
    }

    /// For a program's file that a library shares: its `links`, and the path from the shared folder.
    pub fn owner_of(name: &str) -> Option<(&str, &str)> {
        let (folder, file) = name.strip_prefix("<dep ")?.split_once(">/")?;
        Some((folder.split(' ').next()?, file))
    }

    /// For a `dep` in a package whose build script did not look for libraries.
    pub const NEEDS_SCRIPT: &str = "`dep` needs a build script, since Cargo tells only that where a library is\n  \
        = help: write `fn main() { clbake_build::precompile(); }` in build.rs, and add `clbake-build` under \
        `[build-dependencies]`";
}

#[derive(Default)]
pub struct IncludeDirs {
    /// In the order of the search. Each is from the package root, or absolute.
    pub paths: Vec<PathBuf>,
    /// For each path, the index of the item of `include_dirs` that it comes from.
    pub(crate) items: Vec<usize>,
    /// Those of libraries, with their names.
    pub(crate) named: Vec<(String, PathBuf)>,
    /// How many at the end are there only because a library's headers may include theirs.
    pub(crate) inherited: usize,
    /// Of the list of libraries. An update moves a library, and leaves its old files as they were.
    pub(crate) stamp: Option<Stamp>,
}

impl IncludeDirs {
    pub fn of(spec: &Spec, out_dir: Option<&Path>) -> Result<Self, Vec<(Blame, Diagnostic)>> {
        let mut folders = Self::default();
        let mut libraries: Option<Vec<SharedHeaders>> = None;
        if let (Some(out_dir), Some(_)) = (out_dir, spec.first_library()) {
            folders.stamp = Some(Stamp::of(&list_in(out_dir)));
            libraries = SharedHeaders::read_all(out_dir);
        }

        let (mut inherited, mut mistakes) = (Vec::new(), Vec::new());
        for (item, location) in spec.include_dirs.iter().enumerate() {
            let mut refuse = |message: &str| {
                mistakes.push((Blame::IncludeDir(item), Diagnostic::error(message)));
            };
            match (location, &libraries) {
                (Location::Library(_), None) => refuse(SharedHeaders::NEEDS_SCRIPT),
                (Location::Library(links), Some(libraries)) => {
                    let Some(library) = libraries.iter().find(|one| one.links == *links) else {
                        refuse(&no_such_library(links, libraries));
                        continue;
                    };
                    for (owner, name, path) in library.named() {
                        if owner == links {
                            folders.add_named(item, name, path);
                        } else {
                            inherited.push((name, item, path));
                        }
                    }
                }
                _ => match location.path(out_dir) {
                    Some(path) => folders.add(item, path),
                    None => refuse("`out_dir` needs a build script"),
                },
            }
        }
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        let chosen = folders.paths.len();
        inherited.sort();
        for (name, item, path) in inherited {
            folders.add_named(item, name, path);
        }
        folders.inherited = folders.paths.len() - chosen;
        Ok(folders)
    }

    fn add(&mut self, item: usize, path: PathBuf) {
        self.paths.push(path);
        self.items.push(item);
    }

    fn add_named(&mut self, item: usize, name: String, path: &Path) {
        if self.named.iter().all(|(_, known)| known != path) {
            self.named.push((name, path.into()));
            self.add(item, path.into());
        }
    }
}

fn list_in(out_dir: &Path) -> PathBuf {
    out_dir.join(FOLDER).join(SHARED_HEADERS)
}

fn no_such_library(links: &str, libraries: &[SharedHeaders]) -> String {
    let mut message = format!(
        "no dependency shares headers as {links:?}\n  \
        = help: add the library under `[dependencies]` in Cargo.toml, as with `cargo add {links}`\n  \
        = help: the library needs `links = {links:?}` under `[package]` in its Cargo.toml, and \
        `clbake_build::Build::new().share_headers(\"include\").precompile();` in its build.rs"
    );
    let known = libraries
        .iter()
        .map(|one| format!("`dep({:?})`", one.links));
    let known = Vec::from_iter(known).join(", ");
    if !known.is_empty() {
        message += &format!("\n  = note: this package can use {known}");
    }
    message
}
