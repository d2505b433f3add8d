//! Clears a bundle's folder in `OUT_DIR` of what the build script no longer records.
//!
//! Cargo never cleans that folder, so every earlier version of a program would be shipped, and one
//! with a typo would fail every later build.

use crate::out_dir::set_date;
use clbake_source::Recording;
use clbake_syntax::Recordings;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The date that each run leaves on the recordings. Recording one again gives it the present.
const SEEN: Duration = Duration::from_secs(946_684_800);

pub fn remove_leftover_recordings(folder: &Path) {
    let seen = SystemTime::UNIX_EPOCH + SEEN;
    let mut files = Recordings::list(folder).unwrap_or_default();
    files.retain(|path| path.extension() == Some(Recording::EXTENSION.as_ref()));
    let is_leftover = |path: &PathBuf| {
        let date = path.metadata().and_then(|file| file.modified());
        date.is_ok_and(|date| date == seen)
    };
    let (leftovers, recorded): (Vec<PathBuf>, Vec<PathBuf>) =
        files.into_iter().partition(is_leftover);
    // A script that recorded nothing this time may count on what is there.
    if recorded.is_empty() {
        return;
    }
    for path in leftovers {
        let _ = fs::remove_file(path);
    }
    for path in recorded {
        set_date(&path, seen);
    }
}
