//! clbake's folder in `OUT_DIR`, which Cargo never cleans.

use crate::error::Error;
use clbake_data::wire::Wire;
use clbake_entry::publish;
use clbake_syntax::out_dir::{FOLDER, MISSED, RECORD, encode_with_checksum, read_checked};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// Cargo watches the folder, so that damage to it, or a note from the macro, reruns the script.
/// What the script itself writes must therefore look older than the run.
const BACKDATING: Duration = Duration::from_secs(24 * 60 * 60);

pub struct OutDir {
    pub folder: PathBuf,
    in_use: Mutex<BTreeSet<String>>,
}

impl OutDir {
    pub fn open(out_dir: &Path) -> Result<Self, Error> {
        let folder = out_dir.join(FOLDER);
        fs::create_dir_all(&folder).map_err(Error::on_file("write", &folder))?;
        Ok(Self {
            folder,
            in_use: Mutex::default(),
        })
    }

    /// Returns whether the file was not in use before.
    pub fn keep(&self, name: &str) -> bool {
        self.in_use
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.into())
    }

    pub fn is_kept(&self, name: &str) -> bool {
        self.in_use
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .contains(name)
    }

    pub fn peek<T: Wire>(&self, name: &str) -> Option<T> {
        read_checked(&self.folder.join(name))
    }

    pub fn get<T: Wire>(&self, name: &str) -> Option<T> {
        let value = self.peek(name)?;
        self.keep(name);
        Some(value)
    }

    pub fn put(&self, name: &str, value: &impl Wire) -> Result<(), Error> {
        self.put_bytes(name, &encode_with_checksum(value))
    }

    pub fn put_bytes(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.folder.join(name);
        self.keep(name);
        publish(&path, bytes).map_err(Error::on_file("write", &path))
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.folder.join(name));
    }

    /// Dates the files in use, and removes all others.
    pub fn tidy(&self) {
        let in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let date = SystemTime::now() - BACKDATING;
        for item in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = item.file_name().to_string_lossy().into_owned();
            let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
            // A note for a declaration that is still not seen stays, or the macro would leave it again.
            let is_open_note = extension == MISSED && !in_use.contains(&format!("{stem}.{RECORD}"));
            if is_open_note || in_use.contains(&name) {
                set_date(&item.path(), date);
            } else {
                remove_any(&item.path());
            }
        }
        set_date(&self.folder, date);
    }
}

fn remove_any(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Makes something that this run wrote look older than the run.
pub fn set_old_date(path: &Path) {
    set_date(path, SystemTime::now() - BACKDATING);
}

pub fn set_date(path: &Path, date: SystemTime) {
    let mut options = fs::File::options();
    options.read(true);
    // FILE_WRITE_ATTRIBUTES, and FILE_FLAG_BACKUP_SEMANTICS to open a folder.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, 0x100),
        0x0200_0000,
    );
    let _ = options.open(path).and_then(|file| file.set_modified(date));
}
