//! What a build knows without compiling: from `OUT_DIR`, from baked entries, and from a shared cache.

use crate::baked_entries::BakedEntries;
use crate::cargo;
use crate::compilers::Goal;
use crate::error::Error;
use crate::out_dir::OutDir;
use crate::planner::{CompileJob, CompileResult, ResultStore};
use crate::programs::tree_from_copies;
use clbake_driver::{CacheSettings, Store};
use clbake_entry::{EXTENSION, Entry};
use clbake_source::Tree;
use clbake_syntax::Precompile;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const VERDICT: &str = "verdict";

pub struct BuildStore<'a> {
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

fn file_name(compile_job: &CompileJob<'_>, extension: &str) -> String {
    format!("{}.{}.{extension}", compile_job.key, compile_job.tag)
}

impl BuildStore<'_> {
    fn earlier_answer(&self, compile_job: &CompileJob<'_>) -> Option<CompileResult> {
        let answer: CompileResult = self.out.get(&file_name(compile_job, VERDICT))?;
        if let Ok(Some(name)) = &answer.verdict {
            let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
            if !verified.contains(name)
                && Entry::open(&self.out.folder.join(name)).ok()?.key != compile_job.key
            {
                return None;
            }
            verified.insert(name.clone());
            self.out.keep(name);
        }
        Some(answer)
    }

    fn put_entry(
        &self,
        compile_job: &CompileJob<'_>,
        entry: &Entry,
    ) -> Result<Option<String>, Error> {
        let name = file_name(compile_job, EXTENSION);
        let entry = entry.redacted()?;
        self.out.put_bytes(&name, entry.bytes())?;
        Ok(Some(name))
    }
}

impl ResultStore for BuildStore<'_> {
    fn tree(&self, compile_job: &CompileJob<'_>) -> Result<Tree, Error> {
        tree_from_copies(&self.out.folder, &compile_job.record.analysis)
    }

    fn recall(&self, compile_job: &CompileJob<'_>) -> Result<Option<CompileResult>, Error> {
        let (record, target) = (compile_job.record, compile_job.compiler.target());
        if let Some(entry) = self.baked.serving(compile_job) {
            return Ok(Some(CompileResult::of_entry(&entry.header)));
        }
        if let Some(answer) = self.earlier_answer(compile_job) {
            return Ok(Some(answer));
        }
        // No compiler is needed to hear again that it would make nothing.
        if compile_job.compiler.why_missing().is_some()
            && let Some(verdict) = self.baked.omission(record, compile_job.combination, target)
        {
            return Ok(Some(verdict.into()));
        }
        if let Some(store) = &self.store
            && compile_job.goal == Goal::Entry
            && let Ok(entry) = store.read(compile_job.key, &compile_job.tag)
        {
            let answer = CompileResult {
                verdict: Ok(self.put_entry(compile_job, &entry)?),
                ..CompileResult::of_entry(&entry.header)
            };
            self.keep_answer(compile_job, &answer)?;
            return Ok(Some(answer));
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

    fn keep_entry(
        &self,
        compile_job: &CompileJob<'_>,
        entry: &Entry,
    ) -> Result<Option<String>, Error> {
        if let Some(store) = &self.store
            && store.is_writable()
            && let Err(miss) = store.write(entry, &compile_job.tag)
        {
            cargo::warning(&format!(
                "`{}` is not stored in the cache: {miss}",
                compile_job.record.name
            ));
        }
        self.put_entry(compile_job, entry)
    }

    fn keep_answer(
        &self,
        compile_job: &CompileJob<'_>,
        answer: &CompileResult,
    ) -> Result<(), Error> {
        self.out.put(&file_name(compile_job, VERDICT), answer)
    }
}
