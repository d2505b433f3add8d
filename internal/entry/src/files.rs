//! Writes a file so that readers see all of it or none, and opens one without blocking.

use crate::miss::Miss;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

pub const TEMPORARY: &str = "clbake-tmp";

/// Does nothing if the file already holds `bytes`, so that its time of change means something.
pub fn publish(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let same_size =
        fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64);
    if same_size && fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    publish_with(path, bytes, OpenOptions::new())
}

/// Hex digits and hyphens that no other call gives, in any process.
pub fn unique_name() -> String {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    // With the time, since machines that share a folder repeat each other's process numbers.
    let time = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    format!("{:x}-{serial:x}-{:x}", std::process::id(), time.as_nanos())
}

pub fn publish_with(path: &Path, bytes: &[u8], mut options: OpenOptions) -> io::Result<()> {
    let unique = unique_name();
    let temporary = path.with_extension(format!("{unique}.{TEMPORARY}"));
    let written = options
        .write(true)
        .create_new(true)
        .open(&temporary)
        .and_then(|mut file| file.write_all(bytes));
    let published = written.and_then(|()| {
        // A folder in the way is not clbake's to delete, unless it is empty.
        if fs::symlink_metadata(path).is_ok_and(|old| old.is_dir()) && fs::remove_dir(path).is_err()
        {
            fs::rename(path, path.with_extension(format!("{unique}.moved-aside")))?;
        }
        fs::rename(&temporary, path)
    });
    published.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Opening anything but a regular file could block.
pub fn open_regular(path: &Path) -> Result<File, Miss> {
    let opened = match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Err(Miss::Damaged("it is not a file")),
        Ok(_) => File::open(path),
        Err(error) => Err(error),
    };
    opened.map_err(|error| match error.kind() {
        ErrorKind::NotFound if path.is_symlink() => Miss::Damaged("it is a dangling link"),
        ErrorKind::NotFound => Miss::Absent,
        _ => Miss::io(path, &error),
    })
}
