//! Takes one test by every route, each in a worker of its own.

use crate::Result;
use crate::compare::differences;
use crate::process::{Worker, WorkerCommand};
use crate::protocol::{Reply, Results, Route};
use crate::test::Test;
use clbake::Entry;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub enum Comparison {
    /// The bare driver gives nothing to compare with, for this reason.
    Skipped(String),
    Compared {
        source: Results,
        routes: Vec<(&'static str, TestOutcome)>,
    },
}

pub enum TestOutcome {
    /// With the kind of the entry, where one served.
    Same(Option<String>),
    Findings(Vec<String>),
    NoEntry,
}

pub struct Judge<'a> {
    command: &'a WorkerCommand,
    workers: BTreeMap<&'static str, Worker>,
}

impl<'a> Judge<'a> {
    pub fn new(command: &'a WorkerCommand) -> Self {
        Self {
            command,
            workers: BTreeMap::new(),
        }
    }

    /// An error is the harness's own, such as a full disk.
    pub fn judge(&mut self, test: &Test, wanted: &[Route]) -> Result<Comparison> {
        let mut source = match self.run(&Route::Source, test)? {
            Ok(source) => source,
            Err(cause) => return Ok(Comparison::Skipped(cause)),
        };
        if let Some(cause) = source.why_nothing_ran() {
            return Ok(Comparison::Skipped(format!("it does not launch: {cause}")));
        }

        let mut routes = Vec::new();
        for route in wanted {
            routes.push((route.name(), self.compare(route, test, &mut source)?));
        }
        let has_finding = routes
            .iter()
            .any(|(_, outcome)| matches!(outcome, TestOutcome::Findings(_)));
        match source.why_nothing_ran() {
            Some(cause) if !has_finding => Ok(Comparison::Skipped(cause.into())),
            _ => Ok(Comparison::Compared { source, routes }),
        }
    }

    fn compare(&mut self, route: &Route, test: &Test, source: &mut Results) -> Result<TestOutcome> {
        let entry = match route {
            Route::Entry(path) | Route::Precompiled(path) | Route::Offline(path) => {
                if !path.exists() {
                    return Ok(TestOutcome::NoEntry);
                }
                Entry::open(path).ok()
            }
            Route::Stored(cache) => entry_in(cache),
            Route::Source | Route::Storing(_) => None,
        };
        let found = match self.run(route, test)? {
            Ok(found) => found,
            Err(cause) => return Ok(TestOutcome::Findings(vec![cause])),
        };
        if !differences(test, source, &found).is_empty() {
            // Code that writes wrong values may have written them anywhere.
            self.workers.remove(route.name());
            self.forget_unsteady_launches(test, source)?;
        }
        let findings = differences(test, source, &found);
        if findings.is_empty() {
            Ok(TestOutcome::Same(entry.map(|entry| entry.kind().into())))
        } else {
            Ok(TestOutcome::Findings(findings))
        }
    }

    /// Where the bare driver disagrees with itself, it is no oracle. A new process has new addresses and garbage.
    fn forget_unsteady_launches(&mut self, test: &Test, source: &mut Results) -> Result<()> {
        self.workers.remove(Route::Source.name());
        if let Ok(again) = self.run(&Route::Source, test)? {
            for (first, second) in source.launches.iter_mut().zip(&again.launches) {
                if first.is_ok() && second.is_ok() && first != second {
                    *first = Err("two runs from source differ".into());
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, route: &Route, test: &Test) -> Result<Reply> {
        let mut worker = match self.workers.remove(route.name()) {
            Some(worker) => worker,
            None => Worker::start(self.command)?,
        };
        let reply = worker.run(route, test);
        // A GPU's context stays broken after a kernel's fault, so any failure ends the worker.
        if let Ok(results) = &reply
            && results.launches.iter().all(|launch| launch.is_ok())
        {
            self.workers.insert(route.name(), worker);
        }
        Ok(reply)
    }
}

pub fn entry_in(cache: &Path) -> Option<Entry> {
    let mut files = fs::read_dir(cache).ok()?.flatten();
    files.find_map(|file| Entry::open(file.path()).ok())
}
