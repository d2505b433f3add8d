//! Which packages and features a command works on.

use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Package selection")]
pub struct Selection {
    /// The package to work on; may be repeated
    #[arg(short, long = "package", value_name = "NAME")]
    pub packages: Vec<String>,
    /// Work on every package of the workspace that depends on clbake
    #[arg(long, conflicts_with = "packages")]
    pub workspace: bool,
    /// The path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Features to activate, with spaces or commas between
    #[arg(short = 'F', long, value_name = "FEATURES")]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    pub all_features: bool,
    /// Do not activate the default features
    #[arg(long)]
    pub no_default_features: bool,
}

impl Selection {
    /// All of it, as Cargo takes it.
    pub fn flags(&self) -> Vec<OsString> {
        let mut flags = Vec::from_iter(self.feature_flags().into_iter().map(OsString::from));
        for package in &self.packages {
            flags.push(format!("--package={package}").into());
        }
        if self.workspace {
            flags.push("--workspace".into());
        }
        if let Some(path) = &self.manifest_path {
            flags.extend(["--manifest-path".into(), path.into()]);
        }
        flags
    }

    /// As Cargo takes them.
    pub fn feature_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for features in &self.features {
            flags.push(format!("--features={features}"));
        }
        if self.all_features {
            flags.push("--all-features".into());
        }
        if self.no_default_features {
            flags.push("--no-default-features".into());
        }
        flags
    }
}
