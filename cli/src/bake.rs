//! `bake` and `bake --check`.

use crate::arguments::Selection;
use crate::baked_folder::BakedFolder;
use crate::machine::{Machine, Question, judge_all};
use crate::packages::{Package, select};
use crate::shell::{Shell, count, entries};
use crate::{Report, Result};
use clbake_driver::Entry;
use clbake_syntax::baked::BakedFile;
use clbake_syntax::{DeviceOutcome, Verdict};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn bake(shell: &Shell, selection: &Selection, portable: bool) -> Result<Report> {
    let packages = select(shell, selection)?;
    let machine = Machine::discover(shell)?;
    if machine.devices.is_empty() {
        return Err(
            "this machine has no OpenCL device to bake for; see `cargo clbake import` for one that has no Rust".into(),
        );
    }
    let reports = packages
        .iter()
        .map(|package| bake_package(shell, &machine, package, portable))
        .collect::<Result<Vec<Report>>>()?;
    Ok(Report {
        ok: reports.iter().all(|report| report.ok),
        data: json!({ "packages": reports.into_iter().map(|report| report.data).collect::<Value>() }),
    })
}

fn bake_package(
    shell: &Shell,
    machine: &Machine,
    package: &Package,
    portable: bool,
) -> Result<Report> {
    let folder = BakedFolder::read(package);
    let mut keys = BTreeSet::new();
    let key = |(combination, device): &Question<'_>| device.identity.key(combination.digest());
    let questions = machine
        .questions(&package.combinations())
        .into_iter()
        .filter(|question| keys.insert(key(question)));
    let (fresh, open): (Vec<Question<'_>>, Vec<_>) =
        questions.partition(|question| folder.finished(key(question), question.0).is_some());
    let compiled = machine
        .compile(shell, &open, false)
        .into_iter()
        .map(|result| Entry::verify(result?).map_err(|miss| Verdict::Failed(miss.to_string())));
    let kept = fresh.iter().filter_map(|question| {
        Some((
            question,
            Ok(folder.finished(key(question), question.0)?.clone()),
        ))
    });

    let (mut written, mut verdicts) = (Vec::new(), Vec::new());
    for ((combination, device), result) in open.iter().zip(compiled).chain(kept) {
        if let Ok(entry) = &result
            && let Some(file) = folder.put(package, *combination, entry, portable)?
        {
            shell.status(
                "Baked",
                &format!("{} for {}", combination.describe(), device.identity),
            );
            written.push(file);
        }
        verdicts.push((
            *combination,
            DeviceOutcome {
                device: device.identity.to_string(),
                verdict: result.err().unwrap_or(Verdict::Accepted(None)),
            },
        ));
    }
    let judgement = judge_all(
        shell,
        package.programs.iter().map(|(record, _)| record.clone()),
        &verdicts,
    );

    // A typo must not cost the entries of other machines: they are fresh again once it is undone.
    let doomed = folder
        .stale
        .iter()
        .chain(folder.damaged.iter().map(|(file, _)| file))
        .filter(|_| judgement.errors.is_empty());
    let removed: Vec<&BakedFile> = doomed
        .filter(|file| !written.contains(&file.shown()))
        .collect();
    for file in &removed {
        std::fs::remove_file(&file.path)
            .map_err(|error| format!("cannot remove `{}`: {error}", file.path.display()))?;
        shell.status("Removed", &file.shown());
    }
    let summary = format!(
        "{}: {} written, {} fresh, {} removed",
        package.name,
        entries(written.len()),
        fresh.len(),
        removed.len()
    );
    let ok = judgement.errors.is_empty()
        && !verdicts
            .iter()
            .any(|(_, outcome)| matches!(outcome.verdict, Verdict::Failed(_)));
    if ok {
        shell.status("Finished", &summary);
    } else {
        shell.error(&format!("could not bake all of {summary}"));
    }
    let removed: Vec<String> = removed.into_iter().map(BakedFile::shown).collect();
    let data = json!({
        "package": package.name, "written": written, "fresh": fresh.len(), "removed": removed,
        "errors": judgement.errors, "warnings": judgement.warnings,
    });
    Ok(Report { ok, data })
}

pub fn check(shell: &Shell, selection: &Selection) -> Result<Report> {
    let mut all = Vec::new();
    for package in select(shell, selection)? {
        let problems = problems(&package);
        problems
            .iter()
            .for_each(|(kind, what)| shell.print(&format!("{kind}: {what}")));
        if problems.is_empty() {
            shell.status("Fresh", &package.name);
        } else {
            let found = count(problems.len(), "problem", "problems");
            shell.error(&format!("{found} in the baked entries of `{0}`; run `cargo clbake bake -p {0}` on each device's machine, or import from there", package.name));
        }
        all.extend(
            problems
                .into_iter()
                .map(|(kind, what)| json!({ "package": package.name, "kind": kind, "what": what })),
        );
    }
    Ok(Report {
        ok: all.is_empty(),
        data: json!({ "problems": all }),
    })
}

fn problems(package: &Package) -> Vec<(&'static str, String)> {
    let folder = BakedFolder::read(package);
    let mut problems: Vec<(&str, String)> = folder
        .stale
        .iter()
        .map(|file| ("stale", file.shown()))
        .collect();
    problems.extend(
        folder
            .damaged
            .iter()
            .map(|(file, miss)| ("damaged", format!("{} ({miss})", file.shown()))),
    );
    for combination in package
        .combinations()
        .into_iter()
        .filter(|combination| !combination.is_incomplete())
    {
        if folder.devices.is_empty() {
            problems.push((
                "missing",
                format!("{} has no entry", combination.describe()),
            ));
        }
        // Whatever device one program was baked for, all are expected for.
        for device in folder
            .devices
            .iter()
            .filter(|device| combination.wants(device))
        {
            match folder.current.get(&device.key(combination.digest())) {
                None => problems.push((
                    "missing",
                    format!("{} for {device}", combination.describe()),
                )),
                Some((file, Entry { header, .. }))
                    if header.local_sizes.is_some()
                        && !header.is_finished_for(combination.local_sizes()) =>
                {
                    problems.push((
                        "stale",
                        format!("{} (finished for other local sizes)", file.shown()),
                    ));
                }
                Some(_) => {}
            }
        }
    }
    problems
}
