//! What a build knows without compiling: from `OUT_DIR`, from baked entries, and from a shared cache.

use crate::baked_entries::BakedEntries;
use crate::cargo;
use crate::compilers::Goal;
use crate::error::Error;
use crate::out_dir::OutDir;
use crate::planner::{CompileJob, CompileResult, Destination};
use crate::programs::tree_from_copies;
use clbake_driver::{CacheSettings, Store};
use clbake_entry::{EXTENSION, Entry};
use clbake_source::Tree;
use clbake_syntax::Precompile;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const VERDICT: &str = "verdict";

pub struct BuildOutput<'a> {
    pub out: &'a OutDir,
    pub store: Option<Store>,
    pub build_folder: Option<&'a Path>,
    pub cache: &'a CacheSettings,
    pub mode: Precompile,
    pub is_unoptimised_dev_build: bool,
    pub baked: &'a BakedEntries,
    /// The entries in `OUT_DIR` that this run has verified.
    pub verified: Mutex<BTreeSet<String>>,
}

fn file_name(job: &CompileJob<'_>, extension: &str) -> String {
    format!("{}.{}.{extension}", job.key, job.tag)
}

impl BuildOutput<'_> {
    fn earlier_result(&self, job: &CompileJob<'_>) -> Option<CompileResult> {
        let result: CompileResult = self.out.get(&file_name(job, VERDICT))?;
        if let Ok(Some(name)) = &result.verdict {
            let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
            if !verified.contains(name)
                && Entry::open(&self.out.folder.join(name)).ok()?.key != job.key
            {
                return None;
            }
            verified.insert(name.clone());
            self.out.keep(name);
        }
        Some(result)
    }

    fn put_entry(&self, job: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>, Error> {
        let name = file_name(job, EXTENSION);
        let entry = entry.redacted()?;
        self.out.put_bytes(&name, entry.bytes())?;
        Ok(Some(name))
    }
}

impl Destination for BuildOutput<'_> {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree, Error> {
        tree_from_copies(&self.out.folder, &job.record.analysis)
    }

    fn recall(&self, job: &CompileJob<'_>) -> Result<Option<CompileResult>, Error> {
        let (record, target) = (job.record, job.compiler.target());
        if let Some(entry) = self.baked.serving(job) {
            return Ok(Some(CompileResult::of_entry(&entry.header)));
        }
        if let Some(result) = self.earlier_result(job) {
            return Ok(Some(result));
        }
        // No compiler is needed to hear again that it would make nothing.
        if job.compiler.why_missing().is_some()
            && let Some(verdict) = self.baked.omission(record, job.combination, target)
        {
            return Ok(Some(verdict.into()));
        }
        if let Some(store) = &self.store
            && job.goal == Goal::Entry
            && let Ok(entry) = store.read(job.key, &job.tag)
        {
            let result = CompileResult {
                verdict: Ok(self.put_entry(job, &entry)?),
                ..CompileResult::of_entry(&entry.header)
            };
            self.keep_result(job, &result)?;
            return Ok(Some(result));
        }
        Ok(None)
    }

    fn sharing(&self) -> Option<(&Path, &CacheSettings)> {
        Some((self.build_folder?, self.cache))
    }

    /// Generic code serves a dev build, and takes a third of the time to make.
    fn wants_declared_sizes(&self) -> bool {
        !self.is_unoptimised_dev_build
    }

    fn only_checks_slow_ones(&self) -> bool {
        self.mode == Precompile::Quick
    }

    fn keep_entry(&self, job: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>, Error> {
        if let Some(store) = &self.store
            && store.is_writable()
            && let Err(miss) = store.write(entry, &job.tag)
        {
            cargo::warning(&format!(
                "`{}` is not stored in the cache: {miss}",
                job.record.name
            ));
        }
        self.put_entry(job, entry)
    }

    fn keep_result(&self, job: &CompileJob<'_>, result: &CompileResult) -> Result<(), Error> {
        self.out.put(&file_name(job, VERDICT), result)
    }
}
