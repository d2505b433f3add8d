//! `check --message-format=json`: the user's own `cargo check`, and then the kernels' compilers.
//!
//! Cargo gets no variable and no folder of ours. So it does the same work as the user's next
//! `cargo check` would, and neither undoes the other's.

use super::ask_compilers;
use super::messages::MessageWriter;
use super::script_warnings::{self, ScriptWarning};
use crate::baked_folder::BakedFolder;
use crate::cargo_arguments::CargoArguments;
use crate::machine::Machine;
use crate::packages::Package;
use crate::selecting::read_members;
use crate::shell::Shell;
use crate::survey::{Survey, lacks_script_run, note_message};
use crate::workspace::{Workspace, cargo, uses_clbake};
use crate::{Report, Result};
use clbake_build::Error;
use clbake_coverage::judge;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// What a run of Cargo showed.
#[derive(Default)]
struct CargoRun {
    survey: Survey,
    warnings: Vec<ScriptWarning>,
    /// `None` if it did not get to build.
    success: Option<bool>,
}

pub fn check(shell: &Shell, arguments: &CargoArguments) -> Result<Report> {
    let formats = arguments.clone().take_values(&["--message-format"]);
    let asks_for = |kind: &str| {
        formats
            .iter()
            .any(|all| all.to_string_lossy().contains(kind))
    };
    if asks_for("json-render-diagnostics") || shell.is_json() {
        return Err(
            "`--message-format=json` goes with neither `--json` nor `json-render-diagnostics`"
                .into(),
        );
    }
    let mut workspace = Workspace::open(&arguments.workspace())?;
    if let Some(folder) = arguments.clone().take_values(&["--target-dir"]).pop() {
        workspace.set_target_folder(folder.as_ref());
    }
    let mut writer = MessageWriter::new(shell, &workspace.metadata, asks_for("short"));
    let run = run_cargo(shell, arguments, &mut writer)?;
    let Some(cargo_succeeded) = run.success else {
        return Err("`cargo check` could not start".into());
    };

    // Cargo has told why a build script did not run.
    workspace.selected.retain(|member| {
        uses_clbake(member)
            && arguments.selects(&member.name)
            && !lacks_script_run(member, &run.survey)
    });
    let checked = check_kernels(shell, &workspace, &run.survey, &mut writer);
    // Last, since a build only warns of some of those errors.
    for warning in &run.warnings {
        writer.add_script_warning(warning);
    }
    let ok = cargo_succeeded && checked.is_ok() && !writer.has_errors;
    shell.print(&json!({ "reason": "build-finished", "success": ok }).to_string());
    checked.map(|()| Report {
        ok,
        data: json!({}),
    })
}

/// Passes each message on as it comes, except the last one.
fn run_cargo(
    shell: &Shell,
    arguments: &CargoArguments,
    writer: &mut MessageWriter<'_>,
) -> Result<CargoRun> {
    let cannot_run = Error::trying_to("run cargo");
    let mut command = cargo();
    command
        .args(["check", "--color=never"])
        .args(&arguments.words);
    // A quiet Cargo drops build scripts' warnings.
    command.env("CARGO_TERM_QUIET", "false");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut cargo = command.spawn().map_err(&cannot_run)?;
    let (Some(stdout), Some(stderr)) = (cargo.stdout.take(), cargo.stderr.take()) else {
        return Err("cannot read cargo's output".into());
    };
    let is_quiet = shell.is_quiet();
    let warnings = std::thread::spawn(move || script_warnings::collect(stderr, is_quiet));

    let mut run = CargoRun::default();
    for line in BufReader::new(stdout).split(b'\n') {
        let line = line.map_err(&cannot_run)?;
        let message: Value = serde_json::from_slice(&line).unwrap_or_default();
        if message["reason"] == "build-finished" {
            run.success = message["success"].as_bool();
            continue;
        }
        if let Ok(message) = serde_json::from_slice(&line) {
            note_message(&mut run.survey, message);
        }
        writer.pass_on(&String::from_utf8_lossy(&line), message);
    }
    run.warnings = warnings.join().unwrap_or_default();
    cargo.wait().map_err(&cannot_run)?;
    Ok(run)
}

/// A dev build asks no offline compiler, and may ask no device. What it did ask is not asked again.
fn check_kernels(
    shell: &Shell,
    workspace: &Workspace,
    survey: &Survey,
    writer: &mut MessageWriter<'_>,
) -> Result<()> {
    let packages = read_members(workspace, survey)?;
    if packages.iter().all(|package| package.programs.is_empty()) {
        return Ok(());
    }
    let machine = Machine::discover(shell)?;
    for (member, package) in workspace.selected.iter().zip(&packages) {
        for (level, text) in verdicts(shell, &machine, package)? {
            writer.add(&member.id.repr, level, &text);
        }
    }
    Ok(())
}

/// Each message with its level.
fn verdicts(
    shell: &Shell,
    machine: &Machine,
    package: &Package,
) -> Result<Vec<(&'static str, String)>> {
    let mut all = Vec::new();
    if package.programs.is_empty() {
        return Ok(all);
    }
    let baked = BakedFolder::read(package).ok();
    for record in ask_compilers(shell, machine, package)? {
        let is_baked = |index: usize| {
            let digest = record.analysis.digests[index];
            baked.as_ref().is_some_and(|baked| baked.has_any(digest))
        };
        let complaints = judge(&record, false, is_baked);
        for (level, texts) in [
            ("error", complaints.errors),
            ("warning", complaints.warnings),
        ] {
            for text in texts {
                all.push((level, package.member_path.locate_in(&record.name, &text)));
            }
        }
        if record.unjudged().next().is_some() {
            let name = &record.name;
            all.push(("warning", format!("`{name}` was not checked: no device gave a verdict, and nor did clang; install one of them")));
        }
    }
    Ok(all)
}
