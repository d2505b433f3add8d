//! All the files that a program can reach, under any of its declared defines.

use crate::includes::disk::{Disk, Input, Inputs, ProbedPaths};
use crate::includes::header_name::HeaderName;
use crate::includes::names;
use crate::includes::splice;
use crate::tokens::text;
use crate::{Defines, Diagnostic, Digest, Hasher, Place, Spliced, wire_struct};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug)]
pub struct File {
    pub name: String,
    /// The name under which this file was first met. Links can give one file several.
    pub first_name: String,
    pub text: Cow<'static, str>,
    /// Where it was read from. For messages only; never digested.
    pub path: Option<PathBuf>,
}

wire_struct!(File {
    name,
    first_name,
    text,
    path
});

impl File {
    pub fn digest(&self) -> Digest {
        Hasher::new("clbake file")
            .bytes(self.text.as_bytes())
            .finish()
    }

    /// The name that lets a user open the file.
    pub fn shown_name(&self) -> String {
        match &self.path {
            Some(path) if self.name.starts_with('<') => path.display().to_string(),
            _ => self.name.clone(),
        }
    }

    pub fn place(&self, line: usize, column: usize) -> Place {
        let text = self
            .text
            .lines()
            .nth(line.saturating_sub(1))
            .unwrap_or_default()
            .into();
        Place {
            file: self.shown_name(),
            line,
            column,
            text,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub files: BTreeMap<String, Arc<File>>,
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
    pub ignored: Vec<String>,
}

wire_struct!(Tree {
    files,
    sources,
    include_dirs,
    ignored
});

#[derive(Debug)]
pub enum GatherError {
    /// A mistake in, or under, the source with this index.
    Source(usize, Diagnostic),
    IncludeDir(usize, Diagnostic),
}

impl GatherError {
    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Source(_, diagnostic) | Self::IncludeDir(_, diagnostic)) = self;
        diagnostic
    }
}

pub struct Gathered {
    pub tree: Result<Tree, Vec<GatherError>>,
    pub probed: ProbedPaths,
}

impl Tree {
    /// Adds `inputs` and whatever they could include under any mix of `defines`, or none of them.
    pub fn gather(self, inputs: &Inputs, defines: &[Defines]) -> Gathered {
        let mut finder = Finder {
            tree: self,
            disk: Some(Disk::new(inputs)),
        };
        let mut errors = finder.add(inputs);
        if errors.is_empty() {
            errors.extend(splice::explore(&mut finder, defines).err());
        }
        let probed = finder
            .disk
            .into_iter()
            .flat_map(|disk| disk.probed.into_values())
            .collect();
        Gathered {
            tree: if errors.is_empty() {
                Ok(finder.tree)
            } else {
                Err(errors)
            },
            probed,
        }
    }

    /// Adds a source that can include only what the tree already holds.
    pub fn append(self, name: &str, text: &str) -> Result<Self, Diagnostic> {
        let mut finder = Finder {
            tree: self,
            disk: None,
        };
        finder.add_text(name, text).map_err(Diagnostic::error)?;
        finder.tree.sources.push(name.into());
        Ok(finder.tree)
    }

    /// The one string that a driver gets.
    pub fn splice(&self, defines: &Defines) -> Result<Spliced, Diagnostic> {
        splice::splice(
            &mut Finder {
                tree: self.clone(),
                disk: None,
            },
            defines,
        )
    }

    pub fn digest(&self) -> Digest {
        let arrangement = Hasher::new("clbake tree")
            .value(&self.sources)
            .value(&self.include_dirs)
            .value(&self.ignored);
        let add = |hasher: Hasher, file: &Arc<File>| {
            hasher
                .value(&file.name)
                .value(&file.first_name)
                .value(&file.digest())
        };
        self.files.values().fold(arrangement, add).finish()
    }
}

/// Covers everything that a driver is given.
pub fn program_digest(tree: Digest, defines: &Defines, options: &Vec<String>) -> Digest {
    Hasher::new("clbake program")
        .value(&tree)
        .value(defines)
        .value(options)
        .finish()
}

/// Resolves includes among a tree's files, adding them from disk while it is being gathered.
pub(crate) struct Finder {
    pub tree: Tree,
    disk: Option<Disk>,
}

