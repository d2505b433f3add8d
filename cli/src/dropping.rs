//! `drop`: the one way to cover less.

use crate::arguments::Selection;
use crate::baked_folder::{remove, write_record};
use crate::selecting::listed_targets;
use crate::shell::{Shell, entries};
use crate::workspace::{Workspace, root_of};
use crate::{Report, Result};
use clbake_entry::Entry;
use clbake_syntax::baked::Folder;
use clbake_syntax::coverage::{Coverage, describe, goes_with, id_of};
use serde_json::json;
use std::collections::BTreeSet;

pub fn drop(
    shell: &Shell,
    selection: &Selection,
    names: &[String],
    dependencies: bool,
) -> Result<Report> {
    let names: Vec<String> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let is_dropped = |id: &str| names.iter().any(|name| goes_with(id, name));
    let workspace = Workspace::open(selection)?;
    for member in &workspace.selected {
        for listed in listed_targets(&root_of(member))?.names() {
            if is_dropped(&listed.to_string()) {
                return Err(format!(
                    "`{}` lists {listed}, so it would be missing again; first take it out of `targets` in Cargo.toml, or out of CLBAKE_TARGETS",
                    member.name
                ));
            }
        }
    }
    let mut folders = Vec::new();
    for folder in folders_of(&workspace, dependencies) {
        let mut coverage = Coverage::recorded_in(&folder)?;
        coverage.add_files(&folder.list());
        folders.push((folder, coverage));
    }
    refuse_unknown(&names, &folders)?;

    let (mut dropped, mut removed) = (BTreeSet::new(), Vec::new());
    for (folder, coverage) in &folders {
        let mut rest = coverage.clone();
        for name in &names {
            rest.remove(name);
        }
        if rest == *coverage {
            continue;
        }
        // Those of programs that are switched off too.
        for file in folder.list() {
            if Entry::open(&file.path).is_ok_and(|entry| is_dropped(&id_of(&entry.header.target))) {
                remove(&file)?;
                removed.push(file.shown);
            }
        }
        write_record(folder, &rest)?;
        for (id, target) in coverage.members() {
            if is_dropped(id) && dropped.insert(id) {
                shell.status("Dropped", &describe(id, target));
            }
        }
    }
    shell.status("Finished", &format!("{} removed", entries(removed.len())));
    Ok(Report {
        ok: true,
        data: json!({ "dropped": dropped, "removed": removed }),
    })
}

fn folders_of(workspace: &Workspace, with_dependencies: bool) -> Vec<Folder> {
    let mut folders = Vec::new();
    for member in &workspace.selected {
        folders.push(Folder::own(&root_of(member), &member.name));
    }
    let dependencies = workspace.dependencies_folder();
    if with_dependencies && let Ok(listing) = dependencies.read_dir() {
        let names: BTreeSet<_> = listing.flatten().map(|item| item.file_name()).collect();
        for name in names {
            if dependencies.join(&name).is_dir() {
                folders.push(Folder::for_dependency(
                    &dependencies,
                    &name.to_string_lossy(),
                ));
            }
        }
    }
    folders
}

fn refuse_unknown(names: &[String], folders: &[(Folder, Coverage)]) -> Result<()> {
    let members: Vec<_> = folders
        .iter()
        .flat_map(|(_, coverage)| coverage.members())
        .collect();
    for name in names {
        if members.iter().any(|(id, _)| goes_with(id, name)) {
            continue;
        }
        let known: BTreeSet<String> = members
            .iter()
            .map(|(id, target)| describe(id, target))
            .collect();
        let known = if known.is_empty() {
            "nothing".into()
        } else {
            Vec::from_iter(known).join(", ")
        };
        return Err(format!(
            "`{name}` is not covered, so nothing was dropped; name a target, or a device by the id in brackets. Covered: {known}"
        ));
    }
    Ok(())
}
