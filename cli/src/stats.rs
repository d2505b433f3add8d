//! `stats`: what each kernel needs on each target, as the compilers and drivers tell it.

mod amd;
mod compiling;
mod cost;
mod intel;
mod live;
mod nvidia;
mod table;

use crate::arguments::{Denied, Stats};
use crate::contents::Contents;
use crate::describe::defines;
use crate::machine::Machine;
use crate::shell::{Shell, count};
use crate::{Report, Result};
use clbake_build::__private::TargetList;
use clbake_coverage::group_limit::{GroupLimit, items_in};
use clbake_coverage::{goes_with, id_of};
use clbake_entry::{Entry, Target};
use cost::{Cost, CostRow};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;

/// The entries to show, and a sentence for each thing that was asked for and has none.
#[derive(Default)]
struct Shown {
    entries: Vec<Entry>,
    gaps: Vec<String>,
    has_errors: bool,
}

pub fn stats(shell: &Shell, arguments: &Stats) -> Result<Report> {
    if let Some(folder) = &arguments.worker {
        return live::serve(folder).map(|()| Report {
            ok: true,
            data: json!({}),
        });
    }
    let targets =
        TargetList::parse(&arguments.target).map_err(|cause| format!("in `--target`: {cause}"))?;
    let (path, filter) = path_and_filter(arguments)?;
    let machine = Machine::discover(shell)?;
    let mut gathered = match path {
        Some(path) => in_file(path, &targets)?,
        None => compiling::in_packages(shell, &machine, &arguments.packages, &targets, &filter)?,
    };
    gathered.entries.sort_by_key(|entry| entry.key);
    gathered.entries.dedup_by_key(|entry| entry.key);
    let mut rows = Vec::new();
    for entry in gathered
        .entries
        .iter()
        .filter(|entry| is_machine_code_of_a_target(entry))
    {
        for limit in GroupLimit::all_of(&entry.header) {
            if let Some(obstacle) = limit.obstacle_to_required() {
                shell.warning(&format!("on {}, {obstacle}", entry.header.target));
            }
        }
        rows.extend(rows_of(
            entry,
            &id_of(&entry.header.target),
            &costs_in(entry),
        ));
    }
    rows.extend(live::rows(shell, &machine, &gathered.entries));
    drop(machine);
    rows.retain(|row| row.kernel.contains(&filter) || row.program.contains(&filter));
    table::sort(&mut rows);

    for gap in &gathered.gaps {
        shell.warning(gap);
    }
    if rows.is_empty() && !gathered.has_errors {
        return Err(match &*filter {
            "" => "there is no machine code to show; name targets with `--target`, and see `cargo clbake targets`".into(),
            filter => format!("no kernel or program with machine code has {filter:?} in its name").into(),
        });
    }
    shell.print(&table::table(&rows, !arguments.all));
    let mut report = Report {
        ok: !gathered.has_errors,
        data: json!({ "kernels": rows, "gaps": gathered.gaps }),
    };
    if let Some(Denied::Spills) = arguments.deny {
        deny_spills(shell, &rows, &gathered.gaps, &mut report);
    }
    Ok(report)
}

/// A word with a separator in it is a path. So is one that names a file.
fn path_and_filter(arguments: &Stats) -> Result<(Option<&Path>, String)> {
    let (mut path, mut filter) = (None, None);
    for word in &arguments.words {
        let text = word.to_string_lossy();
        let is_path = text.contains(std::path::is_separator) || Path::new(word).is_file();
        if is_path && path.is_none() {
            path = Some(Path::new(word));
        } else if let Some(first) = filter.replace(text) {
            return Err(
                format!("`{first}` is no file, and `stats` takes one path and one filter").into(),
            );
        }
    }
    Ok((path, filter.unwrap_or_default().into()))
}

