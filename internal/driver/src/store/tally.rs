//! Lets a store into a large cache see that there is room, without listing the folder.
//!
//! The tally is a file of 64-bit numbers: the time of the last listing, the bytes that were found
//! then, and the size of each entry stored since. Without a sound one, the folder is listed.

use super::Store;
use clbake_entry::publish_with;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const EXTENSION: &str = "clbake-tally";

/// Then a listing finds leftovers, and entries that were copied in or that a race left uncounted.
const TRUSTED_FOR: Duration = Duration::from_secs(10 * 60);
/// Each store reads the whole tally, so a long one is started anew.
const MAX_BYTES: u64 = 32 << 10;

fn now() -> u64 {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
    since_epoch.unwrap_or_default().as_secs()
}

impl Store {
    fn tally_path(&self) -> PathBuf {
        // In the place of a key, so that its temporary files are known for clbake's own too.
        self.dir.join(format!("{:064}.size.{EXTENSION}", 0))
    }

    /// Counts a new entry, and returns the most that the cache holds now, if that is known.
    pub(super) fn add_to_tally(&self, bytes: u64) -> Option<u64> {
        let mut options = self.file_options();
        let mut file = options
            .read(true)
            .append(true)
            .open(self.tally_path())
            .ok()?;
        let mut content = Vec::new();
        (&file).take(MAX_BYTES).read_to_end(&mut content).ok()?;
        let ([listed_at, sizes @ ..], []) = content.as_chunks() else {
            return None;
        };
        let age = now().checked_sub(u64::from_le_bytes(*listed_at))?;
        if age > TRUSTED_FOR.as_secs() || content.len() as u64 == MAX_BYTES {
            return None;
        }
        file.write_all(&bytes.to_le_bytes()).ok()?;
        let mut sizes = sizes.iter().map(|size| u64::from_le_bytes(*size));
        sizes.try_fold(bytes, u64::checked_add)
    }

    pub(super) fn start_tally(&self, bytes: u64) {
        let content = [now().to_le_bytes(), bytes.to_le_bytes()].concat();
        if publish_with(&self.tally_path(), &content, self.file_options()).is_err() {
            self.remove_tally();
        }
    }

    pub(super) fn remove_tally(&self) {
        let _ = fs::remove_file(self.tally_path());
    }
}
