//! Resolves includes among a tree's files, adding them from disk while it is being gathered.

use crate::includes::disk::{Disk, ProbedPaths, WayBack};
use crate::includes::file::File;
use crate::includes::header_name::HeaderName;
use crate::includes::names;
use crate::includes::tree::Tree;
use crate::tokens::text;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The name of what `source_on_miss` made.
pub const GENERATED: &str = "<generated source>";

#[derive(Clone)]
pub struct Finder {
    pub tree: Tree,
    disk: Option<Disk>,
    /// By name, the message for each file that exists and cannot be read as text.
    unusable: HashMap<String, String>,
    /// Each include that an include folder on disk answered, with that folder's index.
    pub found_in_dirs: BTreeSet<(usize, String)>,
}

/// A file, and how the search came to it.
#[derive(Clone)]
pub struct FoundFile {
    pub file: Arc<File>,
    /// The index of the include folder, if it was found through one.
    pub include_dir: Option<usize>,
}

/// A folder that is searched.
struct SearchFolder {
    name: String,
    path: Option<PathBuf>,
    include_dir: Option<usize>,
}

impl Finder {
    /// With no disk, it finds only what `tree` holds.
    pub fn new(tree: Tree, disk: Option<Disk>) -> Self {
        let unusable = HashMap::new();
        Self {
            tree,
            disk,
            unusable,
            found_in_dirs: BTreeSet::new(),
        }
    }

