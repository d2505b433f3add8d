//! The command line.

use crate::cargo_arguments::CargoArguments;
use crate::selection::Selection;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;

/// Builds and verifies a release with its OpenCL binaries, bakes them, and shows what clbake holds.
#[derive(Parser)]
#[command(name = "cargo-clbake", bin_name = "cargo clbake", version)]
#[command(
    after_help = "Exit status: 0 if all is well, 1 if a problem was found, 2 if the command could not run."
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no status lines
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

impl CommandLine {
    pub fn read() -> Self {
        let mut words: Vec<_> = std::env::args_os().collect();
        // Cargo passes the subcommand's own name first.
        if words.get(1).is_some_and(|word| word == "clbake") {
            words.remove(1);
        }
        let of_cargo_check = take_cargo_checks_arguments(&mut words);
        let mut arguments = Self::parse_from(&words);
        if let Command::Check { cargo, .. } = &mut arguments.command {
            *cargo = of_cargo_check;
        }
        // clap drops a `--` that comes before all of Cargo's arguments.
        if let Command::Test { cargo } = &mut arguments.command
            && words
                .iter()
                .rev()
                .nth(cargo.len())
                .is_some_and(|word| word == "--")
        {
            cargo.insert(0, "--".into());
        }
        // Once one of Cargo's arguments has come, clap takes all the rest for Cargo's too.
        if let Command::Build { cargo } | Command::Test { cargo } = &mut arguments.command {
            let end = cargo
                .iter()
                .position(|word| word == "--")
                .unwrap_or(cargo.len());
            let of_the_harness = cargo.split_off(end);
            let mut rest = CargoArguments {
                words: std::mem::take(cargo),
            };
            arguments.json |= rest.take_flag(&["--json"]);
            arguments.quiet |= rest.take_flag(&["--quiet", "-q"]);
            if let Some(when) = rest.take_values(&["--color"]).pop() {
                let alone = [
                    "cargo-clbake".into(),
                    "--color".into(),
                    when,
                    "build".into(),
                ];
                arguments.color = Self::parse_from::<_, OsString>(alone).color;
            }
            *cargo = [rest.words, of_the_harness].concat();
        }
        arguments
    }
}

/// With a JSON `--message-format`, `check` stands in for `cargo check`, and all but our own flags are Cargo's.
fn take_cargo_checks_arguments(words: &mut Vec<OsString>) -> Option<CargoArguments> {
    let mut rest = CargoArguments {
        words: words.get(1..)?.to_vec(),
    };
    let mut own = Vec::from(["cargo-clbake", "check"].map(OsString::from));
    for flags in [["--quiet", "-q"], ["--json", "--json"], ["--help", "-h"]] {
        if rest.take_flag(&flags) {
            own.push(flags[0].into());
        }
    }
    if let Some(when) = rest.take_values(&["--color"]).pop() {
        own.extend(["--color".into(), when]);
    }
    let formats = rest.clone().take_values(&["--message-format"]);
    let is_json = |format: &OsString| format.as_encoded_bytes().starts_with(b"json");
    if rest.words.first()? != "check" || !formats.iter().any(is_json) {
        return None;
    }
    rest.words.remove(0);
    *words = own;
    Some(rest)
}

