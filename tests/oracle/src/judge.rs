//! Takes one test by every route, each in a worker of its own.

use crate::Result;
use crate::arguments::Arguments;
use crate::compare::differences;
use crate::process::Worker;
use crate::protocol::{Reply, Results, Route};
use crate::test::Test;
use clbake::Entry;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub enum Verdict {
    /// The bare driver gives nothing to compare with, for this reason.
    Skipped(String),
    Compared {
        source: Results,
        routes: Vec<(&'static str, Outcome)>,
    },
}

pub enum Outcome {
    /// With the kind of the entry, where one served.
    Same(Option<String>),
    Findings(Vec<String>),
    NoEntry,
}

pub struct Judge<'a> {
    arguments: &'a Arguments,
    workers: BTreeMap<&'static str, Worker>,
}

impl<'a> Judge<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        Self {
            arguments,
            workers: BTreeMap::new(),
        }
    }

    /// An error is the harness's own, such as a full disk.
    pub fn judge(&mut self, test: &Test) -> Result<Verdict> {
        let mut source = match self.run(&Route::Source, test)? {
            Ok(source) => source,
            Err(cause) => return Ok(Verdict::Skipped(cause)),
        };
        if let Some(cause) = source.why_nothing_ran() {
            return Ok(Verdict::Skipped(format!("it does not launch: {cause}")));
        }

        let scratch = tempfile::tempdir()?;
        let cache = scratch.path().join("cache");
        let file_name = format!("{}.clbake", test.name);
        let mut wanted = Vec::new();
        if !self.arguments.entries_alone {
            wanted.extend([Route::Storing(cache.clone()), Route::Stored(cache.clone())]);
        }
        if let Some(folder) = &self.arguments.entries {
            wanted.push(Route::Entry(folder.join(&file_name)));
        }
        let mut routes = Vec::new();
        for route in &wanted {
            routes.push((route.name(), self.compare(route, test, &mut source)?));
        }
        if let Some(folder) = &self.arguments.collect
            && let Some(entry) = entry_in(&cache)
        {
            entry.write(folder.join(&file_name))?;
        }
        let has_finding = routes
            .iter()
            .any(|(_, outcome)| matches!(outcome, Outcome::Findings(_)));
        match source.why_nothing_ran() {
            Some(cause) if !has_finding => Ok(Verdict::Skipped(cause.into())),
            _ => Ok(Verdict::Compared { source, routes }),
        }
    }

    fn compare(&mut self, route: &Route, test: &Test, source: &mut Results) -> Result<Outcome> {
        let entry = match route {
            Route::Entry(path) if !path.exists() => return Ok(Outcome::NoEntry),
            Route::Entry(path) => Entry::open(path).ok(),
            Route::Stored(cache) => entry_in(cache),
            Route::Source | Route::Storing(_) => None,
        };
        let found = match self.run(route, test)? {
            Ok(found) => found,
            Err(cause) => return Ok(Outcome::Findings(vec![cause])),
        };
        if !differences(test, source, &found).is_empty() {
            // Code that writes wrong values may have written them anywhere.
            self.workers.remove(route.name());
            self.forget_unsteady_launches(test, source)?;
        }
        let findings = differences(test, source, &found);
        if findings.is_empty() {
            Ok(Outcome::Same(entry.map(|entry| entry.kind().into())))
        } else {
            Ok(Outcome::Findings(findings))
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
            None => Worker::start(self.arguments)?,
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

fn entry_in(cache: &Path) -> Option<Entry> {
    let mut files = fs::read_dir(cache).ok()?.flatten();
    files.find_map(|file| Entry::open(file.path()).ok())
}
