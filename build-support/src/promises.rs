//! What a list of targets promises of each program, and word of what the compilers cannot keep.

use crate::compilers::{Compiler, OfflineCompiler, TargetList};
use clbake_syntax::BuildRecord;
use clbake_syntax::coverage::{
    AcceptedGap, Audit, Coverage, Inventory, Made, OldestDrivers, Promise, Reason, id_of,
};
use std::collections::BTreeSet;

/// Of the program with this name, before any compiler was looked for.
pub fn promise(
    targets: &TargetList,
    gaps: &[AcceptedGap],
    drivers: &OldestDrivers,
    package: &str,
    name: &str,
) -> Promise {
    let mut promise = Promise {
        accepted: AcceptedGap::targets_for(gaps, package, name),
        oldest_drivers: drivers.clone(),
        ..Promise::default()
    };
    for (id, is_named) in targets.single_targets() {
        if is_named {
            promise.named.push(id.clone());
        }
        promise.listed.push(id);
    }
    promise
}

/// Notes in each promise the targets that `compilers` pass over in silence.
pub fn note_unknown_targets(records: &mut [BuildRecord], compilers: &[OfflineCompiler]) {
    let known: BTreeSet<String> = compilers.iter().map(|one| id_of(one.target())).collect();
    for BuildRecord { promise, .. } in records {
        promise.unknown.clone_from(&promise.listed);
        promise.unknown.retain(|id| !known.contains(id));
    }
}

/// Of those that no compiler's message tells of. `baked` gives a combination's baked entries.
pub fn warnings_of_gaps(
    package: &str,
    records: &[BuildRecord],
    coverages: &[Coverage],
    baked: impl Fn(&BuildRecord, usize) -> Made,
) -> Vec<String> {
    let mut audit = Audit::default();
    for record in records {
        if record.promise.listed.is_empty() {
            continue;
        }
        let inventory =
            Inventory::of_record(package, record, coverages, |index| baked(record, index));
        audit.add(&inventory, &record.promise.listed);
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
