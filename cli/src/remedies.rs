//! What to do about the gaps of a built file.

use clbake_coverage::{Audit, Gap, Reason, Row, listed_as, vendor_of};
use clbake_data::Failure;
use std::collections::{BTreeMap, BTreeSet};

/// A line for each, every one after a line end.
pub fn remedies(audit: &Audit) -> String {
    let mut lines = Vec::new();
    for gap in audit.gaps().filter(|gap| gap.is_failure()) {
        if let Some(line) = remedy(&gap.reason).map(String::from)
            && !lines.contains(&line)
        {
            lines.push(line);
        }
    }
    let gaps = gaps_to_accept(audit);
    if !gaps.is_empty() {
        lines.push(format!(
            "to ship it as it is, write under `[package.metadata.clbake]`: accepted-gaps = {gaps:?}"
        ));
    }
    let mut text = String::new();
    for line in lines {
        text += &format!("\n  = help: {line}");
    }
    text
}

fn remedy(reason: &Reason) -> Option<&str> {
    Some(match reason {
        Reason::NotListed => {
            "build with `cargo clbake build --release`, which gives the list to every package"
        }
        Reason::NotCompiled(_) => {
            "build with `cargo clbake build --release`, and leave CLBAKE_PRECOMPILE unset; a library \
            that does not call `precompile()` needs `cargo clbake bake --dependencies`"
        }
        Reason::NotBaked => "`cargo clbake bake --check` tells what to bake, or to drop",
        Reason::Unknown | Reason::Compiler(Failure::NoCompiler(_)) => {
            "`cargo clbake targets` shows which compilers were found, and how to get the others"
        }
        Reason::Compiler(Failure::Broke(_)) => {
            "a compiler's failure is not remembered, so the next build tries again"
        }
        Reason::Unlaunchable(_) => {
            "use a smaller work-group there; `vendors` can give each vendor its own defines and local sizes"
        }
        Reason::Stale(_, remedy) => remedy,
        Reason::Lost => "build the file anew",
        _ => return None,
    })
}

/// The items of `accepted-gaps` that would excuse every failure, and no more.
fn gaps_to_accept(audit: &Audit) -> Vec<String> {
    let mut programs_by_name = BTreeMap::<String, BTreeSet<String>>::new();
    for row in &audit.rows {
        for name in failed_names(row) {
            let programs = programs_by_name.entry(name).or_default();
            programs.insert(row.program());
        }
    }
    let all: BTreeSet<String> = audit.rows.iter().map(Row::program).collect();
    let mut items = Vec::new();
    for (name, programs) in programs_by_name {
        if programs == all || audit.rows.iter().any(|row| row.package.is_empty()) {
            items.push(name);
        } else {
            items.extend(
                programs
                    .iter()
                    .map(|program| format!("{program} on {name}")),
            );
        }
    }
    items
}

/// The targets that it fails on; or a vendor's name, where that is all of several.
fn failed_names(row: &Row) -> BTreeSet<String> {
    let failures: Vec<&Gap> = row
        .gaps
        .iter()
        .filter(|gap| gap.is_failure() && gap.reason != Reason::Lost)
        .collect();
    let mut names = BTreeSet::new();
    for gap in &failures {
        let Some(vendor) = vendor_of(&gap.id) else {
            continue;
        };
        let is_vendors = |id: &str| vendor_of(id) == Some(vendor);
        let expected = row.expected.iter().filter(|id| is_vendors(id)).count();
        let failed = failures.iter().filter(|one| is_vendors(&one.id)).count();
        if failed == expected && expected > 1 {
            names.insert(vendor.into());
        } else {
            names.insert(listed_as(&gap.id));
        }
    }
    names
}
