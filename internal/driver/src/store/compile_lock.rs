//! Lets racers on one key compile once. Correctness never depends on it.

use super::Store;
use clbake_entry::{Key, Miss};
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub const LOCK: &str = "clbake-lock";

/// How long after it began a holder is still waited for.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

/// Proof that the cache can be written, and the lock on a key if it was to be had.
pub struct CompileLock {
    held: Option<(File, PathBuf)>,
}

impl Store {
    /// Waits for a racer that is compiling `key`. Look into the cache again afterwards.
    pub fn claim(&self, key: Key) -> Result<CompileLock, Miss> {
        let path = self.path(key, "compile", LOCK);
        let Ok(mut file) = self
            .file_options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .inspect_err(|error| log::debug!("no lock at {}: {error}", path.display()))
        else {
            return self.check_writable(key);
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                wait_for_holder(&file);
                Ok(CompileLock { held: None })
            }
            // Also where the file system has no locks. The write dates the claim, and finds a full disk.
            _ => {
                let written = file
                    .write_all(&[0; 4096])
                    .map_err(|error| Miss::io(&path, &error));
                let claim = CompileLock {
                    held: Some((file, path)),
                };
                written.map(|()| claim)
            }
        }
    }

    /// For when only the lock's own name is unusable.
    fn check_writable(&self, key: Key) -> Result<CompileLock, Miss> {
        let path = self.path(key, "probe", LOCK);
        clbake_entry::publish_with(&path, &[0; 4096], self.file_options())
            .map_err(|error| Miss::io(&self.dir, &error))?;
        let _ = fs::remove_file(path);
        Ok(CompileLock { held: None })
    }
}

fn wait_for_holder(file: &File) {
    let arrived = Instant::now();
    let held_for = || {
        file.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()?
            .elapsed()
            .ok()
    };
    loop {
        // Before the first look, so that a holder who has just come has dated its claim.
        std::thread::sleep(POLL);
        let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        if !is_held || arrived.elapsed().max(held_for().unwrap_or_default()) > PATIENCE {
            return;
        }
    }
}

impl Drop for CompileLock {
    fn drop(&mut self) {
        if let Some((_, path)) = &self.held {
            let _ = fs::remove_file(path);
        }
    }
}