impl Finder {
    fn add(&mut self, inputs: &Inputs) -> Vec<GatherError> {
        let mut errors = Vec::new();
        self.tree.sources.clear();
        self.tree
            .ignored
            .extend(inputs.ignored.iter().map(|name| names::join("", name)));
        if !inputs.headers.is_empty() {
            self.tree.include_dirs.insert(0, String::new());
        }
        for (name, text) in &inputs.headers {
            let added = self.add_text(&names::join("", name), text);
            errors.extend(
                added
                    .err()
                    .map(|cause| GatherError::Source(0, Diagnostic::error(cause))),
            );
        }
        for (index, source) in inputs.sources.iter().enumerate() {
            match self.add_source(source) {
                Ok(name) => self.tree.sources.push(name),
                Err(cause) => errors.push(GatherError::Source(index, Diagnostic::error(cause))),
            }
        }
        for (index, folder) in inputs.include_dirs.iter().enumerate() {
            let (name, path) = self.locate(folder);
            if !path.is_dir() {
                let message = format!("the include folder `{}` does not exist", path.display());
                errors.push(GatherError::IncludeDir(index, Diagnostic::error(message)));
            }
            self.tree.include_dirs.push(name);
        }
        errors
    }

    fn locate(&self, path: &std::path::Path) -> (String, PathBuf) {
        let name = self
            .disk
            .as_ref()
            .map(|disk| disk.name_of(path))
            .unwrap_or_default();
        let root = self.disk.as_ref().and_then(|disk| disk.path_of(""));
        (name, root.unwrap_or_default().join(path))
    }

    fn add_source(&mut self, source: &Input) -> Result<String, String> {
        match source {
            Input::Named(name) => Ok(name.clone()),
            Input::Text(name, text) => self.add_text(name, text).map(|()| name.clone()),
            Input::Path(path) => {
                let (name, path) = self.locate(path);
                let problem = if path.is_dir() {
                    "is a folder"
                } else {
                    "does not exist"
                };
                let found = self.load(&name, Some(path.clone()))?;
                found
                    .map(|_| name)
                    .ok_or_else(|| format!("the source file `{}` {problem}", path.display()))
            }
        }
    }

    fn add_text(&mut self, name: &str, text: &str) -> Result<(), String> {
        let text = text::decode(text.as_bytes())
            .map_err(|cause| format!("cannot use `{name}`: {cause}"))?;
        let file = File {
            name: name.into(),
            first_name: name.into(),
            text: text.into(),
            path: None,
        };
        self.tree.files.insert(name.into(), Arc::new(file));
        Ok(())
    }

    fn load(&mut self, name: &str, path: Option<PathBuf>) -> Result<Option<Arc<File>>, String> {
        if let (false, Some(disk), Some(path)) =
            (self.tree.files.contains_key(name), &mut self.disk, path)
            && let Some(file) = disk.read(name, &path)?
        {
            self.tree.files.insert(name.into(), Arc::new(file));
        }
        Ok(self.tree.files.get(name).cloned())
    }

    pub fn ignores(&self, header: &HeaderName) -> bool {
        let name = names::join("", &header.path);
        self.tree.ignored.iter().any(|ignored| {
            name.strip_suffix(ignored)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        })
    }

    /// Searches as C compilers do, and for `<name>` in the including file's folder last.
    /// `next` is for `#include_next`, which starts after the folder that holds `from`.
    pub fn find(
        &mut self,
        from: &File,
        header: &HeaderName,
        next: bool,
    ) -> Result<Option<Arc<File>>, String> {
        let path_of = |folder: &str| self.disk.as_ref()?.path_of(folder);
        let own_name = names::folder_of(&from.name);
        let own_path = from
            .path
            .as_ref()
            .and_then(|path| path.parent())
            .map(PathBuf::from)
            .or_else(|| path_of(own_name));
        let mut folders: Vec<(String, Option<PathBuf>)> = self
            .tree
            .include_dirs
            .iter()
            .map(|folder| (folder.clone(), path_of(folder)))
            .collect();
        if next {
            let own = folders
                .iter()
                .position(|(folder, _)| names::join(folder, &header.path) == from.name);
            folders.drain(..own.map_or(0, |index| index + 1));
        } else {
            folders.insert(
                if header.angled { folders.len() } else { 0 },
                (own_name.into(), own_path),
            );
        }
        let relative = header.path.replace('\\', "/");
        for (folder, path) in folders {
            let path = if std::path::Path::new(&relative).is_absolute() {
                Some(PathBuf::new())
            } else {
                path
            };
            if let Some(file) = self.load(
                &names::join(&folder, &relative),
                path.map(|path| path.join(&relative)),
            )? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}
