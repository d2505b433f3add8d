//! A folder of baked entries as the planner's memory.

use crate::Result;
use crate::baked_folder::BakedFolder;
use crate::shell::Shell;
use clbake_build::__private::{CompileJob, CompileResult, ResultStore};
use clbake_coverage::{Audit, Coverage, Omission, goes_with, id_of};
use clbake_data::Failure;
use clbake_driver::CacheSettings;
use clbake_entry::{Entry, Target};
use clbake_source::Tree;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct BakeStore<'a> {
    shell: &'a Shell,
    folder: &'a BakedFolder<'a>,
    portable: bool,
    progress: Mutex<BakeProgress>,
}

pub struct BakeProgress {
    pub fresh: usize,
    pub written: Vec<String>,
    /// The folder's, with what compilers have newly left out.
    pub coverage: Coverage,
}

impl<'a> BakeStore<'a> {
    pub fn new(shell: &'a Shell, folder: &'a BakedFolder<'a>, portable: bool) -> Self {
        let progress = BakeProgress {
            fresh: 0,
            written: Vec::new(),
            coverage: folder.coverage.clone(),
        };
        Self {
            shell,
            folder,
            portable,
            progress: Mutex::new(progress),
        }
    }

    pub fn finish(self) -> BakeProgress {
        let mut progress = self
            .progress
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        progress.written.sort();
        progress
    }

    fn progress(&self) -> MutexGuard<'_, BakeProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A vendor's bare name is asked about only where its compiler is missing. That is no loss if
    /// another machine has baked all of it.
    fn is_whole_vendor_baked(&self, compile_job: &CompileJob<'_>) -> bool {
        let (coverage, asked) = (&self.folder.coverage, compile_job.compiler.target());
        let Target::Offline(vendor) = asked else {
            return false;
        };
        if !vendor.architecture.is_empty() || !coverage.has_whole_vendor(vendor) {
            return false;
        }
        let mut inventory = self.folder.inventory(compile_job.record);
        inventory
            .combinations
            .retain(|holding| holding.digest == compile_job.digest());
        let mut audit = Audit::default();
        audit.add(&inventory, &[]);
        !audit
            .gaps()
            .any(|gap| goes_with(&gap.id, &vendor.vendor) && gap.lacks_code())
    }
}

impl ResultStore for BakeStore<'_> {
    fn tree(&self, compile_job: &CompileJob<'_>) -> Result<Tree> {
        Ok(self.folder.package.combination_of(compile_job).tree.clone())
    }

    fn recall(&self, compile_job: &CompileJob<'_>) -> Result<Option<CompileResult>> {
        let combination = self.folder.package.combination_of(compile_job);
        if let Some(entry) = self.folder.finished(compile_job.key, combination)
            && compile_job.is_served_by(&entry.header)
        {
            self.progress().fresh += 1;
            // It may have to be marked as portable.
            self.keep_entry(compile_job, entry)?;
            return Ok(Some(CompileResult::of_entry(&entry.header)));
        }
        let asked = id_of(compile_job.compiler.target());
        for (id, omission) in self.folder.coverage.omissions_of(combination.subject()) {
            // What was left out is tried again, since this compiler or this clbake may do better.
            let is_settled =
                omission.cause.is_none() || compile_job.compiler.why_missing().is_some();
            if *id == asked && is_settled {
                return Ok(Some(omission.verdict().into()));
            }
        }
        if self.is_whole_vendor_baked(compile_job) {
            return Ok(Some(Ok(None).into()));
        }
        Ok(None)
    }

    fn sharing(&self) -> Option<(&Path, &CacheSettings)> {
        self.folder.package.sharing()
    }

    fn keep_entry(&self, compile_job: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>> {
        let combination = self.folder.package.combination_of(compile_job);
        if let Some(file) = self.folder.put(combination, entry, self.portable)? {
            let what = format!("{} for {}", combination.describe(), entry.header.target);
            self.shell.status("Baked", &what);
            self.progress().written.push(file);
        }
        Ok(None)
    }

    fn keep_answer(&self, compile_job: &CompileJob<'_>, answer: &CompileResult) -> Result<()> {
        let omission = |cause| Omission {
            program: compile_job.record.name.clone(),
            cause,
        };
        let id = id_of(compile_job.compiler.target());
        let requires = compile_job.record.spec.requires_of(compile_job.combination);
        let coverage = &mut self.progress().coverage;
        // Equal programs ask one question between them.
        for combination in self.folder.package.combinations() {
            if combination.digest() != compile_job.digest() {
                continue;
            }
            let subject = combination.subject();
            match &answer.verdict {
                Err(Failure::LeftOut(cause)) => {
                    coverage.omit(subject, &id, omission(Some(cause.clone())))
                }
                Err(Failure::Unwanted)
                    if subject.spec.requires_of(combination.index) == requires =>
                {
                    coverage.omit(subject, &id, omission(None));
                }
                Ok(_) | Err(Failure::Rejected(_)) => coverage.forget_omission(subject, &id),
                _ => {}
            }
        }
        Ok(())
    }
}