    pub fn finish(self) -> (Tree, ProbedPaths) {
        let probed = self.disk.map(|disk| disk.probed).unwrap_or_default();
        (self.tree, probed.into_values().collect())
    }

    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        self.disk.as_ref()?.path_of(name)
    }

    /// The name and the whole path of a source or an include folder.
    pub fn locate(&mut self, path: &Path) -> (String, PathBuf) {
        let (mount, rest) = match &self.disk {
            Some(disk) => disk.split(path),
            None => Default::default(),
        };
        let mount = mount.to_owned();
        let root = self.path_of("").unwrap_or_default();
        (self.resolve(&mount, &rest), root.join(path))
    }

    /// The name of `path` as seen from `folder`, taking each `..` as the file system does.
    ///
    /// Where `a/..` is not the folder above `a`, the tree gets an empty entry named `a/../`, so that
    /// the answer is the same later, with no disk.
    fn resolve(&mut self, folder: &str, path: &str) -> String {
        let mut through_nothing = false;
        let short = self.join(folder, path, &mut || {
            through_nothing = true;
            true
        });
        // A way through a missing folder finds nothing, which needs saying only if the short name would.
        if through_nothing && self.exists(&short) {
            return self.join(folder, path, &mut || false);
        }
        short
    }

    /// `missing_leads_back` says how to take `a/..` where there is no `a`.
    fn join(
        &mut self,
        folder: &str,
        path: &str,
        missing_leads_back: &mut dyn FnMut() -> bool,
    ) -> String {
        names::join_where(folder, path, &mut |left| {
            let entry = format!("{left}/../");
            if self.tree.files.contains_key(&entry) {
                return false;
            }
            let leads_back = match self.disk.as_ref().and_then(|disk| disk.way_back(left)) {
                None | Some(WayBack::ToParent) => true,
                Some(WayBack::Elsewhere) => false,
                Some(WayBack::Nowhere) => self.has_folder_in_memory(left) || missing_leads_back(),
            };
            if !leads_back {
                let file = File::in_memory(&entry, String::new());
                self.tree.files.insert(entry, Arc::new(file));
            }
            leads_back
        })
    }

    fn has_folder_in_memory(&self, name: &str) -> bool {
        let prefix = format!("{name}/");
        let first = self.tree.files.range(prefix.clone()..).next();
        first.is_some_and(|(file, _)| file.starts_with(&prefix))
    }

    fn exists(&self, name: &str) -> bool {
        self.tree.files.contains_key(name) || self.path_of(name).is_some_and(|path| path.is_file())
    }

    pub fn add_text(&mut self, name: &str, text: &str) -> Result<(), String> {
        let text = text::decode(text.as_bytes())
            .map_err(|cause| format!("cannot use `{name}`: {cause}"))?;
        let file = File::in_memory(name, text);
        self.tree.files.insert(name.into(), Arc::new(file));
        Ok(())
    }

    /// The file with this name, which is read from `path` if the tree lacks it.
    ///
    /// A file that cannot be read matters only if it is reached, so its text is an `#error`.
    pub fn load(&mut self, name: &str, path: Option<&Path>) -> Option<Arc<File>> {
        if !self.tree.files.contains_key(name) {
            let path = path?;
            let file = match self.disk.as_mut()?.read(name, path) {
                Ok(file) => file?,
                Err(cause) => {
                    let message = format!("cannot read `{}`: {cause}", path.display());
                    self.unusable.insert(name.into(), message);
                    let problem = names::as_message(&format!("cannot read `{name}`: {cause}"));
                    File::in_memory(name, format!("#error {problem}\n"))
                }
            };
            self.tree.files.insert(name.into(), Arc::new(file));
        }
        self.tree.files.get(name).cloned()
    }

    pub fn why_unusable(&self, file: &File) -> Option<&str> {
        self.unusable.get(&file.name).map(String::as_str)
    }

    pub fn ignores(&self, header: &HeaderName) -> bool {
        let name = names::join("", &header.path);
        self.tree.ignored.iter().any(|ignored| {
            name.strip_suffix(ignored)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        })
    }

    /// Searches as C compilers do, and for `<name>` in the including file's folder last.
    /// `next` is for `#include_next`, which starts after the include folder that holds `from`.
    pub fn find(&mut self, from: &FoundFile, header: &HeaderName, next: bool) -> Option<FoundFile> {
        for folder in self.folders(from, header, next) {
            let (name, path) = self.place_in(&folder, header);
            if let Some(file) = self.load(&name, path.as_deref()) {
                let include_dir = folder.include_dir;
                if let (Some(index), Some(_)) = (include_dir, &self.disk) {
                    self.found_in_dirs.insert((index, header.path.clone()));
                }
                return Some(FoundFile { file, include_dir });
            }
        }
        None
    }

    fn folders(&mut self, from: &FoundFile, header: &HeaderName, next: bool) -> Vec<SearchFolder> {
        let mut folders = Vec::new();
        for (index, name) in self.tree.include_dirs.iter().enumerate() {
            folders.push(SearchFolder {
                name: name.clone(),
                path: self.path_of(name),
                include_dir: Some(index),
            });
        }
        if next && let Some(own) = self.include_dir_of(from, header) {
            folders.drain(..=own);
        } else if header.angled {
            folders.push(self.folder_of(&from.file));
        } else {
            folders.insert(0, self.folder_of(&from.file));
        }
        folders
    }

    /// The name and the path that `header` would have in `folder`.
    fn place_in(
        &mut self,
        folder: &SearchFolder,
        header: &HeaderName,
    ) -> (String, Option<PathBuf>) {
        let relative = header.path.replace('\\', "/");
        let path = if Path::new(&relative).is_absolute() {
            Some(PathBuf::from(&relative))
        } else {
            folder.path.as_ref().map(|path| path.join(&relative))
        };
        (self.resolve(&folder.name, &relative), path)
    }

    fn note_absent(&mut self, from: &FoundFile, header: &HeaderName, next: bool) {
        for folder in self.folders(from, header, next) {
            if let (name, Some(_)) = self.place_in(&folder, header)
                && self.disk.is_some()
                && let Some(absent) = &mut self.tree.absent
                && let Err(index) = absent.binary_search(&name)
            {
                absent.insert(index, name);
            }
        }
    }

    /// Whether a header that the tree lacks may lie in a folder on disk where nobody looked for it.
    pub fn may_have_missed(
        &mut self,
        declared: &Tree,
        from: &FoundFile,
        header: &HeaderName,
        next: bool,
    ) -> bool {
        let is_generated = from.file.name == GENERATED;
        self.folders(from, header, next).iter().any(|folder| {
            let was_on_disk = match folder.include_dir {
                None => declared.files.contains_key(&from.file.name),
                Some(_) if declared.include_dirs.contains(&folder.name) => true,
                // The one with no name holds a builder's headers.
                Some(_) => is_generated && !folder.name.is_empty(),
            };
            let (name, _) = self.place_in(folder, header);
            was_on_disk
                && !self
                    .tree
                    .absent
                    .iter()
                    .flatten()
                    .any(|known| *known == name)
        })
    }

    /// The answer to `__has_include`. A compiler would not find `<name>` beside the file that asks,
    /// so that counts only in the folder of a source, which programs commonly give to a driver.
    pub fn has(&mut self, from: &FoundFile, header: &HeaderName, next: bool) -> bool {
        let Some(found) = self.find(from, header, next) else {
            self.note_absent(from, header, next);
            return false;
        };
        let folder = names::folder_of(&from.file.name);
        let is_beside =
            header.angled && found.include_dir.is_none() && !Path::new(&header.path).is_absolute();
        if is_beside
            && !self
                .tree
                .sources
                .iter()
                .any(|source| names::folder_of(source) == folder)
        {
            self.tree.mended = true;
            return false;
        }
        true
    }

    /// For a file that was not found through an include folder: the first in which `header` names it.
    fn include_dir_of(&mut self, from: &FoundFile, header: &HeaderName) -> Option<usize> {
        let names_file = |folder: &String| names::join(folder, &header.path) == from.file.name;
        let by_name = self.tree.include_dirs.iter().position(names_file);
        let own = from.include_dir.or(by_name);
        self.tree.mended |= own.is_none() || own != by_name;
        own
    }

    fn folder_of(&self, file: &File) -> SearchFolder {
        let name = names::folder_of(&file.name);
        let path = match file.path.as_deref().and_then(Path::parent) {
            Some(path) => Some(path.into()),
            None => self.path_of(name),
        };
        SearchFolder {
            name: name.into(),
            path,
            include_dir: None,
        }
    }
}
