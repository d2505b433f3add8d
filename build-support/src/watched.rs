//! The paths whose change must run the build script again.
//!
//! Cargo reruns a script if anything at or below a watched path is younger than the last run, and
//! on every build if that path is missing or the build itself changes it.

use crate::cargo::{self, ScriptPackage};
use crate::out_dir::set_old_date;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A dangling link to each path that may yet appear. Cargo passes over a link for as long as it
/// dangles, and then finds it younger than the start of the run that made it.
///
/// The folder is beside `OUT_DIR`, and made only under Cargo: other builders copy `OUT_DIR`, and
/// refuse such links.
const LINKS_FOLDER: &str = "clbake-awaited";

pub struct Watched {
    root: PathBuf,
    out_dir: PathBuf,
    present: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
}

impl Watched {
    pub fn new(package: &ScriptPackage) -> Self {
        Self {
            root: real_path(&package.root),
            out_dir: real_path(&package.out_dir),
            present: BTreeSet::new(),
            absent: BTreeSet::new(),
        }
    }

    /// Watches a path that exists, and passes over one that does not.
    pub fn add(&mut self, path: &Path) {
        if self.present.contains(path) || !self.is_steady(path) {
            return;
        }
        if cargo::is_sayable(path) {
            self.present.insert(path.into());
        } else if let Some(above) = path.parent() {
            self.add(above);
        }
    }

    pub fn add_all<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            self.add(path);
        }
    }

    /// Watches a path that exists, and waits for one that does not.
    pub fn add_or_await(&mut self, path: &Path) {
        if self.absent.contains(path) || self.present.contains(path) {
            return;
        }
        if path.exists() {
            self.add(path);
            self.add_links_on_the_way(path);
        } else {
            self.absent.insert(path.into());
        }
    }

    /// A file that `mv` or `tar` puts in place can have any date, but its folder gets a new one.
    pub fn add_source(&mut self, path: &Path) {
        if self.absent.contains(path) || self.present.contains(path) {
            return;
        }
        self.add_or_await(path);
        if path.is_file()
            && let Some(folder) = real_path(path).parent()
        {
            self.add_nearby_folder(folder);
        }
    }

    /// Cargo sees the date of a link itself only as it walks the folder that holds it.
    fn add_links_on_the_way(&mut self, path: &Path) {
        for step in path.ancestors() {
            if step.is_symlink()
                && let Some(folder) = step.parent()
                && real_path(folder).starts_with(&self.root)
            {
                self.add(folder);
            }
        }
    }

    /// Whether the path exists, and no build writes at or below it.
    fn is_steady(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else {
            return false;
        };
        if real.starts_with(&self.out_dir) || self.out_dir.starts_with(&real) {
            return false;
        }
        // With `build.build-dir`, nothing tells a script where the target folder is. A package or
        // a workspace is where it would be, beside the lock file and the repository's own files.
        let is_above_package = self.root.starts_with(&real) && cargo::is_sayable(&self.root);
        !is_above_package && !holds_target_folder(&real)
    }

    /// `own_folder` is in `OUT_DIR`, and dated so that only a change by someone else counts.
    pub fn announce(mut self, own_folder: &Path, is_under_cargo: bool) {
        let out_dir = own_folder.parent().unwrap_or(own_folder);
        let links = out_dir.with_file_name(LINKS_FOLDER);
        if is_under_cargo && cargo::is_sayable(&links) && self.link_absent(&links, out_dir).is_ok()
        {
            cargo::watch_path(&links);
        } else {
            self.add_folders_above_absent();
        }
        if cargo::is_sayable(own_folder) {
            cargo::watch_path(own_folder);
        }
        for path in &self.present {
            cargo::watch_path(path);
        }
    }

    fn link_absent(&self, links: &Path, out_dir: &Path) -> io::Result<()> {
        let _ = fs::remove_dir_all(links);
        fs::create_dir(links)?;
        for (number, path) in self.absent.iter().enumerate() {
            if !path.starts_with(out_dir) {
                link(path, &links.join(number.to_string()))?;
            }
        }
        set_old_date(links);
        Ok(())
    }

    /// The next best thing where there are no links.
    fn add_folders_above_absent(&mut self) {
        for path in std::mem::take(&mut self.absent) {
            if let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) {
                self.add_nearby_folder(folder);
            }
        }
    }

    /// For a folder that the user did not name: Cargo must not walk one such as `/usr` at each build.
    fn add_nearby_folder(&mut self, folder: &Path) {
        if folder.iter().count() > 2 {
            self.add(folder);
        }
    }
}

fn holds_target_folder(folder: &Path) -> bool {
    let mut items = folder.read_dir().into_iter().flatten().flatten();
    items.any(|item| item.path().join("CACHEDIR.TAG").exists())
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(not(unix))]
fn link(_target: &Path, _name: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