fn in_file(path: &Path, targets: &TargetList) -> Result<Shown> {
    let contents = Contents::at(path)?;
    let names = Vec::from_iter(targets.names().iter().map(ToString::to_string));
    let mut gaps = contents.damaged.clone();
    let mut audit = clbake_coverage::Audit::default();
    for program in contents.programs() {
        let mut expected = Vec::from_iter(
            targets
                .single_targets()
                .into_iter()
                .filter(|(_, is_named)| *is_named)
                .map(|(id, _)| id),
        );
        let is_asked =
            |id: &&String| names.is_empty() || names.iter().any(|name| goes_with(id, name));
        expected.extend(program.requested.listed.iter().filter(is_asked).cloned());
        audit.add(&program, &expected);
    }
    gaps.extend(audit.explain(|gap| gap.lacks_code() && gap.id.contains(':')));
    let mut entries = contents.entries;
    if !names.is_empty() {
        let is_of = |entry: &Entry, name: &String| goes_with(&id_of(&entry.header.target), name);
        entries.retain(|entry| names.iter().any(|name| is_of(entry, name)));
        for name in names.iter().filter(|name| !name.contains(':')) {
            if !entries.iter().any(|entry| is_of(entry, name)) {
                gaps.push(format!("`{}` has no code for {name}", path.display()));
            }
        }
    }
    Ok(Shown {
        entries,
        gaps,
        has_errors: false,
    })
}

/// PTX has no registers until a driver assembles it.
fn is_machine_code_of_a_target(entry: &Entry) -> bool {
    matches!(&entry.header.target, Target::Offline(target) if !target.architecture.starts_with("compute_"))
}

/// One for each of the header's kernels.
fn costs_in(entry: &Entry) -> Vec<Cost> {
    let vendor = match &entry.header.target {
        Target::Offline(target) => Some(&*target.vendor),
        Target::Device(device) => device.gpu_vendor(),
    };
    let mut costs = match vendor {
        Some("nvidia") => nvidia::costs(entry),
        Some("amd") => amd::costs(entry),
        Some("intel") => intel::costs(entry),
        _ => Default::default(),
    };
    let limits = GroupLimit::all_of(&entry.header);
    let mut in_order = Vec::new();
    for (index, kernel) in entry.header.kernels.iter().enumerate() {
        let mut cost = costs.remove(&kernel.name).unwrap_or_default();
        if let Some(size) = kernel.work_group {
            let excess = limits.get(index).and_then(|limit| limit.excess(&size));
            cost.largest_group = Some(excess.map_or(items_in(&size), |(_, allowed)| allowed));
        }
        in_order.push(cost);
    }
    in_order
}

fn rows_of(entry: &Entry, target: &str, costs: &[Cost]) -> Vec<CostRow> {
    let mut rows = Vec::new();
    for (kernel, cost) in entry.header.kernels.iter().zip(costs) {
        rows.push(CostRow {
            program: entry.header.name.clone(),
            defines: defines(entry).unwrap_or_default(),
            digest: entry.program.short(),
            kernel: kernel.name.clone(),
            target: target.into(),
            is_from_driver: false,
            cost: *cost,
        });
    }
    rows
}

/// Most drivers tell no spills, so a live device counts only where it does.
fn deny_spills(shell: &Shell, rows: &[CostRow], gaps: &[String], report: &mut Report) {
    let named = |is_chosen: &dyn Fn(&CostRow) -> bool| {
        let chosen = rows.iter().filter(|row| is_chosen(row));
        Vec::from_iter(BTreeSet::from_iter(
            chosen.map(|row| format!("`{}`", row.kernel)),
        ))
    };
    let spilling = named(&|row| row.cost.spilled_bytes > Some(0));
    let is_known = |row: &CostRow| row.cost.spilled_bytes.is_some();
    let unknown =
        named(&|row| !is_known(row) && (!row.is_from_driver || !rows.iter().any(is_known)));
    if !spilling.is_empty() {
        let kernels = count(spilling.len(), "kernel spills", "kernels spill");
        shell.error(&format!("{kernels}: {}", spilling.join(", ")));
        report.ok = false;
    } else if !unknown.is_empty() || !gaps.is_empty() || !report.ok {
        shell.error(&match &unknown[..] {
            [] => "cannot tell whether there are spills, since some code is missing".into(),
            _ => format!(
                "cannot tell whether {} spill: no compiler's word on that is at hand",
                unknown.join(", ")
            ),
        });
        report.data["is_undecided"] = json!(true);
    }
}
