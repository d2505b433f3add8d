//! Keeps the cache within its size, touching only files that clbake named.

use super::Store;
use super::compile_lock::LOCK;
use super::crash_guard::{EXTENSION as GUARD, MEMORY};
use super::recency::{StoredFile, list, remove, split_off_beyond};
use super::records::EXTENSION as RECORD;
use super::tally::EXTENSION as TALLY;
use clbake_entry::{EXTENSION, TEMPORARY};
use std::time::Duration;

/// No write or compile is believed to last longer.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// Up to this many files, listing the folder costs little more than keeping a tally.
const FEW_FILES: usize = 64;

impl StoredFile {
    fn is_entry(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension == EXTENSION)
    }

    /// Whether it stays for as long as there is room. Any other file is left over from some work.
    fn is_content(&self) -> bool {
        self.is_entry() || self.path.extension() == Some(RECORD.as_ref())
    }

    fn is_abandoned(&self) -> bool {
        let is_guard = self
            .path
            .extension()
            .is_some_and(|extension| extension == GUARD);
        self.last_used
            .elapsed()
            .is_ok_and(|age| age > if is_guard { MEMORY } else { ABANDONED_AFTER })
    }
}

/// `<key>.<tag>.<extension>`, where a temporary file has one more part.
fn is_own(name: &str) -> bool {
    let is_key = |key: &str| key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(name.split('.').collect::<Vec<_>>()[..], [key, _, EXTENSION | RECORD | LOCK | GUARD | TALLY] | [key, _, _, TEMPORARY] if is_key(key))
}

impl Store {
    fn files(&self) -> Vec<StoredFile> {
        list(&self.dir, is_own)
    }

    /// The most recently used first.
    pub fn entries(&self) -> Vec<StoredFile> {
        self.files()
            .into_iter()
            .filter(StoredFile::is_entry)
            .collect()
    }

    /// Removes leftovers, and the least recently used entries beyond `limit` bytes. Returns what went.
    pub fn prune(&self, limit: u64) -> Vec<StoredFile> {
        let (_, doomed) = split_at_limit(self.files(), limit);
        remove(doomed)
    }

    /// Prunes after a store. A large cache that is full gives up a tenth, so that it is listed seldom.
    pub(super) fn make_room(&self) {
        let files = self.files();
        let is_large = files.len() > FEW_FILES;
        let mut limit = self.limit;
        if is_large && content_bytes(&files) > limit {
            // The entry that was just stored stays.
            let newest = files.iter().find(|file| file.is_entry());
            limit = (limit - limit / 10).max(newest.map_or(0, |file| file.size).min(limit));
        }
        let (kept, doomed) = split_at_limit(files, limit);
        remove(doomed);
        if is_large {
            self.start_tally(content_bytes(&kept));
        } else {
            self.remove_tally();
        }
    }

    pub fn clear(&self) -> Vec<StoredFile> {
        remove(self.files())
    }
}

fn content_bytes(files: &[StoredFile]) -> u64 {
    let content = files.iter().filter(|file| file.is_content());
    content.map(|file| file.size).sum()
}

/// Into the entries and records that stay, and the files that go.
fn split_at_limit(files: Vec<StoredFile>, limit: u64) -> (Vec<StoredFile>, Vec<StoredFile>) {
    let (mut kept, mut doomed): (Vec<_>, Vec<_>) =
        files.into_iter().partition(StoredFile::is_content);
    doomed.retain(StoredFile::is_abandoned);
    doomed.extend(split_off_beyond(&mut kept, limit));
    (kept, doomed)
}
