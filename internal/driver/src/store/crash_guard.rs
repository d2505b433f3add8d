//! Remembers the driver calls that a process did not survive, or that keep failing.
//!
//! During such a call, a locked file says so. A file that says so and is not locked was left by a
//! process that died. Whether the driver killed it or a user did cannot be told without owning the
//! process's signals, so every death counts, and the call is tried again after a pause.

use super::Store;
use clbake_data::wire::Wire;
use clbake_data::wire_struct;
use clbake_entry::{Key, Miss};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

pub const EXTENSION: &str = "clbake-trial";

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// In seconds, by the number of strikes. One is forgiven, as when memory was short.
const PAUSES: [u64; 7] = [0, 0, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY];
const STRIKES_TO_PAUSE: u8 = 2;
/// A first death while storing counts as `STRIKES_TO_PAUSE`, so this is the second in a row.
const STRIKES_TO_STOP_STORING: u8 = STRIKES_TO_PAUSE + 1;
const MAX_STRIKES: u8 = PAUSES.len() as u8 - 1;

/// How long a file that no run looks at is kept.
pub const MEMORY: Duration = Duration::from_secs(30 * DAY);

/// A call that a driver may not survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// Loading the entry with this checksum, which cannot be replaced.
    LoadingFixed(u64),
    /// Loading whatever the cache holds. A first death may be Ctrl-C, and needs no pause.
    LoadingCached,
    /// Asking for a binary, where that compiles every kernel. A first death may be Ctrl-C. A second
    /// in a row is taken for a kernel that kills the compiler, as it would every time.
    Storing,
    /// Loading and launching the candidate of a tuning that has this checksum.
    Trying(u64),
}

impl Risk {
    fn tag(self) -> String {
        match self {
            Self::LoadingFixed(checksum) => format!("loading-{checksum:016x}"),
            Self::LoadingCached => "loading".into(),
            Self::Storing => "storing".into(),
            Self::Trying(checksum) => format!("trying-{checksum:016x}"),
        }
    }
}

#[derive(Default)]
struct History {
    is_inside_driver: bool,
    /// Deaths and failures since the last success. The file's date is that of the latest.
    strikes: u8,
    latest_was_death: bool,
}
wire_struct!(History {
    is_inside_driver,
    strikes,
    latest_was_death
});

pub struct CrashGuard {
    risk: Risk,
    history: History,
    since_latest: Duration,
    /// Whether this is the first look since a process died.
    found_death: bool,
    /// Held unless another process has it, or none can be written.
    file: Option<(File, PathBuf)>,
}

impl Store {
    /// The guard for one risk of `key`, with any death since it was last read accounted for.
    pub fn crash_guard(&self, key: Key, risk: Risk) -> CrashGuard {
        let path = self.path(key, &risk.tag(), EXTENSION);
        let mut guard = CrashGuard::forgetful(risk);
        let mut options = self.file_options();
        options.read(true);
        let mut lock = None;
        let mut opened = None;
        if self.is_writable() {
            opened = options
                .clone()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
                .ok();
            lock = opened.as_ref().map(File::try_lock);
        }
        let Some(mut file) = opened.or_else(|| options.open(&path).ok()) else {
            return guard;
        };
        guard.read(&mut file);
        // Where the file system has no locks, the file may speak of a live process.
        let died = guard.history.is_inside_driver && matches!(lock, Some(Ok(())));
        guard.history.is_inside_driver = false;
        if matches!(lock, Some(Ok(()) | Err(TryLockError::Error(_)))) {
            guard.file = Some((file, path));
        }
        if died {
            guard.count_death();
        }
        guard
    }
}

impl CrashGuard {
    /// For where there is no cache to remember anything in.
    pub fn forgetful(risk: Risk) -> Self {
        Self {
            risk,
            history: History::default(),
            since_latest: Duration::ZERO,
            found_death: false,
            file: None,
        }
    }

    /// Whether a death during [`Self::run`] would be known to the next process.
    pub fn remembers(&self) -> bool {
        self.file.is_some()
    }

    fn read(&mut self, file: &mut File) {
        let mut bytes = [0; 8];
        let length = file.read(&mut bytes).unwrap_or(0);
        self.history = History::from_bytes(&bytes[..length]).unwrap_or_default();
        if self.history.strikes > 0
            && let Ok(date) = file.metadata().and_then(|metadata| metadata.modified())
        {
            self.since_latest = date.elapsed().unwrap_or_default();
        }
    }

    fn write(&mut self) {
        if let Some((file, _)) = &mut self.file {
            let _ = file
                .rewind()
                .and_then(|()| file.write_all(&self.history.to_bytes()));
        }
    }

    fn strike(&mut self, at_least: u8, is_death: bool) {
        let strikes = self.history.strikes.saturating_add(1);
        self.history.strikes = strikes.clamp(at_least, MAX_STRIKES);
        self.history.latest_was_death = is_death;
        self.since_latest = Duration::ZERO;
        self.write();
    }

    fn count_death(&mut self) {
        self.found_death = true;
        let at_least = if self.risk == Risk::LoadingCached {
            1
        } else {
            STRIKES_TO_PAUSE
        };
        self.strike(at_least, true);
    }

    pub fn count_failure(&mut self) {
        self.strike(1, false);
    }

    /// Starts the longest pause, for a failure that is sure to come again.
    pub fn give_up(&mut self) {
        self.strike(MAX_STRIKES, false);
    }

    /// For when another binary of the program has killed a process too: a new one would fare no better.
    pub fn forgive_no_death(&mut self) {
        if self.found_death && self.history.strikes < STRIKES_TO_PAUSE {
            self.strike(STRIKES_TO_PAUSE, true);
        }
    }

    /// Whether the latest failure is more than one that is forgiven.
    pub fn keeps_failing(&self) -> bool {
        self.history.strikes >= STRIKES_TO_PAUSE
    }

    /// Whether only one process has died, which may have been Ctrl-C.
    pub fn has_one_death(&self) -> bool {
        self.history.strikes == STRIKES_TO_PAUSE
    }

    /// Fails during a pause.
    pub fn check(&mut self) -> Result<(), Miss> {
        let History {
            strikes,
            latest_was_death,
            ..
        } = self.history;
        if self.risk == Risk::Storing {
            if strikes < STRIKES_TO_STOP_STORING {
                return Ok(());
            }
            // Dates the file, so that it is not pruned.
            self.write();
            return Err(Miss::DiedStoring);
        }
        let pause = Duration::from_secs(PAUSES[usize::from(strikes.min(MAX_STRIKES))]);
        if !self.found_death && self.since_latest >= pause {
            Ok(())
        } else if latest_was_death {
            Err(Miss::DiedLoading)
        } else {
            Err(Miss::CannotReload)
        }
    }

    /// Makes the call, unless this is a pause.
    pub fn run<T>(&mut self, call: impl FnOnce() -> Result<T, Miss>) -> Result<T, Miss> {
        self.check()?;
        self.history.is_inside_driver = true;
        self.write();
        let result = call();
        self.history.is_inside_driver = false;
        if result.is_err() && self.risk != Risk::Storing {
            self.count_failure();
        } else {
            // Written although the file is about to go: another process may have it open already.
            self.history = History::default();
            self.write();
        }
        result
    }
}

impl Drop for CrashGuard {
    fn drop(&mut self) {
        if let Some((_, path)) = &self.file
            && self.history.strikes == 0
        {
            let _ = fs::remove_file(path);
        }
    }
}
