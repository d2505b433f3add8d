//! Folders whose least recently used files go first.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Debug)]
pub struct StoredFile {
    pub path: PathBuf,
    pub size: u64,
    pub last_used: SystemTime,
}

/// The files of `folder` whose names are wanted, the most recently used first.
pub fn list(folder: &Path, is_wanted: fn(&str) -> bool) -> Vec<StoredFile> {
    let mut files = Vec::new();
    for item in fs::read_dir(folder).into_iter().flatten().flatten() {
        if item.file_name().to_str().is_some_and(is_wanted)
            && let Ok(metadata) = item.metadata()
            && !metadata.is_dir()
            && let Ok(last_used) = metadata.modified()
        {
            files.push(StoredFile {
                path: item.path(),
                size: metadata.len(),
                last_used,
            });
        }
    }
    files.sort_by(|a, b| (b.last_used, &b.path).cmp(&(a.last_used, &a.path)));
    files
}

/// Takes out those that come after the first `limit` bytes.
pub fn split_off_beyond(files: &mut Vec<StoredFile>, limit: u64) -> Vec<StoredFile> {
    let mut bytes = 0;
    let first_beyond = files.iter().position(|file| {
        bytes += file.size;
        bytes > limit
    });
    files.split_off(first_beyond.unwrap_or(files.len()))
}

/// Returns what went.
pub fn remove(mut files: Vec<StoredFile>) -> Vec<StoredFile> {
    files.retain(|file| fs::remove_file(&file.path).is_ok());
    files
}
