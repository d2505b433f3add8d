//! The targets that are requested for each program, and warnings of those that no compiler serves.

use crate::compilers::{Compiler, OfflineCompiler, TargetList};
use clbake_coverage::BuildRecord;
use clbake_coverage::{
    AcceptedGap, Audit, Coverage, EntryLimits, Inventory, OldestDrivers, Reason, RequestedTargets,
    id_of,
};
use std::collections::BTreeSet;

/// Of the program with this name, before any compiler was looked for.
pub fn requested(
    targets: &TargetList,
    gaps: &[AcceptedGap],
    drivers: &OldestDrivers,
    package: &str,
    name: &str,
) -> RequestedTargets {
    let mut requested = RequestedTargets {
        accepted: AcceptedGap::targets_for(gaps, package, name),
        oldest_drivers: drivers.clone(),
        ..RequestedTargets::default()
    };
    for (id, is_named) in targets.single_targets() {
        if is_named {
            requested.named.push(id.clone());
        }
        requested.listed.push(id);
    }
    requested
}

/// Notes, among each program's requested targets, those that `compilers` pass over in silence.
pub fn note_unknown_targets(records: &mut [BuildRecord], compilers: &[OfflineCompiler]) {
    let known: BTreeSet<String> = compilers.iter().map(|one| id_of(one.target())).collect();
    for BuildRecord { requested, .. } in records {
        requested.unknown.clone_from(&requested.listed);
        requested.unknown.retain(|id| !known.contains(id));
    }
}

/// Of those that no compiler's message tells of. `baked` gives a combination's baked entries.
pub fn warnings_of_gaps(
    package: &str,
    records: &[BuildRecord],
    coverages: &[Coverage],
    baked: impl Fn(&BuildRecord, usize) -> EntryLimits,
) -> Vec<String> {
    let mut audit = Audit::default();
    for record in records {
        if record.requested.listed.is_empty() {
            continue;
        }
        let inventory =
            Inventory::of_record(package, record, coverages, |index| baked(record, index));
        audit.add(&inventory, &record.requested.listed);
    }
    let mut warnings = audit.explain(|gap| match &gap.reason {
        Reason::NewerDriver(_) => gap.is_failure(),
        // One that comes with a suggestion draws a warning in any build.
        Reason::UnknownName(message) => !message.ends_with('?'),
        _ => false,
    });
    warnings.extend(audit.warning_of_unknown_targets());
    warnings
}
