//! What a folder of baked entries lacks, or should not hold. It takes no driver and no compiler.

use crate::baked_folder::BakedFolder;
use crate::packages::Combination;
use crate::shell::Shell;
use clbake_driver::vendor;
use clbake_entry::Target;
use clbake_syntax::coverage::{self, id_of};
use std::collections::{BTreeMap, BTreeSet};

pub struct Problem {
    pub kind: &'static str,
    pub what: String,
}

#[derive(Default)]
pub struct Problems {
    pub all: Vec<Problem>,
    /// Those that are covered or listed, and that some program has no entry for. By id.
    pub uncovered: BTreeMap<String, Target>,
}

impl Problems {
    pub fn of(folder: &BakedFolder<'_>) -> Self {
        let mut problems = Self::default();
        if let Some(conflict) = &folder.coverage.conflict {
            problems.add("damaged", conflict.clone());
        }
        for file in &folder.stale {
            problems.add("stale", file.shown.clone());
        }
        for (file, miss) in &folder.damaged {
            problems.add("damaged", format!("{} ({miss})", file.shown));
        }
        problems.add_missing(folder);
        if let Some(problem) = &folder.package.set_up_problem {
            problems.add("unused", problem.clone());
        }
        problems
    }

    fn add(&mut self, kind: &'static str, what: String) {
        self.all.push(Problem { kind, what });
    }

    fn add_missing(&mut self, folder: &BakedFolder<'_>) {
        let mut expected = folder.coverage.clone();
        // Only a compiler can say which targets these stand for.
        let mut unbaked_vendors = Vec::new();
        for listed in folder.package.targets.names() {
            if !listed.architecture.is_empty() {
                expected.add(&Target::Offline(listed));
            } else if !folder.coverage.has_whole_vendor(&listed) {
                unbaked_vendors.push(Target::Offline(listed));
            }
        }
        let expects_nothing =
            expected.members().next().is_none() && folder.package.targets.is_empty();

        for combination in folder.package.combinations() {
            if combination.is_incomplete() {
                continue;
            }
            if expects_nothing {
                self.add(
                    "missing",
                    format!("{} has no entry", combination.describe()),
                );
            }
            let subject = combination.subject();
            for (id, target) in expected.gaps(subject, &folder.made_for(combination)) {
                self.add_gap(combination, id, target);
            }
            for vendor in &unbaked_vendors {
                if subject.is_meant_for(vendor) {
                    self.add_gap(combination, &id_of(vendor), vendor);
                }
            }
            self.add_unfinished(folder, combination);
        }
    }

    fn add_gap(&mut self, combination: Combination<'_>, id: &str, target: &Target) {
        let name = coverage::describe(id, target);
        self.add("missing", format!("{} for {name}", combination.describe()));
        self.uncovered.insert(id.into(), target.clone());
    }

    fn add_unfinished(&mut self, folder: &BakedFolder<'_>, combination: Combination<'_>) {
        for (file, entry) in folder.current.values() {
            if entry.program == combination.digest()
                && entry.header.local_sizes.is_some()
                && combination.subject().is_meant_for(&entry.header.target)
                && !vendor::is_complete(&entry.header, combination.local_sizes())
            {
                self.add(
                    "stale",
                    format!("{} (finished for other local sizes)", file.shown),
                );
            }
        }
    }

    /// Lines that name the commands which close the gaps. Empty if there are none.
    pub fn how_to_close(&self, folder: &BakedFolder<'_>) -> String {
        if self.uncovered.is_empty() {
            return String::new();
        }
        coverage::how_to_close(&Vec::from_iter(&self.uncovered), &folder.package.folder)
    }
}

/// What was left out is no problem, but it must not be forgotten either.
pub fn warn_of_omissions(shell: &Shell, folder: &BakedFolder<'_>) {
    for combination in folder.package.combinations() {
        let mut by_cause = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (id, omission) in folder.coverage.omissions_of(combination.subject()) {
            if let Some(cause) = &omission.cause {
                by_cause.entry(cause).or_default().insert(id);
            }
        }
        for (cause, ids) in by_cause {
            let ids = Vec::from_iter(ids).join(", ");
            shell.warning(&format!(
                "{} is left out for {ids}: {cause}",
                combination.describe()
            ));
        }
    }
}
