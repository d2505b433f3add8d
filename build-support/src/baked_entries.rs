//! What is checked in for a package, as its build script sees it.

use crate::cargo::{self, ScriptPackage};
use crate::error::Error;
use crate::planner::CompileJob;
use crate::watched::Watched;
use clbake_coverage::baked::{
    DEPENDENCIES, DEPENDENCIES_VARIABLE, Folder, ProgramsByName, configuration, how_to_set_variable,
};
use clbake_coverage::{BakedBy, BuildRecord, StaleEntries, Verdict};
use clbake_coverage::{Coverage, EntryLimits, Limits, Subject, id_of, vendor_of};
use clbake_data::Digest;
use clbake_driver::vendor;
use clbake_entry::{Entry, Target};
use clbake_source::file_stem;
use std::collections::BTreeMap;

/// Of the lines in which a library tells its users of stale entries.
const STALE_KEY: &str = "clbake_stale";

#[derive(Default)]
pub struct BakedEntries {
    /// The sound ones, by program.
    entries: BTreeMap<Digest, Vec<Entry>>,
    pub records: Vec<Coverage>,
    stale: Vec<StaleEntries>,
}

impl BakedEntries {
    /// Warns of those that are stale or damaged.
    pub fn read(
        package: &ScriptPackage,
        programs: &[BuildRecord],
        disabled: &[String],
        watched: &mut Watched,
    ) -> Result<Self, Error> {
        cargo::watch_variables([DEPENDENCIES_VARIABLE]);
        warn_of_unused_dependencies(package);
        let claims =
            ProgramsByName::new(programs.iter().flat_map(|one| one.analysis.digests.clone()));
        let features = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let configuration = configuration(features.split(','));
        let mut baked = Self::default();
        for folder in Folder::all_of_build(&package.root, &package.name)? {
            watched.add_or_await(&folder.path);
            let mut stale = Vec::new();
            for file in folder.list() {
                match claims.open(&file) {
                    Some(Ok(entry)) => baked.entries.entry(entry.program).or_default().push(entry),
                    Some(Err(miss)) => cargo::warning(&file.damage_warning(&miss)),
                    None if file.is_of_any(disabled) => {}
                    None if file.is_stale_under(Some(&configuration)) => stale.push(file),
                    None => {}
                }
            }
            let owner = BakedBy {
                package: &package.name,
                is_foreign: package.is_foreign(),
                folder: &folder,
            };
            baked
                .stale
                .extend(StaleEntries::group(owner, &stale, |file| {
                    Some(&named(programs, &file.name)?.analysis)
                }));
            match Coverage::recorded_in(&folder) {
                Ok(coverage) => {
                    if let Some(transient_failures) = &coverage.transient_failures {
                        cargo::warning(transient_failures);
                    }
                    baked.records.push(coverage);
                }
                Err(error) => cargo::warning(&error.to_string()),
            }
        }
        for stale in &baked.stale {
            cargo::warning(&stale.warning());
        }
        Ok(baked)
    }

    /// As messages name them.
    pub fn stale_files(&self) -> Vec<String> {
        self.stale
            .iter()
            .flat_map(|one| one.files.clone())
            .collect()
    }

    /// Cargo hides a downloaded package's warnings. So that one hands on word of the programs that
    /// have lost all their GPU code, until it reaches a package that is the user's.
    pub fn hand_on_losses(&self, package: &ScriptPackage, programs: &[BuildRecord]) {
        let mut notices = cargo::told_by_dependencies(STALE_KEY).concat();
        notices.sort();
        notices.dedup();
        if !package.is_foreign() {
            return notices.iter().for_each(|notice| cargo::warning(notice));
        }
        for stale in &self.stale {
            if let Some(program) = named(programs, &stale.program)
                && stale.targets.iter().any(|id| vendor_of(id).is_some())
                && !self.has_offline_code(program)
            {
                notices.push(format!(
                    "`{}::{}` has lost its code for GPUs: {}",
                    package.name,
                    program.name,
                    stale.notice()
                ));
            }
        }
        cargo::tell_dependents(STALE_KEY, notices);
    }

    fn has_offline_code(&self, program: &BuildRecord) -> bool {
        let mut baked = program
            .analysis
            .digests
            .iter()
            .flat_map(|one| self.of(*one));
        let mut built = program.outcomes.iter().flatten();
        baked.any(|entry| matches!(entry.header.target, Target::Offline(_)))
            || built.any(|outcome| outcome.verdict.is_ok() && vendor_of(&outcome.target).is_some())
    }

    pub fn of(&self, program: Digest) -> impl Iterator<Item = &Entry> {
        self.entries.get(&program).into_iter().flatten()
    }

    pub fn has_any(&self, program: Digest) -> bool {
        self.of(program).next().is_some()
    }

    pub fn made_for(&self, program: &BuildRecord, combination: usize) -> EntryLimits {
        let analysis = &program.analysis;
        let mut made = EntryLimits::new();
        for Entry { header, .. } in self.of(analysis.digests[combination]) {
            made.insert(
                id_of(&header.target),
                Limits::of(header, analysis, combination),
            );
        }
        made
    }

    /// The entry that holds all that compiling for this very target would make.
    pub fn serving(&self, compile_job: &CompileJob<'_>) -> Option<&Entry> {
        self.of(compile_job.digest()).find(|entry| {
            compile_job.compiler.target().includes(&entry.header.target)
                && compile_job.is_served_by(&entry.header)
                && vendor::is_complete(&entry.header, compile_job.local_sizes())
        })
    }

    /// What the target's compiler told `bake`, if that was that it makes no entry.
    pub fn omission(
        &self,
        program: &BuildRecord,
        combination: usize,
        target: &Target,
    ) -> Option<Verdict> {
        let subject = Subject::of(program, combination);
        let id = id_of(target);
        for coverage in &self.records {
            for (omitted, omission) in coverage.omissions_of(subject) {
                if *omitted == id || omitted.split(':').next() == Some(&id) {
                    return Some(omission.verdict());
                }
            }
        }
        None
    }
}

/// `stem` is a program's name as files' names have it.
fn named<'a>(programs: &'a [BuildRecord], stem: &str) -> Option<&'a BuildRecord> {
    programs.iter().find(|one| file_stem(&one.name) == stem)
}

/// The dependencies cannot tell, since only the variable would lead them to the application.
fn warn_of_unused_dependencies(package: &ScriptPackage) {
    let is_set = std::env::var_os(DEPENDENCIES_VARIABLE).is_some_and(|value| !value.is_empty());
    if !is_set && !package.is_foreign() && package.root.join(DEPENDENCIES).is_dir() {
        cargo::warning(&format!(
            "the entries in {DEPENDENCIES} are not used; {}",
            how_to_set_variable()
        ));
    }
}
