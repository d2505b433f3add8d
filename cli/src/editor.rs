//! `editor`: tells clangd how each kernel file is compiled.

mod clang_command;
mod context;
mod copies;
mod database;
mod paths;
mod prefix;
mod undeclared;

use crate::programs;
use crate::selection::Selection;
use crate::shell::{Shell, count};
use crate::survey::{Surveyed, survey_in_place};
use crate::workspace::{Workspace, root_of, uses_clbake};
use crate::{Report, Result};
use clang_command::clang_command;
use clbake_source::Tree;
use clbake_syntax::Spec;
use context::{FileContext, contexts_of};
use database::{Database, is_own};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

type SpecAndFiles = (Spec, Tree);

pub fn editor(shell: &Shell, selection: &Selection) -> Result<Report> {
    let mut workspace = Workspace::open(selection)?;
    workspace.selected.retain(uses_clbake);
    if workspace.selected.is_empty() {
        return Err(
            "no selected package depends on clbake; name one with `-p`, or use `--workspace`"
                .into(),
        );
    }
    let mut surveyed = survey_in_place(shell, &workspace, selection)?;
    let (mut ok, mut packages) = (true, Vec::new());
    for member in &workspace.selected {
        let package = Surveyed {
            root: root_of(member),
            ..surveyed.remove(&member.id).unwrap_or_default()
        };
        let (programs, disabled) = declared_programs(&package)?;
        let unread = unread_programs(&package.root, &programs, &disabled);
        for name in &unread {
            shell.error(&format!(
                "the files of `{name}` cannot be read, so their entries stay as they are; `cargo check` tells why"
            ));
        }
        ok &= unread.is_empty();

        let mut database = Database::open(&package.root)?;
        let files = add_entries(&mut database, &package, &programs, unread.is_empty())?;
        if files.is_empty() && database.is_new() {
            shell.status("Skipped", &format!("{}: no kernel file", member.name));
            continue;
        }
        let path = database.save()?;
        let number = count(files.len(), "file", "files");
        shell.status("Wrote", &format!("{}: {number}", path.display()));
        packages.push(json!({
            "name": member.name,
            "path": path.to_string_lossy(),
            "files": Vec::from_iter(files.iter().map(|file| file.to_string_lossy())),
            "unread": unread,
        }));
    }
    Ok(Report {
        ok,
        data: json!({ "packages": packages }),
    })
}

/// Those that the features switch off come last. Their files are edited too. Also gives their names.
fn declared_programs(package: &Surveyed) -> Result<(Vec<SpecAndFiles>, Vec<String>)> {
    let mut programs = programs::read(package)?;
    if !programs.disabled.is_empty() {
        let unbuilt = Surveyed {
            calls_precompile: false,
            ..package.clone()
        };
        programs.enabled.extend(programs::read(&unbuilt)?.enabled);
    }
    let all = programs.enabled.into_iter();
    let all = all.map(|(record, tree)| (record.spec, tree)).collect();
    Ok((all, programs.disabled))
}

/// The declarations that have a mistake, such as a missing source.
fn unread_programs(root: &Path, programs: &[SpecAndFiles], disabled: &[String]) -> Vec<String> {
    let mut unread = Vec::new();
    for (name, spec) in programs::declarations(root).programs {
        // A build script need not write the files of a program that is switched off.
        let may_lack_files = spec.uses_out_dir() && disabled.contains(&name);
        if !may_lack_files && programs.iter().all(|(known, _)| *known != spec) {
            unread.push(name);
        }
    }
    unread
}

/// Returns the files that got one. `knows_all` says that every declaration could be read.
fn add_entries(
    database: &mut Database,
    package: &Surveyed,
    declared: &[SpecAndFiles],
    knows_all: bool,
) -> Result<Vec<PathBuf>> {
    let mut files = files_of(declared, package, |file| file.is_source);
    let undeclared = undeclared::programs_below(&package.root, |path| files.contains_key(path));
    // Nothing says that such a file is a whole program, so a file that includes it knows better.
    for (path, file) in files_of(&undeclared, package, |file| !file.is_source) {
        // Any entry is better than this guess, except an earlier guess.
        if database
            .entry_of(&path)
            .is_none_or(|entry| knows_all && is_own(entry))
        {
            files.entry(path).or_insert(file);
        }
    }
    for (path, file) in &files {
        let arguments = clang_command(file, &database.copies)?;
        database.set(path, arguments);
    }
    Ok(files.into_keys().collect())
}

/// Each file once: from the first program in which it `is_preferred`, or else from the first of all.
fn files_of<'a>(
    programs: &'a [SpecAndFiles],
    package: &Surveyed,
    is_preferred: impl Fn(&FileContext<'_>) -> bool,
) -> BTreeMap<PathBuf, FileContext<'a>> {
    let mut files = BTreeMap::new();
    for (spec, tree) in programs {
        for file in contexts_of(spec, tree, package) {
            let known = files.get(&file.path);
            if known.is_none_or(|known| is_preferred(&file) && !is_preferred(known)) {
                files.insert(file.path.clone(), file);
            }
        }
    }
    files
}
