//! Finds a program's files on disk, and names them without saying where the package is.

use crate::includes::file::File;
use crate::includes::names;
use crate::includes::stamp::{RawFile, Stamp};
use crate::tokens::text;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Input {
    /// A path from the package root, or an absolute one.
    Path(PathBuf),
    /// Text in memory, and what to call it.
    Text(String, String),
    /// A file of the tree that is being extended.
    Named(String),
}

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The package root. There is none at run time, when all paths are absolute.
    pub root: Option<PathBuf>,
    pub out_dir: Option<PathBuf>,
    pub sources: Vec<Input>,
    pub include_dirs: Vec<PathBuf>,
    /// Includes in memory: name and text.
    pub headers: Vec<(String, String)>,
    /// Files that a define which is not known yet may include: paths, or names as `#include` gives them.
    pub selectable: Vec<PathBuf>,
    pub ignored: Vec<String>,
}

/// Every path that was tried, found or not: a new header can shadow an old one.
pub type ProbedPaths = Vec<Stamp>;

pub(crate) struct Disk {
    /// The folders that names start from, by the name's first part; `""` is the package root.
    mounts: Vec<(&'static str, PathBuf)>,
    first_names: BTreeMap<PathBuf, String>,
    pub probed: BTreeMap<PathBuf, Stamp>,
}

impl Disk {
    pub fn new(inputs: &Inputs) -> Self {
        let mut mounts: Vec<(&str, PathBuf)> = Vec::new();
        if let Some(out_dir) = &inputs.out_dir {
            mounts.push(("<out_dir>", out_dir.clone()));
        }
        if let Some(root) = &inputs.root {
            mounts.push(("", root.clone()));
        }
        let source_folders = inputs.sources.iter().filter_map(|source| match source {
            Input::Path(path) => path.parent(),
            _ => None,
        });
        let mut outside = Vec::new();
        for folder in source_folders.chain(inputs.include_dirs.iter().map(PathBuf::as_path)) {
            if folder.is_absolute() && !mounts.iter().any(|(_, mount)| folder.starts_with(mount)) {
                outside.push(folder);
            }
        }
        if let Some(shared) = outside.into_iter().reduce(shared_folder) {
            let name = if inputs.root.is_some() {
                "<abs>"
            } else {
                "<disk>"
            };
            mounts.push((name, shared.into()));
        }
        Self {
            mounts,
            first_names: BTreeMap::new(),
            probed: BTreeMap::new(),
        }
    }

    pub fn name_of(&self, path: &Path) -> String {
        let mounted = self
            .mounts
            .iter()
            .find_map(|(name, folder)| Some((*name, path.strip_prefix(folder).ok()?)));
        let (mount, rest) = mounted.unwrap_or(("", path));
        names::join(mount, &rest.to_string_lossy())
    }

    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        let (mount, rest) = if name.starts_with('<') {
            name.split_once('/').unwrap_or((name, ""))
        } else {
            ("", name)
        };
        self.mounts
            .iter()
            .find(|(known, _)| *known == mount)
            .map(|(_, folder)| folder.join(rest))
    }

    /// The file at `path`, or `None` if there is none.
    pub fn read(&mut self, name: &str, path: &Path) -> Result<Option<File>, String> {
        let (stamp, file) = Stamp::read(path);
        self.probed.entry(path.into()).or_insert(stamp);
        let failed = |cause: String| format!("cannot read `{}`: {cause}", path.display());
        let Some(RawFile { bytes, real_path }) = file.map_err(|error| failed(error.to_string()))?
        else {
            return Ok(None);
        };
        Ok(Some(File {
            name: name.into(),
            first_name: self
                .first_names
                .entry(real_path)
                .or_insert_with(|| name.into())
                .clone(),
            text: text::decode(&bytes).map_err(failed)?.into(),
            path: Some(path.into()),
        }))
    }
}

/// The deepest folder that holds both, or `first` if there is none.
fn shared_folder<'a>(first: &'a Path, second: &'a Path) -> &'a Path {
    let shared = first.ancestors().find(|above| second.starts_with(above));
    shared.unwrap_or(first)
}
