//! `cargo clbake`: bakes binaries into a package, and shows what clbake holds.

mod arguments;
mod bake;
mod baked_folder;
mod cache;
mod check;
mod describe;
mod devices;
mod import;
mod inspect;
mod interrupt;
mod machine;
mod packages;
mod shell;

use arguments::{Arguments, Command};
use clap::Parser;
use serde_json::{Value, json};
use shell::Shell;
use std::process::ExitCode;

/// What a command found: `data` is printed under `--json`.
struct Report {
    ok: bool,
    data: Value,
}

/// An `Err` means that the command could not do its work at all.
type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words = std::env::args_os()
        .enumerate()
        .filter(|(index, word)| *index != 1 || word != "clbake");
    let arguments = Arguments::parse_from(words.map(|(_, word)| word));
    let shell = Shell::new(&arguments);
    let result = match &arguments.command {
        Command::Bake {
            packages,
            check: true,
            ..
        } => bake::check(&shell, packages),
        Command::Bake {
            packages, portable, ..
        } => bake::bake(&shell, packages, *portable),
        Command::Import {
            folder,
            packages,
            portable,
        } => import::import(&shell, packages, folder, *portable),
        Command::Check { packages } => check::check(&shell, packages),
        Command::Devices => devices::devices(&shell),
        Command::Inspect { path } => inspect::inspect(&shell, path),
        Command::Cache { action } => cache::cache(&shell, action),
    };
    let (mut data, code) = match result {
        Ok(Report { ok, data }) => (data, u8::from(!ok)),
        Err(error) => {
            shell.error(&error);
            (json!({ "error": error }), 2)
        }
    };
    data["ok"] = json!(code == 0);
    shell.json(&data);
    ExitCode::from(code)
}
