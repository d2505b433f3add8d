//! `build`: Cargo's build with the application's list for every package, then `verify`.

use crate::cargo_arguments::CargoArguments;
use crate::contents::Contents;
use crate::expectation::Expectation;
use crate::shell::Shell;
use crate::verify::judge_file;
use crate::workspace::{Workspace, cargo_by_content};
use crate::{Report, Result};
use cargo_metadata::{Artifact, Message, PackageId};
use clbake_build::__private::{
    DRIVERS_VARIABLE, GAPS_VARIABLE, RELEASE_VARIABLE, TARGETS_VARIABLE,
};
use clbake_build::Error;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Of a library that is shipped by itself. Windows adds a `.dll.lib` or `.dll.a`, which has no code.
const LIBRARY_EXTENSIONS: [&str; 5] = ["so", "dylib", "dll", "a", "lib"];

/// Each file, with the package that made it.
type Products = BTreeMap<PathBuf, PackageId>;

pub fn build(shell: &Shell, arguments: &CargoArguments) -> Result<Report> {
    let mut workspace = Workspace::open(&arguments.workspace())?;
    workspace
        .selected
        .retain(|member| arguments.selects(&member.name));
    let of_all = Expectation::of_members(&workspace.selected, |warning| shell.warning(warning))?;
    let Some(products) = run_cargo(shell, arguments, &of_all)? else {
        return Ok(failure(shell, "`cargo build` failed"));
    };
    if products.is_empty() {
        let error = "Cargo made no executable or shared library, so nothing was verified";
        return Ok(failure(shell, error));
    }

    let (mut ok, mut files) = (true, Vec::new());
    for (path, package) in &products {
        let contents = Contents::at(path)?;
        if contents.inventories.is_empty() {
            shell.status("Skipped", &format!("{}: no program", path.display()));
            continue;
        }
        let maker = workspace.selected.iter().find(|one| one.id == *package);
        let own = Expectation::of_members(maker, |_| {})?;
        let expectation = if own.targets.is_empty() {
            &of_all
        } else {
            &own
        };
        let mut report = judge_file(shell, path, &contents, expectation)?;
        ok &= report.ok;
        report.data["ok"] = json!(report.ok);
        files.push(report.data);
    }
    if files.is_empty() {
        return Ok(failure(
            shell,
            "no file that Cargo made holds a clbake program",
        ));
    }
    Ok(Report {
        ok,
        data: json!({ "files": files }),
    })
}

fn failure(shell: &Shell, error: &str) -> Report {
    shell.error(error);
    Report {
        ok: false,
        data: json!({ "files": [], "error": error }),
    }
}

/// `None` if the build failed. Cargo has then said why.
fn run_cargo(
    shell: &Shell,
    arguments: &CargoArguments,
    expectation: &Expectation,
) -> Result<Option<Products>> {
    let cannot_run = Error::trying_to("run cargo");
    let mut arguments = arguments.clone();
    let asked = arguments.take_values(&["--message-format"]).pop();
    let asked = asked.unwrap_or("human".into());
    let (format, passes_messages_on) = match asked.to_str() {
        Some("human") => ("json-render-diagnostics".into(), false),
        Some("short") => (
            "json-render-diagnostics,json-diagnostic-short".into(),
            false,
        ),
        _ => (asked, true),
    };
    let mut command = cargo_by_content();
    command.arg("build").arg("--message-format").arg(format);
    command.args(shell.flags_for_cargo()).args(&arguments.words);
    give_list(&mut command, expectation);

    let mut cargo = command
        .stdout(Stdio::piped())
        .spawn()
        .map_err(&cannot_run)?;
    let mut products = Products::new();
    let printed = cargo.stdout.take().map(BufReader::new);
    for line in printed.into_iter().flat_map(|all| all.split(b'\n')) {
        let line = line.map_err(&cannot_run)?;
        let message = serde_json::from_slice(&line);
        if passes_messages_on || !line.starts_with(b"{") {
            shell.print(&String::from_utf8_lossy(&line));
        }
        if let Ok(Message::CompilerArtifact(artifact)) = message {
            for path in shipped_files(&artifact) {
                products.insert(path, artifact.package_id.clone());
            }
        }
    }
    let status = cargo.wait().map_err(&cannot_run)?;
    Ok(status.success().then_some(products))
}

fn give_list(command: &mut Command, expectation: &Expectation) {
    command.env(RELEASE_VARIABLE, "1");
    if !expectation.targets.is_empty() {
        command.env(TARGETS_VARIABLE, expectation.targets.to_variable());
    }
    let gaps = expectation.accepted_gaps.iter().flatten();
    let gaps: Vec<String> = gaps.map(ToString::to_string).collect();
    if !gaps.is_empty() {
        command.env(GAPS_VARIABLE, gaps.join(","));
    }
    if let Some(drivers) = &expectation.oldest_drivers
        && !drivers.versions.is_empty()
    {
        command.env(DRIVERS_VARIABLE, drivers.to_string());
    }
}

fn shipped_files(artifact: &Artifact) -> Vec<PathBuf> {
    if let Some(executable) = &artifact.executable {
        return vec![executable.into()];
    }
    if artifact.target.is_proc_macro() || artifact.target.is_custom_build() {
        return Vec::new();
    }
    let mut files = Vec::new();
    for file in &artifact.filenames {
        let is_library = LIBRARY_EXTENSIONS.contains(&file.extension().unwrap_or_default());
        if is_library && !file.file_stem().unwrap_or_default().ends_with(".dll") {
            files.push(file.into());
        }
    }
    files
}
