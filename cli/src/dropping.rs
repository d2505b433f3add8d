//! `drop`: the one way to cover less, and to remove the files that `bake` keeps.

use crate::baked_folder::{remove, write_record};
use crate::selecting::listed_targets;
use crate::selection::Selection;
use crate::shell::{Shell, entries};
use crate::workspace::{Workspace, root_of};
use crate::{Report, Result};
use clbake_coverage::baked::Folder;
use clbake_coverage::{Coverage, describe, goes_with, id_of};
use clbake_entry::EXTENSION;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub fn drop(
    shell: &Shell,
    selection: &Selection,
    names: &[String],
    dependencies: bool,
) -> Result<Report> {
    let (files, names): (Vec<&String>, Vec<&String>) = names
        .iter()
        .partition(|name| Path::new(name).extension() == Some(EXTENSION.as_ref()));
    let names: Vec<String> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let is_dropped = |id: &str| names.iter().any(|name| goes_with(id, name));
    let workspace = Workspace::open(selection)?;
    for member in &workspace.selected {
        for listed in listed_targets(&root_of(member))?.names() {
            if is_dropped(&listed.to_string()) {
                return Err(format!(
                    "`{}` lists {listed}, so it would be missing again; first take it out of `targets` in Cargo.toml, or out of CLBAKE_TARGETS",
                    member.name
                ).into());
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
    let files = find_files(&files, &folders)?;

    let (mut dropped, mut removed) = (BTreeSet::new(), Vec::new());
    for (path, shown) in files {
        remove(&path)?;
        removed.push(shown);
    }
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
            if file
                .own_entry()
                .is_some_and(|entry| is_dropped(&id_of(&entry.header.target)))
            {
                remove(&file.path)?;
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

/// Each file's path, and its name in messages. It is named alone, or as messages do.
fn find_files(
    names: &[&String],
    folders: &[(Folder, Coverage)],
) -> Result<BTreeMap<PathBuf, String>> {
    let mut files = BTreeMap::new();
    for &name in names {
        let alone = Path::new(name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut matches = 0;
        for (folder, _) in folders {
            let (path, shown) = (folder.path.join(&*alone), folder.show(&alone));
            if (*name == alone || *name == shown) && path.symlink_metadata().is_ok() {
                matches += 1;
                files.insert(path, shown);
            }
        }
        if matches > 1 {
            return Err(format!(
                "several folders have `{name}`, so nothing was dropped; give its path, or choose a package with `-p`"
            ).into());
        }
        if matches == 0 {
            return Err(
                format!("no folder of baked entries has `{name}`, so nothing was dropped").into(),
            );
        }
    }
    Ok(files)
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
            "`{name}` is not covered, so nothing was dropped; name a target, a file, or a device by the id in brackets. Covered: {known}"
        ).into());
    }
    Ok(())
}
