//! Remembers binaries that were whole, and that the driver still refused or died on.
//!
//! While a driver loads a binary, a locked record says so. A record that says so and is not locked
//! was left by a process that died. A crash signal convicts the binary at once. Any other death may
//! have been a Ctrl-C, and convicts only when it keeps happening.

use super::Store;
use super::crash_watch::CrashWatch;
use crate::{Entry, Key, Miss};
use clbake_source::wire::Wire;
use clbake_source::wire_struct;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

pub const TRIAL: &str = "clbake-trial";
/// How long a conviction stands.
pub const MEMORY: Duration = Duration::from_secs(7 * 24 * 60 * 60);

const UNEXPLAINED_DEATHS_TO_CONVICT: u8 = 3;
/// One bad binary may be bad luck. After two, storing a third would only cost time.
const CONVICTIONS_TO_GIVE_UP: u8 = 2;

const NO_BINARY: u64 = 0;

const IDLE: u8 = 0;
const LOADING: u8 = 1;
pub const CRASHED: u8 = 2;

#[derive(Default)]
struct History {
    /// Comes first, so that a signal handler can set it.
    state: u8,
    unexplained_deaths: u8,
    convictions: u8,
    on_trial: u64,
    convicted: u64,
}
wire_struct!(History {
    state,
    unexplained_deaths,
    convictions,
    on_trial,
    convicted
});

impl History {
    fn convict(&mut self, binary: u64) {
        *self = Self {
            convictions: self.convictions.saturating_add(1),
            convicted: binary,
            ..Self::default()
        };
    }
}

pub struct CrashGuard {
    record: History,
    /// Held unless another process has the record, or none can be written.
    file: Option<(File, PathBuf)>,
}

impl Store {
    /// The record for `key` on one route, with any death since it was last read accounted for.
    pub fn trial(&self, key: Key, route: &str) -> CrashGuard {
        let path = self.path(key, route, TRIAL);
        let writable = self
            .is_writable()
            .then(|| {
                self.file_options()
                    .read(true)
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .open(&path)
                    .ok()
            })
            .flatten();
        let lock = writable.as_ref().map(File::try_lock);
        let Some(mut file) = writable.or_else(|| self.file_options().read(true).open(&path).ok())
        else {
            return CrashGuard {
                record: History::default(),
                file: None,
            };
        };
        let mut bytes = [0; 32];
        let read = file
            .read(&mut bytes)
            .ok()
            .and_then(|length| History::from_bytes(&bytes[..length]));
        let is_expired = || {
            file.metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MEMORY))
        };
        let mut record = read.filter(|_| !is_expired()).unwrap_or_default();
        // Without a lock, a record that says `LOADING` may be that of a live process.
        let died =
            record.state == CRASHED || record.state == LOADING && matches!(lock, Some(Ok(())));
        if died {
            record.unexplained_deaths = record.unexplained_deaths.saturating_add(1);
            if record.state == CRASHED || record.unexplained_deaths >= UNEXPLAINED_DEATHS_TO_CONVICT
            {
                record.convict(record.on_trial);
            }
        }
        record.state = IDLE;
        let is_ours = matches!(lock, Some(Ok(()) | Err(TryLockError::Error(_))));
        let mut trial = CrashGuard {
            record,
            file: is_ours.then_some((file, path)),
        };
        if died {
            trial.write();
        }
        trial
    }
}

impl CrashGuard {
    fn write(&mut self) {
        if let Some((file, _)) = &mut self.file {
            let _ = file
                .rewind()
                .and_then(|()| file.write_all(&self.record.to_bytes()));
        }
    }

    pub fn check_hope(&self) -> Result<(), Miss> {
        if self.record.convictions < CONVICTIONS_TO_GIVE_UP {
            Ok(())
        } else {
            Err(Miss::CannotReload)
        }
    }

    pub fn is_convicted(&self, entry: &Entry) -> bool {
        self.record.convictions > 0 && self.record.convicted == entry.payload_checksum
    }

    pub fn count_failure(mut self) {
        self.record.convict(NO_BINARY);
        self.write();
    }

    pub fn give_up(mut self) {
        self.record.convictions = CONVICTIONS_TO_GIVE_UP;
        self.write();
    }

    /// Runs `load`, which hands `entry` to a driver, unless the record speaks against it.
    pub fn run<T>(
        mut self,
        entry: &Entry,
        load: impl FnOnce() -> Result<T, Miss>,
    ) -> Result<T, Miss> {
        self.check_hope()?;
        if self.is_convicted(entry) {
            return Err(Miss::Condemned);
        }
        (self.record.state, self.record.on_trial) = (LOADING, entry.payload_checksum);
        self.write();
        let watch = self.file.as_ref().map(|(file, _)| CrashWatch::start(file));
        let loaded = load();
        drop(watch);
        match &loaded {
            Ok(_) => self.record = History::default(),
            // A refusal may pass, as when memory was short, so the same binary gets another try.
            Err(_) => self.record.convict(NO_BINARY),
        }
        // Also before removing it: another process may have the file open already.
        self.write();
        loaded
    }
}

impl Drop for CrashGuard {
    fn drop(&mut self) {
        if let (Some((_, path)), 0, 0) = (
            &self.file,
            self.record.convictions,
            self.record.unexplained_deaths,
        ) {
            let _ = fs::remove_file(path);
        }
    }
}
