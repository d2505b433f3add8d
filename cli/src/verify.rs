//! `verify`: judges a built file by itself. It loads no driver and looks for no compiler.

use crate::arguments::Verify;
use crate::contents::Contents;
use crate::describe::audit_json;
use crate::driver_needs::DriverNeeds;
use crate::expectation::Expectation;
use crate::remedies::remedies;
use crate::shell::{Shell, count};
use crate::{Report, Result};
use clbake_build::__private::TargetList;
use clbake_coverage::{Audit, Gap, Reason};
use clbake_data::Failure;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;

pub fn verify(shell: &Shell, arguments: &Verify) -> Result<Report> {
    let path = &arguments.path;
    let contents = Contents::at(path)?;
    if contents.is_built && contents.inventories.is_empty() && !contents.entries.is_empty() {
        return Err(format!(
            "`{}` holds entries and no inventory, as the first builds of clbake 0.1 did; build it again",
            path.display()
        ).into());
    }
    let mut expectation = Expectation::for_file(shell, path, &arguments.selection())?;
    if !arguments.expect.is_empty() {
        expectation.targets = TargetList::parse(&arguments.expect)
            .map_err(|cause| format!("in `--expect`: {cause}"))?;
        expectation.is_targets_only = true;
        if expectation.targets.is_empty() {
            return Err("`--expect` names no target".into());
        }
    }
    judge_file(shell, path, &contents, &expectation)
}

pub fn judge_file(
    shell: &Shell,
    path: &Path,
    contents: &Contents,
    expectation: &Expectation,
) -> Result<Report> {
    let shown = path.display();
    let audit = expectation.audit(contents);
    let mut errors = contents.damaged.clone();
    if audit.rows.is_empty() {
        errors.push(format!("`{shown}` holds no clbake program"));
    } else if audit.rows.iter().all(|row| row.expected.is_empty()) {
        for warning in warnings_of_stale_code(contents) {
            shell.warning(&warning);
        }
        return Err(format!(
            "there is nothing to hold `{shown}` to; list `targets` under `[package.metadata.clbake]` in \
            Cargo.toml, or give `cargo clbake verify` some with `--expect`"
        ).into());
    } else {
        shell.print(&audit.table());
    }
    let needs = DriverNeeds::of(&contents.entries);
    for line in needs.lines() {
        shell.status("Reaches", &line);
    }
    let warnings = warnings(&audit, contents);
    for warning in &warnings {
        shell.warning(warning);
    }
    errors.extend(audit.explain(Gap::is_failure));
    for error in &errors {
        shell.error(error);
    }
    if errors.is_empty() {
        let programs: BTreeSet<String> = audit.rows.iter().map(|row| row.program()).collect();
        let programs = count(programs.len(), "program", "programs");
        shell.status("Verified", &format!("{shown}: {programs}"));
    } else if audit.gaps().any(Gap::is_failure) {
        shell.error(&format!(
            "`{shown}` lacks code that is expected of it{}",
            remedies(&audit)
        ));
    }
    Ok(Report {
        ok: errors.is_empty(),
        data: json!({
            "path": path.to_string_lossy(), "programs": audit_json(&audit), "errors": errors, "warnings": warnings,
            "oldest_drivers": needs.0,
        }),
    })
}

/// Of what is no failure, and is still not what the list seems to say.
fn warnings(audit: &Audit, contents: &Contents) -> Vec<String> {
    let mut warnings = audit.explain(|gap| match gap.reason {
        Reason::Recorded(_) | Reason::Inherited(_) => true,
        Reason::Compiler(Failure::NoCompiler(_)) => false,
        Reason::Compiler(_) => !gap.is_failure(),
        _ => false,
    });
    let strays = Vec::from_iter(contents.strays()).join("`, `");
    if contents.inventories.is_empty() && !audit.rows.is_empty() {
        warnings.push(
            "only entries were found, so a program with no entry is not seen, and nor is any excuse"
                .into(),
        );
    } else if !strays.is_empty() {
        warnings.push(format!(
            "the entries of `{strays}` belong to no declared program, and were not judged"
        ));
    }
    if contents.is_for_windows {
        warnings.extend(warning_for_windows(audit));
    }
    warnings
}

/// For a file of which nothing is expected, so that no gap tells of it.
fn warnings_of_stale_code(contents: &Contents) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    for program in &contents.inventories {
        for (reason, _) in program.combinations.iter().flat_map(|one| &one.reasons) {
            if let Reason::Stale(_, remedy) = reason {
                warnings.insert(format!(
                    "`{}::{}` has lost code: {reason}\n  = help: {remedy}",
                    program.package, program.name
                ));
            }
        }
    }
    warnings
}

/// Some of the vendors' Windows drivers take no offline entry.
fn warning_for_windows(audit: &Audit) -> Option<String> {
    let has = |start: &str| {
        let mut made = audit.rows.iter().flat_map(|row| &row.made);
        made.any(|id| id.starts_with(start))
    };
    let mut unserved = Vec::new();
    for (start, devices) in [
        ("amd:gfx9", "AMD's chips before gfx10"),
        ("intel:", "Intel's GPUs"),
    ] {
        if has(start) {
            unserved.push(devices);
        }
    }
    (!unserved.is_empty()).then(|| {
        let devices = unserved.join(" and ");
        format!("on Windows, {devices} do not take their entries, and compile the source")
    })
}
