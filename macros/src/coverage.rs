//! What a program's embedded entries cover, and under `require`, whether that is all that is owed.

use crate::findings::MacroPackage;
use clbake_coverage::baked::Folder;
use clbake_coverage::{Audit, Coverage, Gap, Inventory, Reason, how_to_close};
use clbake_syntax::out_dir;
use std::collections::BTreeSet;

/// The record of each of the package's folders of baked entries.
#[derive(Default)]
pub struct Records {
    pub all: Vec<Coverage>,
    /// What is wrong with those that the user can mend.
    pub errors: Vec<String>,
}

impl Records {
    /// `names` are those of the programs that it is read for, as files' names have them.
    pub fn read(package: &MacroPackage, names: &BTreeSet<String>, is_required: bool) -> Self {
        let mut records = Self::default();
        for folder in &package.baked_folders {
            let (mut coverage, error) = match Coverage::recorded_in(folder) {
                Ok(coverage) => (coverage.clone(), coverage.conflict),
                Err(error) => (Coverage::default(), Some(error.to_string())),
            };
            // What someone else's package meant to cover is not the user's to mend.
            if package.is_foreign && !folder.is_for_dependency {
                coverage.forget_members();
            } else if is_required {
                records.errors.extend(error);
                add_entries(&mut coverage, folder, package, names);
            }
            records.all.push(coverage);
        }
        records
    }

    /// The error, if the program has a gap that `verify` would fail on, or no binary at all.
    pub fn require(
        &self,
        package: &MacroPackage,
        inventory: &Inventory,
        why_none: &str,
    ) -> Option<String> {
        let mut audit = Audit::default();
        audit.add(inventory, &inventory.requested.listed);
        let failures = audit.gaps().filter(|gap| gap.is_failure());
        let failed: BTreeSet<String> = failures.map(|gap| gap.id.clone()).collect();
        for (folder, coverage) in package.baked_folders.iter().zip(&self.all) {
            let members = coverage.members().map(|(id, _)| id);
            let gaps: BTreeSet<String> =
                members.filter(|id| failed.contains(*id)).cloned().collect();
            let demand = format!("all that {} covers", folder.show(""));
            if let Some(error) = complaint(&audit, &demand, &gaps) {
                return Some(error + &how_to_close(&gaps, folder));
            }
        }
        // Someone else's package is held only to having some binary.
        if package.is_foreign {
            audit.rows.retain(|row| row.made.is_empty());
        }
        if let Some(mut error) = complaint(&audit, "each listed target", &failed) {
            let mut reasons = audit.gaps().map(|gap| &gap.reason);
            if let Some(Reason::Stale(_, remedy)) =
                reasons.find(|one| matches!(one, Reason::Stale(..)))
            {
                error += &format!("\n  = help: {remedy}");
            }
            return Some(
                error
                    + "\n  = help: to do without it, name the gap in `accepted-gaps` of Cargo.toml",
            );
        }
        let mut rows = audit.rows.iter();
        let row = rows.find(|row| row.made.is_empty() && row.expected.is_empty())?;
        Some(format!(
            "a precompiled binary is required, and {} has none: {why_none}",
            row.describe(&row.name)
        ))
    }
}

/// Entries count as coverage too, even stale ones.
fn add_entries(
    coverage: &mut Coverage,
    folder: &Folder,
    package: &MacroPackage,
    names: &BTreeSet<String>,
) {
    let mut files = folder.list();
    if coverage.is_recorded {
        // The record speaks for the other programs, so that each need not open the entries of all.
        files.retain(|file| names.contains(&file.name));
    } else if let Some(build_folder) = &package.build_folder {
        let disabled: Vec<String> =
            out_dir::read_checked(&build_folder.join(out_dir::DISABLED)).unwrap_or_default();
        files.retain(|file| !file.is_of_any(&disabled));
    }
    coverage.add_files(&files);
}

/// About the first combination that owes any of `ids`.
fn complaint(audit: &Audit, demand: &str, ids: &BTreeSet<String>) -> Option<String> {
    let is_owed = |gap: &Gap| gap.is_failure() && ids.contains(&gap.id);
    let row = audit.rows.iter().find(|row| row.gaps.iter().any(is_owed))?;
    let mut causes = Vec::new();
    for (reason, targets) in row.causes(is_owed) {
        causes.push(format!("none for {}: {reason}", targets.join(", ")));
    }
    Some(format!(
        "a precompiled binary is required for {demand}, and {} has {}\n{}",
        row.describe(&row.name),
        causes.join("; and "),
        audit.table()
    ))
}
