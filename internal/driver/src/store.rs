//! The disk cache: a flat folder with one file for each entry.

mod compile_lock;
mod crash_guard;
mod prune;
mod recency;
mod records;
mod tally;
mod trust;

pub use compile_lock::CompileLock;
pub use crash_guard::{CrashGuard, Risk};
pub use recency::StoredFile;

use crate::settings::{CacheMode, CacheSettings};
use clbake_entry::{EXTENSION, Entry, Key, Miss, open_regular, publish_with};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    dir: PathBuf,
    pub mode: CacheMode,
    limit: u64,
    shared: bool,
}

impl Store {
    /// Creates the folder if the mode allows.
    pub fn open(settings: &CacheSettings) -> Result<Self, Miss> {
        let mode = settings.mode.unwrap_or_default();
        if mode == CacheMode::Off {
            return Err(Miss::CacheOff);
        }
        let dir = settings.dir_or_default().ok_or(Miss::NoCacheFolder)?;
        let dir = std::path::absolute(&dir).map_err(|error| Miss::io(&dir, &error))?;
        let store = Self {
            dir,
            mode,
            limit: settings.limit_or_default(),
            shared: settings.shared.unwrap_or(false),
        };
        let metadata = fs::metadata(&store.dir).or_else(|error| match error.kind() {
            ErrorKind::NotFound if store.is_writable() => {
                store.create_dir().and_then(|()| fs::metadata(&store.dir))
            }
            _ => Err(error),
        });
        match metadata {
            Ok(metadata) if !metadata.is_dir() => {
                Err(Miss::unusable(store.dir, "it is not a folder"))
            }
            Ok(metadata) => store
                .check_trust(&store.dir, &metadata)
                .map(|()| store.clone()),
            Err(error) if error.kind() == ErrorKind::NotFound && !store.is_writable() => Ok(store),
            Err(error) => Err(Miss::io(&store.dir, &error)),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_writable(&self) -> bool {
        self.mode != CacheMode::ReadOnly
    }

    fn path(&self, key: Key, tag: &str, extension: &str) -> PathBuf {
        self.dir.join(format!("{key}.{tag}.{extension}"))
    }

    fn open_trusted(&self, path: &Path) -> Result<fs::File, Miss> {
        let file = open_regular(path)?;
        let metadata = file.metadata().map_err(|error| Miss::io(path, &error))?;
        self.check_trust(path, &metadata)?;
        Ok(file)
    }

    pub fn read(&self, key: Key, tag: &str) -> Result<Entry, Miss> {
        let path = self.path(key, tag, EXTENSION);
        let mut file = self.open_trusted(&path)?;
        let entry = Entry::read(&mut file, &path)?;
        if entry.key != key {
            return Err(Miss::Damaged("it belongs to another key"));
        }
        if self.is_writable() {
            mark_used(&file, &path);
        }
        Ok(entry)
    }

    pub fn write(&self, entry: &Entry, tag: &str) -> Result<(), Miss> {
        self.write_file(self.path(entry.key, tag, EXTENSION), entry.bytes())
    }

    fn write_file(&self, path: PathBuf, bytes: &[u8]) -> Result<(), Miss> {
        let size = bytes.len() as u64;
        if !self.is_writable() {
            return Err(Miss::unusable(path, "the cache is read-only"));
        }
        if size > self.limit {
            return Err(Miss::unusable(
                path,
                "the entry is larger than the cache's limit",
            ));
        }
        let written = self
            .create_dir()
            .and_then(|()| publish_with(&path, bytes, self.file_options()));
        let total = written.as_ref().ok().and_then(|()| self.add_to_tally(size));
        // Also after a failure: on a full disk this can make room for the next run.
        if total.is_none_or(|total| total > self.limit) {
            self.make_room();
        }
        written.map_err(|error| Miss::io(&path, &error))
    }

    pub fn remove(&self, key: Key, tag: &str) {
        if self.is_writable() {
            let _ = fs::remove_file(self.path(key, tag, EXTENSION));
        }
    }
}

#[cfg(unix)]
fn mark_used(file: &fs::File, _: &Path) {
    let _ = file.set_modified(SystemTime::now());
}

/// Windows changes a file's time only through a handle that may write.
#[cfg(not(unix))]
fn mark_used(_: &fs::File, path: &Path) {
    let _ = fs::File::options()
        .write(true)
        .open(path)
        .and_then(|file| file.set_modified(SystemTime::now()));
}
