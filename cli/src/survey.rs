//! Runs `cargo check`, to learn what only a build knows: each build script's `out_dir` sources and
//! what it passes to `Build::declare`, and which dependencies declare programs.

use crate::Result;
use crate::selection::Selection;
use crate::shell::Shell;
use crate::workspace::{Workspace, cargo, cargo_by_content};
use cargo_metadata::{Artifact, Message, Package as Member, PackageId};
use clbake_build::__private::SURVEY_VARIABLE;
use clbake_build::Error;
use clbake_coverage::baked::DEPENDENCIES_VARIABLE;
use clbake_syntax::{Precompile, out_dir};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

const MESSAGE_FORMAT: &str = "--message-format=json-render-diagnostics";

/// What the build showed of one package.
#[derive(Clone, Default)]
pub struct Surveyed {
    pub root: PathBuf,
    pub out_dir: Option<PathBuf>,
    pub calls_precompile: bool,
    pub features: Vec<String>,
    /// If it is a library that declares programs: where its macros looked for an application's
    /// entries, which is empty if they were not told.
    pub looks_in: Option<PathBuf>,
}

pub type Survey = BTreeMap<PackageId, Surveyed>;

/// In a folder of its own, with no driver touched. Any error fails it.
pub fn survey(shell: &Shell, workspace: &Workspace, selection: &Selection) -> Result<Survey> {
    let (survey, failure) = run(shell, workspace, cargo_check(workspace, selection))?;
    failure.map_or(Ok(survey), Err)
}

/// With the user's own `cargo check`, whose results their builds share. Errors in the code do not
/// matter, as long as the selected packages' build scripts have run.
pub fn survey_in_place(
    shell: &Shell,
    workspace: &Workspace,
    selection: &Selection,
) -> Result<Survey> {
    let mut members = workspace.selected.iter();
    if members.all(|member| !lacks_script_run(member, &Survey::new())) {
        return Ok(Survey::new());
    }
    let mut command = cargo();
    command.args(["check", "--quiet", "--keep-going", MESSAGE_FORMAT]);
    command.args(selection.flags());
    let (survey, failure) = run(shell, workspace, command)?;
    let mut members = workspace.selected.iter();
    match failure {
        Some(error) if members.any(|member| lacks_script_run(member, &survey)) => Err(error),
        _ => Ok(survey),
    }
}

/// Whether the package has a build script, and that has not run to its end.
pub fn lacks_script_run(member: &Member, survey: &Survey) -> bool {
    let has_script = member.targets.iter().any(|target| target.is_custom_build());
    has_script
        && survey
            .get(&member.id)
            .is_none_or(|package| package.out_dir.is_none())
}

/// What Cargo showed, and its errors if it failed.
fn run(
    shell: &Shell,
    workspace: &Workspace,
    mut command: Command,
) -> Result<(Survey, Option<Error>)> {
    let names: Vec<&str> = workspace
        .selected
        .iter()
        .map(|member| member.name.as_str())
        .collect();
    shell.status("Surveying", &names.join(", "));
    let spinner = shell
        .progress("Checking", None)
        .with_message("with cargo check");
    let output = command.output();
    drop(spinner);
    let output = output.map_err(Error::trying_to("run cargo"))?;
    let mut survey = Survey::new();
    for message in Message::parse_stream(&output.stdout[..]).flatten() {
        note_message(&mut survey, message);
    }
    let printed = String::from_utf8_lossy(&output.stderr);
    let failure = format!("`cargo check` failed:\n{}", printed.trim_end());
    Ok((survey, (!output.status.success()).then(|| failure.into())))
}

pub fn note_message(packages: &mut Survey, message: Message) {
    match message {
        Message::BuildScriptExecuted(script) => {
            let package = packages.entry(script.package_id).or_default();
            package.calls_precompile = script
                .env
                .iter()
                .any(|(name, _)| name == out_dir::RAN_VARIABLE);
            package.out_dir = Some(script.out_dir.into());
        }
        Message::CompilerArtifact(artifact) => {
            let looks_in = variable_read_by(&artifact);
            let package = packages.entry(artifact.package_id).or_default();
            package.root = artifact.manifest_path.into();
            package.root.pop();
            package.features = artifact.features;
            if looks_in.is_some() {
                package.looks_in = looks_in;
            }
        }
        _ => {}
    }
}

fn cargo_check(workspace: &Workspace, selection: &Selection) -> Command {
    let metadata = &workspace.metadata;
    let mut command = cargo_by_content();
    command.args(["check", "--quiet", "--all-targets", MESSAGE_FORMAT]);
    command
        .arg("--manifest-path")
        .arg(metadata.workspace_root.join("Cargo.toml"));
    // A folder of its own, so that the user's next build finds theirs untouched.
    command
        .arg("--target-dir")
        .arg(metadata.target_directory.join("clbake"));
    for member in &workspace.selected {
        command.arg(format!("--package={}@{}", member.name, member.version));
    }
    command.args(selection.feature_flags());
    command.env(SURVEY_VARIABLE, "1");
    // Set, so that a `require` under `[env]` does not stop the very command that would satisfy it.
    command.env(Precompile::VARIABLE, "off");
    command
}

/// Every `cl_program!` reads the variable, and rustc lists what was read in its `.d` file. Cargo
/// does not give `[env]` to a subcommand, so only this tells what a build really sees.
fn variable_read_by(artifact: &Artifact) -> Option<PathBuf> {
    let library = artifact.filenames.first()?;
    let stem = library.file_stem()?.strip_prefix("lib")?;
    let list = std::fs::read_to_string(library.with_file_name(format!("{stem}.d"))).ok()?;
    let start = format!("# env-dep:{DEPENDENCIES_VARIABLE}");
    let rest = list.lines().find_map(|line| line.strip_prefix(&start))?;
    let value = rest.strip_prefix('=').unwrap_or_default();
    Some(value.replace(r"\\", r"\").into())
}

/// The name in a package id, which leaves it out where the URL ends with it.
pub fn name_in(id: &str) -> &str {
    let (url, fragment) = id.rsplit_once('#').unwrap_or((id, ""));
    if let Some((name, _version)) = fragment.split_once('@') {
        return name;
    }
    let path = url.split('?').next().unwrap_or(url);
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_package_id_gives_its_name() {
        for id in [
            "registry+https://example.org/index#blur@1.0.0",
            "git+https://example.org/filters?branch=a/b#blur@1.0.0",
            "git+https://example.org/blur?branch=a/b#1.0.0",
            "path+file:///a/blur#1.0.0",
        ] {
            assert_eq!(name_in(id), "blur");
        }
    }
}
