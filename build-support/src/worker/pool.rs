//! Discovery and compiles, spread over workers.

use super::error::WorkerError;
use super::process::ask;
use super::slots::Slots;
use super::{Device, Task, WorkerRequest};
use crate::drivers::{Drivers, isolate};
use crate::settings::cannot_write;
use clbake_driver::Identity;
use clbake_driver::vendor::{self, Failure, Output, Step, Want, Workers};
use clbake_source::wire::Wire;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const DISCOVERY_LIMIT: Duration = Duration::from_secs(30);
/// After this many, a driver is taken to hang, and is given nothing more.
const MAX_TIME_OUTS: usize = 2;

pub struct Discovery {
    /// Twins appear once.
    pub devices: Vec<Device>,
    pub problems: Vec<String>,
}

pub struct Pool {
    scratch: PathBuf,
    pub limit: Duration,
    /// Once set, running workers are killed and no others start.
    pub cancelled: Arc<AtomicBool>,
    slots: Slots,
    folders: AtomicUsize,
    timed_out: Mutex<Vec<Identity>>,
}

impl Pool {
    /// `scratch` is emptied now, and removed when the pool is dropped.
    pub fn new(scratch: PathBuf, limit: Duration) -> Result<Self, String> {
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch).map_err(cannot_write(&scratch))?;
        let slots =
            Slots::new().map_err(|error| format!("cannot share out the processors: {error}"))?;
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

    /// Runs `work` once a processor is free.
    pub fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        self.slots.with_one(work)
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
            (0..self.slots.count.min(items.len())).for_each(|_| drop(scope.spawn(take_items)))
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn timed_out(&self) -> MutexGuard<'_, Vec<Identity>> {
        self.timed_out
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn time_outs_of(&self, device: &Identity) -> usize {
        self.timed_out()
            .iter()
            .filter(|known| *known == device)
            .count()
    }

    fn ask<T: Wire>(
        &self,
        request: &WorkerRequest,
        library: Option<&str>,
        cache: &Path,
        extra: &[(String, String)],
        limit: Duration,
    ) -> Result<T, WorkerError> {
        self.in_folder(|folder| {
            let mut variables: Vec<(String, String)> = vendor::all()
                .flat_map(|vendor| vendor.private_cache(cache))
                .collect();
            if let Some(library) = library {
                let isolated = isolate(library, &folder.join("vendors"));
                variables.extend(isolated.map_err(|cause| WorkerError::CannotRun {
                    folder: folder.into(),
                    cause,
                })?);
            }
            variables.extend_from_slice(extra);
            self.in_turn(|| ask(request, folder, &variables, limit, &self.cancelled))
        })
    }

    pub fn discover(&self, drivers: &Drivers) -> Discovery {
        let libraries: Vec<Option<&str>> = if drivers.libraries.is_empty() {
            vec![None]
        } else {
            drivers
                .libraries
                .iter()
                .map(|library| Some(&**library))
                .collect()
        };
        let limit = self.limit.min(DISCOVERY_LIMIT);
        let answers = self.map(&libraries, |library| {
            self.in_folder(|cache| {
                self.ask::<Vec<Identity>>(&WorkerRequest::Discover, *library, cache, &[], limit)
            })
        });
        let mut discovery = Discovery {
            devices: Vec::new(),
            problems: Vec::new(),
        };
        for (library, answer) in libraries.into_iter().zip(answers) {
            let identities = match answer {
                Ok(identities) => identities,
                Err(error) => {
                    let driver = library.unwrap_or("OpenCL");
                    discovery
                        .problems
                        .push(format!("cannot list the devices of {driver}: {error}"));
                    continue;
                }
            };
            for identity in identities {
                if discovery
                    .devices
                    .iter()
                    .all(|known| known.identity != identity)
                {
                    discovery.devices.push(Device {
                        identity,
                        library: library.map(String::from),
                    });
                }
            }
        }
        discovery
    }

    /// Compiles and finishes, or with `verdict_only` just compiles.
    pub fn compile(
        &self,
        task: &Task,
        device: &Device,
        verdict_only: bool,
    ) -> Result<Output, Failure> {
        self.in_folder(|cache| {
            let team = Team {
                pool: self,
                task,
                device,
                cache,
            };
            if verdict_only {
                team.run(Step::wanting(Want::Verdict))
            } else {
                device.identity.vendor().finish(&team, &task.local_sizes)
            }
        })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
    }
}

struct Team<'a> {
    pool: &'a Pool,
    task: &'a Task,
    device: &'a Device,
    cache: &'a Path,
}

impl Team<'_> {
    fn ask(&self, step: Step) -> Result<Result<Output, Failure>, WorkerError> {
        let Self {
            pool,
            task,
            device,
            cache,
        } = *self;
        if pool.time_outs_of(&device.identity) >= MAX_TIME_OUTS {
            return Err(WorkerError::KnownToHang);
        }
        let variables = step.variables.clone();
        let request = WorkerRequest::Compile(Box::new(task.clone()), device.identity.clone(), step);
        let answer: Option<_> = pool.ask(
            &request,
            device.library.as_deref(),
            cache,
            &variables,
            pool.limit,
        )?;
        answer.ok_or(WorkerError::DeviceGone)
    }
}

impl Workers for Team<'_> {
    fn run(&self, step: Step) -> Result<Output, Failure> {
        self.ask(step).unwrap_or_else(|error| {
            if let WorkerError::TimedOut(_) = error {
                self.pool.timed_out().push(self.device.identity.clone());
            }
            Err(Failure::Broke(error.to_string()))
        })
    }

    fn parallelism(&self) -> usize {
        self.pool.slots.count
    }

    fn kernels(&self) -> usize {
        self.task.kernels
    }
}
