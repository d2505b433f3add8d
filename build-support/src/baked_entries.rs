//! What is checked in for a package, as its build script sees it.

use crate::cargo::{self, Package};
use crate::error::Error;
use crate::planner::CompileJob;
use crate::watched::Watched;
use clbake_coverage::baked::{
    Claims, DEPENDENCIES, DEPENDENCIES_VARIABLE, Folder, configuration, how_to_set_variable,
};
use clbake_coverage::{BuildRecord, Verdict};
use clbake_coverage::{Coverage, Limits, Made, Subject, id_of};
use clbake_data::Digest;
use clbake_driver::vendor;
use clbake_entry::{Entry, Target};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct BakedEntries {
    /// The sound ones, by program.
    entries: BTreeMap<Digest, Vec<Entry>>,
    pub records: Vec<Coverage>,
}

impl BakedEntries {
    /// Warns of those that are stale or damaged.
    pub fn read(
        package: &Package,
        programs: &[BuildRecord],
        disabled: &[String],
        watched: &mut Watched,
    ) -> Result<Self, Error> {
        cargo::watch_variables([DEPENDENCIES_VARIABLE]);
        warn_of_unused_dependencies(package);
        let claims = Claims::new(programs.iter().flat_map(|one| one.analysis.digests.clone()));
        let features = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let configuration = configuration(features.split(','));
        let mut baked = Self::default();
        for folder in Folder::all_of_build(&package.root, &package.name)? {
            watched.add_or_await(&folder.path);
            for file in folder.list() {
                match claims.open(&file) {
                    Some(Ok(entry)) => baked.entries.entry(entry.program).or_default().push(entry),
                    Some(Err(miss)) => cargo::warning(&file.damage_warning(&miss)),
                    None if file.is_of_any(disabled) => {}
                    None if file.is_stale_under(Some(&configuration)) => {
                        cargo::warning(&file.stale_warning());
                    }
                    None => {}
                }
            }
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
        Ok(baked)
    }

    pub fn of(&self, program: Digest) -> impl Iterator<Item = &Entry> {
        self.entries.get(&program).into_iter().flatten()
    }

    pub fn has_any(&self, program: Digest) -> bool {
        self.of(program).next().is_some()
    }

    pub fn made_for(&self, program: &BuildRecord, combination: usize) -> Made {
        let analysis = &program.analysis;
        let mut made = Made::new();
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

/// The dependencies cannot tell, since only the variable would lead them to the application.
fn warn_of_unused_dependencies(package: &Package) {
    let is_set = std::env::var_os(DEPENDENCIES_VARIABLE).is_some_and(|value| !value.is_empty());
    if !is_set && !package.is_foreign() && package.root.join(DEPENDENCIES).is_dir() {
        cargo::warning(&format!(
            "the entries in {DEPENDENCIES} are not used; {}",
            how_to_set_variable()
        ));
    }
}
