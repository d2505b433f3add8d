//! Runs workers and tools, as many at once as there are free processors.

use super::environment::Environment;
use super::error::WorkerError;
use super::messages::WorkerRequest;
use super::process::{self, cannot_run};
use super::slots::Slots;
use crate::error::Error;
use clbake_data::wire::Wire;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// After this many, a compiler is taken to hang, and is given nothing more.
const MAX_TIME_OUTS: usize = 2;

pub struct Pool {
    scratch: PathBuf,
    pub limit: Duration,
    /// Once set, running workers are killed and no others start.
    pub cancelled: Arc<AtomicBool>,
    slots: Slots,
    folders: AtomicUsize,
    timed_out: Mutex<Vec<String>>,
}

impl Pool {
    /// `scratch` is emptied now, and removed when the pool is dropped.
    pub fn new(scratch: PathBuf, limit: Duration) -> Result<Self, Error> {
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch).map_err(Error::on_file("write", &scratch))?;
        let slots = Slots::new().map_err(Error::trying_to("share out the processors"))?;
        Ok(Self {
            scratch,
            limit,
            cancelled: Arc::default(),
            slots,
            folders: AtomicUsize::new(0),
            timed_out: Mutex::default(),
        })
    }

    /// Runs `work` with a folder of its own.
    pub fn in_folder<T>(&self, work: impl FnOnce(&Path) -> T) -> T {
        let folder = self
            .scratch
            .join(self.folders.fetch_add(1, Ordering::Relaxed).to_string());
        let _ = fs::create_dir(&folder);
        let result = work(&folder);
        let _ = fs::remove_dir_all(folder);
        result
    }

    /// The results of `work` on each item, in order, with several under way at once.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let take_items = || loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            results
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((index, result));
        };
        std::thread::scope(|scope| {
            for _ in 0..self.slots.count.min(items.len()) {
                scope.spawn(take_items);
            }
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub fn parallelism(&self) -> usize {
        self.slots.count
    }

    /// Waits for a free processor, then runs a worker.
    pub fn ask<T: Wire>(
        &self,
        request: &WorkerRequest,
        environment: &Environment<'_>,
        limit: Duration,
    ) -> Result<T, WorkerError> {
        self.in_folder(|folder| {
            let variables = environment.prepare(folder).map_err(cannot_run(folder))?;
            self.slots
                .with_one(|| process::ask(request, folder, &variables, limit, &self.cancelled))
        })
    }

    /// As [`Self::ask`], unless the compiler of this name keeps timing out.
    pub fn ask_unless_hanging<T: Wire>(
        &self,
        compiler: &str,
        request: &WorkerRequest,
        environment: &Environment<'_>,
    ) -> Result<T, WorkerError> {
        let timed_out = || {
            self.timed_out
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if timed_out().iter().filter(|name| *name == compiler).count() >= MAX_TIME_OUTS {
            return Err(WorkerError::KnownToHang);
        }
        let answer = self.ask(request, environment, self.limit);
        if let Err(WorkerError::TimedOut(_)) = answer {
            timed_out().push(compiler.into());
        }
        answer
    }

    /// Waits for a free processor, then runs another program. Returns all that it printed too.
    pub fn run_tool(
        &self,
        command: &mut Command,
        folder: &Path,
    ) -> Result<(ExitStatus, String), WorkerError> {
        let output = folder.join("output");
        let status = self
            .slots
            .with_one(|| process::run(command, folder, &output, self.limit, &self.cancelled))?;
        let printed = fs::read(output).map_err(cannot_run(folder))?;
        Ok((status, String::from_utf8_lossy(&printed).into()))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
    }
}
