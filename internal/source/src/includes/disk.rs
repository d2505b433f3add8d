//! Finds a program's files on disk, and names them without saying where the package is.

use crate::includes::names;
use crate::includes::tree::File;
use crate::tokens::text;
use crate::wire_struct;
use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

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
    pub ignored: Vec<String>,
}

/// What a path held at one time, to tell cheaply whether it still does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub path: PathBuf,
    /// Size and time of change, if it was a file.
    pub state: Option<(u64, u64)>,
}
wire_struct!(Stamp { path, state });

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let state = fs::metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|metadata| {
                let since = metadata
                    .modified()
                    .ok()
                    .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                (metadata.len(), since.unwrap_or_default().as_nanos() as u64)
            });
        Self {
            path: path.into(),
            state,
        }
    }

    pub fn is_fresh(&self) -> bool {
        Self::of(&self.path) == *self
    }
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
        let mounts = [("<out_dir>", &inputs.out_dir), ("", &inputs.root)];
        let mut mounts: Vec<(&str, PathBuf)> = mounts
            .into_iter()
            .filter_map(|(name, folder)| Some((name, folder.clone()?)))
            .collect();
        let source_folders = inputs.sources.iter().filter_map(|source| match source {
            Input::Path(path) => path.parent(),
            _ => None,
        });
        let outside = source_folders
            .chain(inputs.include_dirs.iter().map(PathBuf::as_path))
            .filter(|folder| {
                folder.is_absolute() && !mounts.iter().any(|(_, mount)| folder.starts_with(mount))
            });
        if let Some(shared) = outside.reduce(|shared, folder| {
            shared
                .ancestors()
                .find(|above| folder.starts_with(above))
                .unwrap_or(shared)
        }) {
            mounts.push((
                if inputs.root.is_some() {
                    "<abs>"
                } else {
                    "<disk>"
                },
                shared.into(),
            ));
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
        let stamp = self
            .probed
            .entry(path.into())
            .or_insert_with(|| Stamp::of(path));
        let failed = |cause: String| format!("cannot read `{}`: {cause}", path.display());
        match stamp.state {
            Some((size, _)) if size > text::MAX_FILE_BYTES => {
                return Err(failed(text::too_large()));
            }
            Some(_) => {}
            None => {
                return match fs::metadata(path) {
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                        Err(failed(error.to_string()))
                    }
                    _ => Ok(None),
                };
            }
        }
        let (bytes, real_path) = read_bounded(path).map_err(|error| failed(error.to_string()))?;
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

fn read_bounded(path: &Path) -> io::Result<(Vec<u8>, PathBuf)> {
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(text::MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok((bytes, path.canonicalize()?))
}
