//! Runs the `answer` program again and again over one cache.

use crate::{Driver, Run, Said, faulty_driver};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const NOBODY: u32 = 65534;

pub struct Runner {
    pub driver: Driver,
    pub cache: PathBuf,
    executable: PathBuf,
    user: Option<u32>,
    scratch: TempDir,
}

impl Runner {
    pub fn new(executable: impl Into<PathBuf>, driver: Driver) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self {
            driver,
            cache: scratch.path().join("cache"),
            executable: executable.into(),
            user: None,
            scratch,
        }
    }

    /// Root passes every check of permissions, so it hands the runs to `nobody`.
    pub fn as_ordinary_user(mut self) -> Self {
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            // By another process: an open file in this one could reach a child, and make the copy busy.
            Command::new("cp")
                .arg(&self.executable)
                .arg(self.scratch())
                .succeeds();
            self.executable = self.scratch().join(self.executable.file_name().unwrap());
            self.user = Some(NOBODY);
            self.give(self.scratch());
        }
        self
    }

    /// Makes the user of the runs own `path`.
    pub fn give(&self, path: &Path) {
        std::os::unix::fs::chown(path, self.user, self.user).unwrap();
    }

    pub fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        Driver::show(&[self.driver], self.scratch(), &mut command);
        self.user
            .iter()
            .fold(&mut command, |command, user| command.uid(*user).gid(*user));
        command
            .env("CLBAKE_CACHE_DIR", &self.cache)
            .current_dir(self.scratch());
        command
    }

    pub fn with_fault(&self, fault: &str) -> Command {
        let mut command = self.command();
        let is_of_files = ["no-locks", "full-disk", "slow-disk", "kill-at"]
            .iter()
            .any(|prefix| fault.starts_with(prefix));
        command
            .env("OPENCL_DYLIB_PATH", faulty_driver())
            .env("FAULT", fault)
            .env("FAULT_LOG", self.scratch().join("calls"));
        command.envs(is_of_files.then_some(("LD_PRELOAD", faulty_driver())));
        command
    }

    /// How often the faulty driver has reached `stage`.
    pub fn calls(&self, stage: &str) -> usize {
        fs::read_to_string(self.scratch().join("calls"))
            .unwrap_or_default()
            .lines()
            .filter(|line| line.starts_with(stage))
            .count()
    }

    /// A plain run, which must compute the right value by this route.
    #[track_caller]
    pub fn expect(&self, origin: &str) -> Said {
        let said = self.command().succeeds();
        said.has(&format!("{origin} 42"));
        said
    }

    /// The names in the cache, sorted.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = fs::read_dir(&self.cache)
            .into_iter()
            .flatten()
            .map(|item| item.unwrap().path())
            .collect();
        files.sort();
        files
    }

    #[track_caller]
    pub fn only_entry(&self) -> PathBuf {
        let [entry] = &self.files()[..] else {
            panic!("expected one file: {:?}", self.files())
        };
        entry.clone()
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(300),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}
