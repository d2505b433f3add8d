//! Under `require`: does a program have an entry for all that a folder of baked entries covers?

use clbake_source::Digest;
use clbake_syntax::ProgramSyntax;
use clbake_syntax::baked::{self, Folder};
use clbake_syntax::coverage::{Coverage, Subject, describe, how_to_close};
use std::collections::BTreeSet;

/// `made` has, for each combination, the ids of the targets that are embedded.
pub fn require(
    folder: &Folder,
    declared: &ProgramSyntax,
    digests: &[Digest],
    made: &[BTreeSet<String>],
    disabled: &[String],
) -> Result<(), String> {
    let mut coverage = Coverage::recorded_in(folder)?;
    if let Some(conflict) = coverage.conflict {
        return Err(conflict);
    }
    let mut files = folder.list();
    if coverage.is_recorded {
        // The record speaks for the other programs, so that each need not open the entries of all.
        let own = baked::file_stem(&declared.name);
        files.retain(|file| file.name == own);
    } else {
        files.retain(|file| !file.is_of_any(disabled));
    }
    coverage.add_files(&files);

    for (combination, &digest) in digests.iter().enumerate() {
        let subject = Subject {
            spec: &declared.spec,
            combination,
            digest,
        };
        let gaps = coverage.gaps(subject, &made[combination]);
        if gaps.is_empty() {
            continue;
        }
        let names: Vec<String> = gaps
            .iter()
            .map(|(id, target)| describe(id, target))
            .collect();
        return Err(format!(
            "a precompiled binary is required for all that {} covers, and {} has none for {}{}",
            folder.show(""),
            declared.spec.describe(&declared.name, combination),
            names.join(", "),
            how_to_close(&gaps, folder)
        ));
    }
    Ok(())
}
