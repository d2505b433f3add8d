//! `bake`.

use crate::bake_output::{BakeOutput, BakeProgress};
use crate::baked_folder::{BakedFolder, make_cargo_notice, redact_entries, remove, write_record};
use crate::machine::{Machine, judge_all};
use crate::packages::{Package, PackageCombination};
use crate::reminders::{remind, remind_of_devices};
use crate::selecting::{Dependencies, select};
use crate::selection::Selection;
use crate::shell::{Shell, entries};
use crate::{Report, Result};
use clbake_build::__private::{
    Compiler, Goal, OfflineCompiler, Plan, note_unknown_targets, warnings_of_gaps,
};
use clbake_coverage::Coverage;
use clbake_entry::Target;
use serde_json::json;

pub fn bake(
    shell: &Shell,
    selection: &Selection,
    no_devices: bool,
    portable: bool,
    dependencies: bool,
) -> Result<Report> {
    let packages = select(shell, selection, Dependencies::asked(dependencies))?;
    let machine = if no_devices {
        Machine::without_devices()?
    } else {
        Machine::discover(shell)?
    };
    if machine.devices.is_empty() && packages.iter().all(|package| package.targets.is_empty()) {
        let message = if no_devices {
            "with `--no-devices` there is nothing to bake for, since Cargo.toml lists no targets; write \
            `targets = [\"nvidia\", \"amd\", \"intel\"]` under `[package.metadata.clbake]`"
        } else {
            "this machine has no OpenCL device to bake for, and Cargo.toml lists no targets; see \
            `cargo clbake targets`, or `cargo clbake import` for a machine that has no Rust"
        };
        return Err(message.into());
    }
    let (mut ok, mut reports) = (true, Vec::new());
    for package in &packages {
        let report = bake_package(shell, &machine, package, portable)?;
        if no_devices && report.ok {
            remind_of_devices(shell, package)?;
        }
        ok &= report.ok;
        reports.push(report.data);
    }
    Ok(Report {
        ok,
        data: json!({ "packages": reports }),
    })
}

fn bake_package(
    shell: &Shell,
    machine: &Machine,
    package: &Package,
    portable: bool,
) -> Result<Report> {
    let redacted = redact_entries(&package.folder)?;
    for file in &redacted {
        shell.status("Rewrote", &format!("{file}, which held a variable's value"));
    }
    let before = BakedFolder::read(package)?;
    let offline = machine.offline_compilers(shell, &package.targets);
    let destination = BakeOutput::new(shell, &before, portable);
    let mut records = package.records();
    let plan = Plan::new(
        &records,
        &machine.compilers(&offline),
        Goal::Entry,
        &destination,
    )?;
    let results = machine.run(shell, plan)?;
    results.add_to(&mut records);
    note_unknown_targets(&mut records, &offline);
    let has_failure = records.iter().any(|one| one.failures().next().is_some());
    let mut judgement = judge_all(shell, package, &records, true, |_| false);
    let BakeProgress {
        fresh,
        mut written,
        mut coverage,
    } = destination.finish();
    written.extend(redacted);

    let mut after = BakedFolder::read(package)?;
    for (_, entry) in after.current.values() {
        coverage.add_entry(&entry.header);
    }
    add_asked_targets(&mut coverage, package, &offline);
    let gaps = warnings_of_gaps(
        &package.name,
        &records,
        std::slice::from_ref(&coverage),
        |record, combination| after.made_for(record, combination),
    );
    let unreached = package.shortfall.as_ref().map(|one| one.message.clone());
    for warning in gaps.into_iter().chain(unreached) {
        shell.warning(&warning);
        judgement.warnings.push(warning);
    }
    // A typo or a transient failure must not cost the entries of other machines, which may be fresh again.
    let mut doomed = Vec::new();
    let ok = judgement.errors.is_empty() && !has_failure;
    if ok {
        doomed.append(&mut after.stale);
        let subjects: Vec<_> = package
            .combinations()
            .iter()
            .map(PackageCombination::subject)
            .collect();
        let mut unseen = package.disabled.clone();
        unseen.extend(after.kept.iter().filter_map(|kept| kept.program.clone()));
        coverage.forget_old_omissions(&subjects, &unseen);
    }
    // A folder with no record gets one only when it changes, and before it loses anything.
    let has_changed = !written.is_empty() || !doomed.is_empty() || coverage != before.coverage;
    if has_changed || coverage.is_recorded {
        write_record(&package.folder, &coverage)?;
    }
    let mut removed = Vec::new();
    for file in doomed {
        remove(&file.path)?;
        shell.status("Removed", &file.shown);
        removed.push(file.shown);
    }
    if has_changed {
        make_cargo_notice(package);
    }
    let kept = after.report_kept(shell);

    let summary = format!(
        "{}: {} written, {fresh} fresh, {} removed",
        package.name,
        entries(written.len()),
        removed.len()
    );
    let mut uncovered = Vec::new();
    if ok {
        uncovered = remind(shell, &before, &machine.devices)?;
        shell.status("Finished", &summary);
    } else {
        shell.error(&format!("could not bake all of {summary}"));
    }
    let data = json!({
        "package": package.name, "written": written, "fresh": fresh, "removed": removed, "kept": kept,
        "uncovered": uncovered, "errors": judgement.errors, "warnings": judgement.warnings,
    });
    Ok(Report { ok, data })
}

/// Also those that gave no entry: a vendor's bare name would hide that from `--check`.
fn add_asked_targets(coverage: &mut Coverage, package: &Package, compilers: &[OfflineCompiler]) {
    let (combinations, listed) = (package.combinations(), package.targets.names());
    for compiler in compilers {
        let target = compiler.target();
        let is_wanted = combinations
            .iter()
            .any(|one| one.subject().is_meant_for(target));
        if compiler.why_missing().is_some() || !is_wanted {
            continue;
        }
        coverage.add(target);
        for name in &listed {
            let name = Target::Offline(name.clone());
            if name.includes(target) {
                coverage.add(&name);
            }
        }
    }
}
