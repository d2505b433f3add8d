//! A build script's destination: `OUT_DIR` gets the entries that the macro embeds, unless they are baked.

use crate::baked_entries::BakedEntries;
use crate::compilers::Goal;
use crate::error::Error;
use crate::out_dir::OutDir;
use crate::planner::{CompileJob, CompileResult, Destination, ResultStore};
use crate::programs::tree_from_copies;
use clbake_entry::{EXTENSION, Entry};
use clbake_source::Tree;
use clbake_syntax::Precompile;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

pub struct BuildOutput<'a> {
    pub out: &'a OutDir,
    pub store: ResultStore,
    pub mode: Precompile,
    pub is_unoptimised_dev_build: bool,
    pub baked: &'a BakedEntries,
    /// The entries in `OUT_DIR` that this run has verified, by name.
    pub verified: Mutex<HashMap<String, CompileResult>>,
}

fn file_name(job: &CompileJob<'_>) -> String {
    format!("{}.{}.{EXTENSION}", job.key, job.tag)
}

impl BuildOutput<'_> {
    /// That of an entry which the last run left in `OUT_DIR`.
    fn result_in_place(&self, job: &CompileJob<'_>) -> Option<CompileResult> {
        let name = file_name(job);
        let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = verified.get(&name) {
            return Some(result.clone());
        }
        let entry = Entry::open(&self.out.folder.join(&name)).ok()?;
        if job.goal != Goal::Entry || entry.key != job.key {
            return None;
        }
        self.out.keep(&name);
        let stored = self.store.result(job.key, &job.tag);
        let result = CompileResult {
            verdict: Ok(Some(name.clone())),
            warnings: stored.map(|result| result.warnings).unwrap_or_default(),
            ..CompileResult::of_entry(&entry.header)
        };
        verified.insert(name, result.clone());
        Some(result)
    }
}

impl Destination for BuildOutput<'_> {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree, Error> {
        tree_from_copies(&self.out.folder, &job.record.analysis)
    }

    fn store(&self) -> &ResultStore {
        &self.store
    }

    fn settled(&self, job: &CompileJob<'_>) -> Result<Option<CompileResult>, Error> {
        if let Some(entry) = self.baked.serving(job) {
            return Ok(Some(CompileResult::of_entry(&entry.header)));
        }
        if let Some(result) = self.result_in_place(job) {
            return Ok(Some(result));
        }
        // No compiler is needed to hear again that it would make nothing.
        if job.compiler.why_missing().is_some() {
            let target = job.compiler.target();
            let omission = self.baked.omission(job.record, job.combination, target);
            return Ok(omission.map(CompileResult::from));
        }
        Ok(None)
    }

    /// Generic code serves a dev build, and takes a third of the time to make.
    fn wants_declared_sizes(&self) -> bool {
        !self.is_unoptimised_dev_build
    }

    fn only_checks_slow_ones(&self) -> bool {
        self.mode == Precompile::Quick
    }

    fn keep_entry(&self, job: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>, Error> {
        let name = file_name(job);
        self.out.put_bytes(&name, entry.redacted()?.bytes())?;
        Ok(Some(name))
    }
}
