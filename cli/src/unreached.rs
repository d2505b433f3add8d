//! The libraries that an application's list of targets does not reach, from what a survey showed.

use crate::packages::Package;
use crate::selection::Selection;
use crate::survey::{Surveyed, name_in};
use crate::{Result, programs};
use cargo_metadata::{Package as Member, PackageId};
use clbake_build::__private::{
    Application, CompiledFor, Library, Shortfall, cargo_tree, users_of_clbake,
};
use clbake_build::Error;
use clbake_coverage::baked::Folder;
use std::collections::BTreeMap;

/// `all` are the packages that the command works on, among them `application`.
pub fn shortfall(
    member: &Member,
    application: &Package,
    all: &[Package],
    surveyed: &BTreeMap<PackageId, Surveyed>,
    selection: &Selection,
) -> Result<Option<Shortfall>> {
    let mut candidates = Vec::new();
    for (id, library) in surveyed {
        if library.looks_in.is_some() && *id != member.id {
            candidates.push((name_in(&id.repr), library));
        }
    }
    if application.targets.is_empty() || candidates.is_empty() {
        return Ok(None);
    }
    // A survey also builds what only tests and other members use.
    let linked = linked_libraries(member, selection)?;
    let mut libraries = Vec::new();
    for (name, surveyed) in candidates {
        if linked.iter().any(|known| known == name) {
            let is_worked_on =
                |package: &Package| package.name == name && package.folder.is_for_dependency;
            libraries.push(library(name, surveyed, all.iter().any(is_worked_on))?);
        }
    }
    let own = application.programs.iter().map(|(record, _)| &record.spec);
    let application = Application {
        name: &application.name,
        targets: &application.targets,
        accepted_gaps: &application.accepted_gaps,
        programs: own.collect(),
    };
    Ok(application.shortfall(&libraries))
}

fn linked_libraries(member: &Member, selection: &Selection) -> Result<Vec<String>> {
    let id = format!("{}@{}", member.name, member.version);
    let mut command = cargo_tree(member.manifest_path.as_ref(), &id);
    let mut own = selection.clone();
    // Cargo refuses features that only other members have.
    own.features = selection
        .features
        .iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|name| member.features.contains_key(*name) || has_owner(member, name))
        .map(String::from)
        .collect();
    let output = command.args(own.feature_flags()).output();
    let output = output.map_err(Error::trying_to("run cargo"))?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`cargo tree` failed:\n{}", printed.trim_end()).into());
    }
    let users = users_of_clbake(&String::from_utf8_lossy(&output.stdout));
    Ok(users.into_iter().map(|user| user.name).collect())
}

/// Whether a feature such as `blur/half` is the member's, or one of its dependencies'.
fn has_owner(member: &Member, feature: &str) -> bool {
    let Some((owner, _)) = feature.split_once('/') else {
        return false;
    };
    let mut dependencies = member.dependencies.iter();
    member.name == owner
        || dependencies.any(|one| one.rename.as_ref().unwrap_or(&one.name) == owner)
}

/// One that the command itself bakes or checks is that command's to report on.
fn library(name: &str, surveyed: &Surveyed, is_worked_on: bool) -> Result<Library> {
    let programs = programs::read(surveyed)?.enabled;
    let compiled_for = match programs.first() {
        _ if is_worked_on => CompiledFor::Unknown,
        Some((record, _)) if surveyed.calls_precompile => {
            CompiledFor::Targets(record.requested.listed.clone())
        }
        _ => CompiledFor::Nothing,
    };
    let mut folders = vec![Folder::own(&surveyed.root, name)];
    if let Some(dependencies) = surveyed.looks_in.as_ref().filter(|path| path.is_absolute()) {
        folders.push(Folder::for_dependency(dependencies, name));
    }
    Ok(Library {
        name: name.into(),
        programs: programs
            .into_iter()
            .map(|(record, _)| record.spec)
            .collect(),
        compiled_for,
        folders,
    })
}
