//! `cargo clbake`: builds and verifies a release, bakes binaries, and shows what clbake holds.

mod arguments;
mod bake;
mod bake_check;
mod bake_output;
mod baked_folder;
mod building;
mod cache;
mod cargo_arguments;
mod check;
mod contents;
mod describe;
mod devices;
mod doctor;
mod driver_needs;
mod dropping;
mod editor;
mod expectation;
mod generated;
mod import;
mod inspect;
mod interrupt;
mod kept_files;
mod machine;
mod packages;
mod packaging;
mod problems;
mod programs;
mod remedies;
mod reminders;
mod selecting;
mod selection;
mod shell;
mod stats;
mod survey;
mod targets;
#[cfg(unix)]
mod testing;
mod unreached;
mod verify;
mod workspace;

use arguments::{Command, CommandLine};
use clbake_build::Error;
use serde_json::{Value, json};
use shell::Shell;
use std::process::ExitCode;

/// What a command found: `data` is printed under `--json`. With `is_undecided` in it, the status is 2.
struct Report {
    ok: bool,
    data: Value,
}

/// An `Err` means that the command could not do its work at all.
type Result<T> = std::result::Result<T, Error>;

fn main() -> ExitCode {
    let arguments = CommandLine::read();
    let shell = Shell::new(&arguments);
    let result = match &arguments.command {
        Command::Build { cargo } => building::build(
            &shell,
            &cargo_arguments::CargoArguments {
                words: cargo.clone(),
            },
        ),
        #[cfg(unix)]
        Command::Test { cargo } => testing::test(
            &shell,
            &cargo_arguments::CargoArguments {
                words: cargo.clone(),
            },
        ),
        #[cfg(not(unix))]
        Command::Test { .. } => Err("`cargo clbake test` needs Linux or macOS".into()),
        Command::Verify(arguments) => verify::verify(&shell, arguments),
        Command::Bake {
            packages,
            check: true,
            dependencies,
            ..
        } => bake_check::check(&shell, packages, *dependencies),
        Command::Bake {
            packages,
            no_devices,
            portable,
            dependencies,
            ..
        } => bake::bake(&shell, packages, *no_devices, *portable, *dependencies),
        Command::Import {
            folder,
            packages,
            portable,
            dependencies,
        } => import::import(&shell, packages, folder, *portable, *dependencies),
        Command::Drop {
            names,
            packages,
            dependencies,
        } => dropping::drop(&shell, packages, names, *dependencies),
        Command::Targets { manifest_path } => targets::targets(&shell, manifest_path.as_deref()),
        Command::Check {
            cargo: Some(cargo), ..
        } => check::as_cargo::check(&shell, cargo),
        Command::Check { packages, .. } => check::check(&shell, packages),
        Command::Editor { packages } => editor::editor(&shell, packages),
        Command::Stats(arguments) => stats::stats(&shell, arguments),
        Command::Devices => devices::devices(&shell),
        Command::Doctor(arguments) => doctor::doctor(&shell, arguments),
        Command::Inspect { path } => inspect::inspect(&shell, path),
        Command::Cache { action } => cache::cache(&shell, action),
    };
    let (mut data, code) = match result {
        Ok(Report { data, .. }) if data["is_undecided"] == true => (data, 2),
        Ok(Report { ok, data }) => (data, u8::from(!ok)),
        Err(error) => {
            let error = error.to_string();
            shell.error(&error);
            (json!({ "error": error }), 2)
        }
    };
    data["ok"] = json!(code == 0);
    shell.json(&data);
    ExitCode::from(code)
}
