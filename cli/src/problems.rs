//! What a folder of baked entries lacks, or should not hold. It takes no driver and no compiler.

use crate::baked_folder::BakedFolder;
use crate::kept_files::KeptFile;
use crate::packages::Combination;
use crate::shell::Shell;
use clbake_driver::vendor;
use clbake_syntax::coverage::{self, Audit, Row, vendor_of};
use std::collections::{BTreeMap, BTreeSet};

pub struct Problem {
    pub kind: &'static str,
    pub what: String,
}

#[derive(Default)]
pub struct Problems {
    pub all: Vec<Problem>,
    /// Those that are covered or listed, and that some program has no entry for: each id, and its
    /// name in messages.
    pub uncovered: BTreeMap<String, String>,
    /// Of every program, or else of those that lack something.
    pub audit: Audit,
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
        for KeptFile { file, cause, .. } in &folder.damaged {
            problems.add("damaged", format!("{} ({cause})", file.shown));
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
        let package = folder.package;
        let mut binding: BTreeSet<String> = folder
            .coverage
            .members()
            .map(|(id, _)| id.clone())
            .collect();
        let expects_nothing = binding.is_empty() && package.targets.is_empty();
        // A vendor's name stands for what its compiler knew, which only the record can say.
        let mut unbaked_vendors = Vec::new();
        for listed in package.targets.names() {
            if !listed.architecture.is_empty() {
                binding.insert(listed.to_string());
            } else if !folder.coverage.has_whole_vendor(&listed) {
                unbaked_vendors.push(listed.vendor);
            }
        }

        let mut all = Audit::default();
        for (program, _) in &package.programs {
            let inventory = folder.inventory(program);
            all.add(&inventory, &inventory.promise.listed);
        }
        let mut sound = Vec::new();
        for row in all.rows {
            let before = self.all.len();
            if expects_nothing {
                self.add(
                    "missing",
                    format!("{} has no entry", row.describe(&row.name)),
                );
            }
            for gap in row.owed().filter(|gap| binding.contains(&gap.id)) {
                self.add_gap(&row, &gap.id, &gap.target);
            }
            for vendor in &unbaked_vendors {
                if row.owed().any(|gap| vendor_of(&gap.id) == Some(vendor)) {
                    self.add_gap(&row, vendor, vendor);
                }
            }
            if self.all.len() > before {
                self.audit.rows.push(row);
            } else {
                sound.push(row);
            }
        }
        if self.audit.rows.is_empty() {
            self.audit.rows = sound;
        }
        for combination in package.combinations() {
            self.add_unfinished(folder, combination);
        }
    }

    fn add_gap(&mut self, row: &Row, id: &str, target: &str) {
        self.add(
            "missing",
            format!("{} for {target}", row.describe(&row.name)),
        );
        self.uncovered.insert(id.into(), target.into());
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
        coverage::how_to_close(
            &self.uncovered.keys().cloned().collect(),
            &folder.package.folder,
        )
    }
}

/// What was left out is no problem, but it must not be forgotten either.
pub fn warn_of_omissions(shell: &Shell, folder: &BakedFolder<'_>) {
    if let Some(mishaps) = &folder.coverage.mishaps {
        shell.warning(mishaps);
    }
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
