//! A folder of baked entries as the planner's destination.

use crate::Result;
use crate::baked_folder::BakedFolder;
use crate::shell::Shell;
use clbake_build::__private::{CompileJob, CompileResult, Destination, ResultStore};
use clbake_coverage::{Audit, Coverage, Omission, goes_with, id_of};
use clbake_data::Failure;
use clbake_entry::{Entry, Target};
use clbake_source::Tree;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct BakeOutput<'a> {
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

impl<'a> BakeOutput<'a> {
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
    fn is_whole_vendor_baked(&self, job: &CompileJob<'_>) -> bool {
        let (coverage, asked) = (&self.folder.coverage, job.compiler.target());
        let Target::Offline(vendor) = asked else {
            return false;
        };
        if !vendor.architecture.is_empty() || !coverage.has_whole_vendor(vendor) {
            return false;
        }
        let mut inventory = self.folder.inventory(job.record);
        inventory
            .combinations
            .retain(|holding| holding.digest == job.digest());
        let mut audit = Audit::default();
        audit.add(&inventory, &[]);
        !audit
            .gaps()
            .any(|gap| goes_with(&gap.id, &vendor.vendor) && gap.lacks_code())
    }
}

impl Destination for BakeOutput<'_> {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree> {
        self.folder.package.tree(job)
    }

    fn settled(&self, job: &CompileJob<'_>) -> Result<Option<CompileResult>> {
        let combination = self.folder.package.combination_of(job);
        if let Some(entry) = self.folder.finished(job.key, combination)
            && job.is_served_by(&entry.header)
        {
            self.progress().fresh += 1;
            // It may have to be marked as portable.
            self.keep_entry(job, entry)?;
            return Ok(Some(CompileResult::of_entry(&entry.header)));
        }
        let asked = id_of(job.compiler.target());
        for (id, omission) in self.folder.coverage.omissions_of(combination.subject()) {
            // What was left out is tried again, since this compiler or this clbake may do better.
            let is_settled = omission.cause.is_none() || job.compiler.why_missing().is_some();
            if *id == asked && is_settled {
                return Ok(Some(omission.verdict().into()));
            }
        }
        if self.is_whole_vendor_baked(job) {
            return Ok(Some(Ok(None).into()));
        }
        Ok(None)
    }

    fn store(&self) -> &ResultStore {
        &self.folder.package.store
    }

    fn keep_entry(&self, job: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>> {
        let combination = self.folder.package.combination_of(job);
        if let Some(file) = self.folder.put(combination, entry, self.portable)? {
            let what = format!("{} for {}", combination.describe(), entry.header.target);
            self.shell.status("Baked", &what);
            self.progress().written.push(file);
        }
        Ok(None)
    }

    fn keep_result(&self, job: &CompileJob<'_>, result: &CompileResult) {
        let omission = |cause| Omission {
            program: job.record.name.clone(),
            cause,
        };
        let id = id_of(job.compiler.target());
        let requires = job.record.spec.requires_of(job.combination);
        let coverage = &mut self.progress().coverage;
        // Equal programs make one job between them.
        for combination in self.folder.package.combinations() {
            if combination.digest() != job.digest() {
                continue;
            }
            let subject = combination.subject();
            match &result.verdict {
                Err(Failure::LeftOut(cause)) => {
                    coverage.omit(subject, &id, omission(Some(cause.clone())))
                }
                Err(Failure::Unwanted)
                    if subject.spec.requires_of(combination.index) == requires =>
                {
                    coverage.omit(subject, &id, omission(None));
                }
                Err(Failure::Rejected(log))
                    if log.is_dropout() && !subject.spec.tuned.is_empty() =>
                {
                    coverage.omit(subject, &id, omission(Some(Omission::DROPOUT.into())));
                }
                Ok(_) | Err(Failure::Rejected(_)) => coverage.forget_omission(subject, &id),
                _ => {}
            }
        }
    }
}
