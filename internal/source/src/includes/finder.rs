//! Resolves includes among a tree's files, adding them from disk while it is being gathered.

use crate::includes::disk::{Disk, ProbedPaths};
use crate::includes::file::File;
use crate::includes::header_name::HeaderName;
use crate::includes::names;
use crate::includes::tree::Tree;
use crate::tokens::text;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Finder {
    pub tree: Tree,
    disk: Option<Disk>,
}

/// A folder that is searched: its name, and where it is on disk, if anywhere.
type Folder = (String, Option<PathBuf>);

impl Finder {
    /// With no disk, it finds only what `tree` holds.
    pub fn new(tree: Tree, disk: Option<Disk>) -> Self {
        Self { tree, disk }
    }

    pub fn finish(self) -> (Tree, ProbedPaths) {
        let probed = self.disk.map(|disk| disk.probed).unwrap_or_default();
        (self.tree, probed.into_values().collect())
    }

    fn path_of(&self, name: &str) -> Option<PathBuf> {
        self.disk.as_ref()?.path_of(name)
    }

    /// The name and the whole path of a source or an include folder.
    pub fn locate(&self, path: &Path) -> (String, PathBuf) {
        let name = match &self.disk {
            Some(disk) => disk.name_of(path),
            None => String::new(),
        };
        let root = self.path_of("").unwrap_or_default();
        (name, root.join(path))
    }

    pub fn add_text(&mut self, name: &str, text: &str) -> Result<(), String> {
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

    /// The file with this name, which is read from `path` if the tree lacks it.
    pub fn load(&mut self, name: &str, path: Option<&Path>) -> Result<Option<Arc<File>>, String> {
        if !self.tree.files.contains_key(name)
            && let (Some(disk), Some(path)) = (&mut self.disk, path)
            && let Some(file) = disk.read(name, path)?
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
        let mut folders: Vec<Folder> = Vec::new();
        for name in &self.tree.include_dirs {
            folders.push((name.clone(), self.path_of(name)));
        }
        if next {
            let holds_file = |(folder, _): &Folder| names::join(folder, &header.path) == from.name;
            if let Some(own) = folders.iter().position(holds_file) {
                folders.drain(..=own);
            }
        } else if header.angled {
            folders.push(self.folder_of(from));
        } else {
            folders.insert(0, self.folder_of(from));
        }
        let relative = header.path.replace('\\', "/");
        for (folder, folder_path) in folders {
            let path = if Path::new(&relative).is_absolute() {
                Some(PathBuf::from(&relative))
            } else {
                folder_path.map(|path| path.join(&relative))
            };
            if let Some(file) = self.load(&names::join(&folder, &relative), path.as_deref())? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn folder_of(&self, file: &File) -> Folder {
        let name = names::folder_of(&file.name);
        match file.path.as_deref().and_then(Path::parent) {
            Some(path) => (name.into(), Some(path.into())),
            None => (name.into(), self.path_of(name)),
        }
    }
}
