//! What a folder of baked entries lacks, or should not hold. It takes no driver and no compiler.

use crate::baked_folder::BakedFolder;
use crate::kept_files::KeptFile;
use crate::packages::PackageCombination;
use crate::shell::Shell;
use clbake_coverage::{Audit, Gap, Reason, Row, vendor_of, what_changed};
use clbake_driver::vendor;
use clbake_source::file_stem;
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
        problems.add_stale(folder);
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

    fn add_stale(&mut self, folder: &BakedFolder<'_>) {
        let package = folder.package;
        for file in &folder.stale {
            let mut programs = package.programs.iter().map(|(record, _)| record);
            let program = programs.find(|record| file_stem(&record.name) == file.name);
            let what = match (file.own_entry(), program) {
                // One that is stale by its compiler has the same files as ever.
                (Some(entry), Some(now)) if !now.analysis.digests.contains(&entry.program) => {
                    format!(
                        "{} ({})",
                        file.shown,
                        what_changed(&entry.header, &now.analysis)
                    )
                }
                _ => file.shown.clone(),
            };
            self.add("stale", what);
        }
    }

    fn add_missing(&mut self, folder: &BakedFolder<'_>) {
        let package = folder.package;
        let expects_nothing =
            folder.coverage.members().next().is_none() && package.targets.is_empty();
        // All that one of these lacks is told in one line.
        let mut unbaked_vendors = package.targets.names();
        unbaked_vendors
            .retain(|one| one.architecture.is_empty() && !folder.coverage.has_whole_vendor(one));

        let mut all = Audit::default();
        for (program, _) in &package.programs {
            let inventory = folder.inventory(program);
            all.add(&inventory, &inventory.requested.listed);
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
            let mut told = BTreeSet::new();
            for gap in row.gaps.iter().filter(|gap| gap.is_failure()) {
                let vendor = vendor_of(&gap.id)
                    .filter(|name| unbaked_vendors.iter().any(|one| one.vendor == *name));
                match vendor {
                    _ if gap.reason != Reason::NotBaked => self.add_unfit(&row, gap),
                    Some(vendor) if told.insert(vendor) => self.add_gap(&row, vendor, vendor),
                    Some(_) => {}
                    None => self.add_gap(&row, &gap.id, &gap.target),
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

    /// For a gap that another bake of the same sources need not close.
    fn add_unfit(&mut self, row: &Row, gap: &Gap) {
        let what = format!(
            "{} for {}: {}",
            row.describe(&row.name),
            gap.target,
            gap.reason
        );
        self.add(gap.reason.kind(), what);
    }

    fn add_unfinished(&mut self, folder: &BakedFolder<'_>, combination: PackageCombination<'_>) {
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
        let mut help = String::new();
        let ids: BTreeSet<String> = self.uncovered.keys().cloned().collect();
        if !ids.is_empty() {
            help = clbake_coverage::how_to_close(&ids, &folder.package.folder);
        }
        let listed = folder.package.targets.single_targets();
        if self
            .audit
            .gaps()
            .any(|gap| gap.is_failure() && listed.iter().any(|(id, _)| *id == gap.id))
        {
            help += "\n  = help: to do without a target that is listed, name it in `accepted-gaps`";
        }
        help
    }
}

/// What was left out is no problem, but it must not be forgotten either.
pub fn warn_of_omissions(shell: &Shell, folder: &BakedFolder<'_>) {
    if let Some(transient_failures) = &folder.coverage.transient_failures {
        shell.warning(transient_failures);
    }
    for combination in folder.package.combinations() {
        let mut by_cause = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (id, omission) in folder.coverage.omissions_of(combination.subject()) {
            if let Some(cause) = &omission.cause
                && !omission.is_dropout()
            {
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
