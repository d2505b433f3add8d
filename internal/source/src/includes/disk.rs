//! Finds a program's files on disk, and names them without saying where the package is.

use crate::includes::file::File;
use crate::includes::stamp::{RawFile, Stamp};
use crate::tokens::text;
use std::collections::{BTreeMap, HashMap};
use std::fs;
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
    /// Those of `include_dirs` that belong to other packages, each with the name that stands for it.
    pub named_dirs: Vec<(String, PathBuf)>,
    /// How many at the end of `include_dirs` are in no order that anyone chose.
    pub unordered_dirs: usize,
}

/// Every path that was tried, found or not: a new header can shadow an old one.
pub type ProbedPaths = Vec<Stamp>;

/// What two names of one file have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum FileId {
    RealPath(PathBuf),
    #[cfg(unix)]
    Inode(u64, u64),
}

impl FileId {
    #[cfg_attr(not(unix), allow(unused_variables))]
    fn of(real_path: PathBuf, text: &str) -> Self {
        // Only "once" can tell hard links from copies, and other files' digests should not.
        #[cfg(unix)]
        if let Ok(metadata) = fs::metadata(&real_path) {
            use std::os::unix::fs::MetadataExt;
            if metadata.nlink() > 1 && text.contains("once") {
                return Self::Inode(metadata.dev(), metadata.ino());
            }
        }
        Self::RealPath(real_path)
    }
}

/// Where `folder/..` leads.
pub enum WayBack {
    ToParent,
    /// The folder is a link.
    Elsewhere,
    /// There is no such folder.
    Nowhere,
}

#[derive(Clone)]
pub(crate) struct Disk {
    /// The folders that names start from, by the name's first part; `""` is the package root.
    mounts: Vec<(&'static str, PathBuf)>,
    named_dirs: Vec<(String, PathBuf)>,
    first_names: HashMap<FileId, String>,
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
            let has_name = mounts.iter().any(|(_, mount)| folder.starts_with(mount))
                || inputs.named_dirs.iter().any(|(_, named)| folder == named);
            if folder.is_absolute() && !has_name {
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
            named_dirs: inputs.named_dirs.clone(),
            first_names: HashMap::new(),
            probed: BTreeMap::new(),
        }
    }

    /// The mount that holds `path`, and the way from there.
    pub fn split(&self, path: &Path) -> (&str, String) {
        // It may lie inside the package, as a vendored library does.
        if let Some((name, _)) = self.named_dirs.iter().find(|(_, named)| named == path) {
            return (name, String::new());
        }
        let mounted = self
            .mounts
            .iter()
            .find_map(|(name, folder)| Some((*name, path.strip_prefix(folder).ok()?)));
        let (mount, rest) = mounted.unwrap_or(("", path));
        (mount, rest.to_string_lossy().into_owned())
    }

    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        if Path::new(name).is_absolute() {
            return Some(name.into());
        }
        let (mount, rest) = if name.starts_with('<') {
            name.split_once('/').unwrap_or((name, ""))
        } else {
            ("", name)
        };
        if let Some((_, folder)) = self.named_dirs.iter().find(|(known, _)| known == mount) {
            return Some(folder.join(rest));
        }
        self.mounts
            .iter()
            .find(|(known, _)| *known == mount)
            .map(|(_, folder)| folder.join(rest))
    }

    /// `None` for a folder that is not on disk, such as one of includes in memory.
    pub fn way_back(&self, folder: &str) -> Option<WayBack> {
        let path = self.path_of(folder)?;
        let Ok(reached) = fs::canonicalize(path.join("..")) else {
            return Some(WayBack::Nowhere);
        };
        if fs::canonicalize(path.parent()?).is_ok_and(|parent| parent == reached) {
            Some(WayBack::ToParent)
        } else {
            Some(WayBack::Elsewhere)
        }
    }

    /// The file at `path`, or `None` if there is none. An error is only the cause.
    pub fn read(&mut self, name: &str, path: &Path) -> Result<Option<File>, String> {
        let (stamp, file) = Stamp::read(path);
        self.probed.entry(path.into()).or_insert(stamp);
        let Some(RawFile { bytes, real_path }) = file.map_err(|error| error.to_string())? else {
            return Ok(None);
        };
        let text = text::decode(&bytes)?;
        let first_name = self.first_names.entry(FileId::of(real_path, &text));
        Ok(Some(File {
            name: name.into(),
            first_name: first_name.or_insert_with(|| name.into()).clone(),
            text: text.into(),
            path: Some(path.into()),
        }))
    }
}

/// The deepest folder that holds both, or `first` if there is none.
fn shared_folder<'a>(first: &'a Path, second: &'a Path) -> &'a Path {
    let shared = first.ancestors().find(|above| second.starts_with(above));
    shared.unwrap_or(first)
}