#[derive(Subcommand)]
pub enum Command {
    /// Run `cargo build` with the application's targets for every package, and verify what it makes
    Build {
        /// Those of `cargo build`, such as --release or --target
        #[arg(
            value_name = "CARGO'S ARGUMENTS",
            trailing_var_arg = true,
            allow_hyphen_values = true
        )]
        cargo: Vec<OsString>,
    },
    /// Run `cargo test` on Oclgrind, and fail on any stray access, race or divergent barrier
    Test {
        /// Those of `cargo test`; and `--as VENDOR`, to run only under that vendor's defines and local sizes
        #[arg(
            value_name = "CARGO'S ARGUMENTS",
            trailing_var_arg = true,
            allow_hyphen_values = true
        )]
        cargo: Vec<OsString>,
    },
    /// Fail unless every program in a built file has code for every target; needs no driver or compiler
    Verify(Verify),
    /// Compile every declared program for this machine's devices and the listed targets, into the package's clbake/ folder
    Bake {
        /// With no driver, fail if an entry is stale, damaged or missing
        #[arg(long, conflicts_with_all = ["portable", "no_devices"])]
        check: bool,
        /// Leave out this machine's devices, as for a library that is to be published
        #[arg(long, conflicts_with = "portable")]
        no_devices: bool,
        /// Let entries serve other devices of their architecture, where the vendor allows it
        #[arg(long)]
        portable: bool,
        /// Include the dependencies' programs, whose entries go into the workspace's clbake/dependencies/
        #[arg(long)]
        dependencies: bool,
        #[command(flatten)]
        packages: Selection,
    },
    /// Adopt the matching entries of a run-time cache into the package's clbake/ folder
    Import {
        /// The cache's folder, or a copy of it
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Let entries serve other devices of their architecture, where the vendor allows it
        #[arg(long)]
        portable: bool,
        /// Include the dependencies' programs, whose entries go into the workspace's clbake/dependencies/
        #[arg(long)]
        dependencies: bool,
        #[command(flatten)]
        packages: Selection,
    },
    /// Stop covering some devices or targets, and remove their entries
    Drop {
        /// A target, a vendor, a device's id as clbake/coverage.txt has it, or a file that `bake` keeps
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
        /// Also from the entries that are kept for dependencies
        #[arg(long)]
        dependencies: bool,
        #[command(flatten)]
        packages: Selection,
    },
    /// List the targets that need no device, and the compiler found for each or how to get it
    Targets {
        /// The path to the Cargo.toml whose targets are marked
        #[arg(long, value_name = "PATH")]
        manifest_path: Option<PathBuf>,
    },
    /// Compile everything for errors only, and look for files that `cargo package` would leave out
    Check {
        /// With json, also check the Rust code, print Cargo's messages, and take all of `cargo check`'s arguments
        #[arg(long, value_name = "FORMAT", value_parser = ["human", "json"])]
        message_format: Option<String>,
        /// Those of `cargo check`, if the format is JSON.
        #[arg(skip)]
        cargo: Option<CargoArguments>,
        #[command(flatten)]
        packages: Selection,
    },
    /// Write compile_commands.json, with which clangd understands the kernels' files
    Editor {
        #[command(flatten)]
        packages: Selection,
    },
    /// Show each kernel's registers, spills and memory on each target; needs no GPU
    Stats(Stats),
    /// Show each device's identity, and how its binaries are finished
    Devices,
    /// Run built-in kernels on each device by every route, and compare with a plain source build
    Doctor(Doctor),
    /// Show the entries in a file, a folder or an executable, and whether this machine would use them
    Inspect {
        /// An entry, a folder of entries, or a built executable
        path: PathBuf,
    },
    /// Look after the run-time cache
    Cache {
        #[command(subcommand)]
        action: CacheAction,
    },
}

#[derive(Subcommand)]
pub enum CacheAction {
    /// Print the cache's folder
    Dir,
    /// List the entries, the most recently used first
    List,
    /// Fail if an entry is damaged
    Verify,
    /// Remove leftovers, damaged entries, and the least recently used entries beyond the limit
    Prune {
        /// The limit, such as 500M [default: CLBAKE_CACHE_SIZE, or 1G]
        #[arg(long, value_name = "SIZE", value_parser = clbake_entry::parse_size)]
        max_size: Option<u64>,
    },
    /// Remove all of clbake's files, and no others
    Clear,
}

#[derive(Args)]
pub struct Verify {
    /// An executable or a shared library, for any system
    pub path: PathBuf,
    /// Targets and vendors, with commas between [default: the package's list]
    #[arg(long, value_name = "NAMES")]
    pub expect: Vec<String>,
    /// The package whose list is expected
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// The path to its Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl Verify {
    pub fn selection(&self) -> Selection {
        Selection {
            packages: Vec::from_iter(self.package.clone()),
            manifest_path: self.manifest_path.clone(),
            ..Selection::default()
        }
    }
}

#[derive(Args)]
pub struct Doctor {
    /// Only the devices that have this in their own or their platform's name, in any case
    #[arg(
        long,
        value_name = "PART",
        default_value = "",
        hide_default_value = true
    )]
    pub device: String,
    /// Only the checks whose names have one of these parts
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Serve as a worker: for this device, with this file as standard output
    #[arg(long, hide = true, num_args = 2)]
    pub worker: Option<Vec<PathBuf>>,
}

#[derive(Args)]
pub struct Stats {
    /// A built file, an entry or a folder of entries, instead of the package; and part of a kernel's or program's name
    #[arg(value_name = "PATH|FILTER", num_args = 0..=2)]
    pub words: Vec<OsString>,
    /// Targets and vendors, with commas between [default: all that a file holds; the package's list, or else every vendor]
    #[arg(long, value_name = "NAMES")]
    pub target: Vec<String>,
    /// Give each target a line, even where several agree
    #[arg(long)]
    pub all: bool,
    /// Exit with 1 if there is any, and with 2 if that cannot be known
    #[arg(long, value_name = "WHAT")]
    pub deny: Option<Denied>,
    /// Serve as a worker, on the entries in this folder
    #[arg(long, hide = true)]
    pub worker: Option<PathBuf>,
    #[command(flatten)]
    pub packages: Selection,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Denied {
    /// Registers that do not fit, and go to memory
    Spills,
}
