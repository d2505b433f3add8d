//! All that is said to Cargo, and what Cargo says of the package. No text leaves its line.

use crate::error::Error;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct ScriptPackage {
    pub name: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
}

impl ScriptPackage {
    pub fn from_environment() -> Result<Self, Error> {
        let get = |name: &str| {
            env::var_os(name)
                .ok_or_else(|| format!("{name} is not set; call clbake_build from a build script"))
        };
        Ok(Self {
            name: get("CARGO_PKG_NAME")?.to_string_lossy().into(),
            root: get("CARGO_MANIFEST_DIR")?.into(),
            out_dir: get("OUT_DIR")?.into(),
        })
    }

    /// As Cargo's `--package` takes it.
    pub fn id(&self) -> String {
        let version = env::var("CARGO_PKG_VERSION").unwrap_or_default();
        format!("{}@{version}", self.name)
    }

    pub fn is_foreign(&self) -> bool {
        clbake_syntax::is_foreign(&self.root)
    }

    pub fn is_cross_build() -> bool {
        env::var_os("TARGET") != env::var_os("HOST")
    }
}

pub fn command() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn is_release() -> bool {
    env::var_os("PROFILE").is_some_and(|profile| profile == "release")
}

/// With one colon: Cargo refuses two from a package whose `rust-version` is below 1.77.
fn say(directive: &str, text: &str) {
    for line in text.split(['\n', '\r']) {
        println!(
            "cargo:{directive}={}",
            line.replace(|c: char| c.is_control(), " ")
        );
    }
}

pub fn warning(text: &str) {
    say("warning", text);
}

/// The older directives have none for an error. Cargo shows the output of a script that fails.
pub fn fail(text: &str) -> ! {
    eprintln!("error: {text}");
    std::process::exit(1)
}

pub fn set_variable(name: &str, value: &str) {
    say("rustc-env", &format!("{name}={value}"));
}

/// The package's `links`.
pub fn links() -> Option<String> {
    let links = env::var("CARGO_MANIFEST_LINKS").ok();
    links.filter(|links| !links.is_empty())
}

/// Reaches the build scripts of the packages that depend on this one directly, if it has `links`.
pub fn tell_dependents(key: &str, lines: impl IntoIterator<Item = String>) {
    for (number, line) in lines.into_iter().enumerate() {
        say(&format!("{key}_{number}"), &line.replace(['\n', '\r'], " "));
    }
}

/// The lines of each dependency that called [`tell_dependents`] with this key.
pub fn told_by_dependencies(key: &str) -> Vec<Vec<String>> {
    let first = format!("_{}_0", key.to_uppercase());
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut names =
        Vec::from_iter(names.filter(|name| name.starts_with("DEP_") && name.ends_with(&first)));
    names.sort();
    let lines_of = |name: &String| {
        let stem = &name[..name.len() - 1];
        let lines = (0..).map_while(|number: u32| env::var(format!("{stem}{number}")).ok());
        lines.collect()
    };
    names.iter().map(lines_of).collect()
}

pub fn watch_variables<'a>(names: impl IntoIterator<Item = &'a str>) {
    for name in names {
        say("rerun-if-env-changed", name);
    }
}

/// `path` must be one that [`is_sayable`].
pub fn watch_path(path: &Path) {
    say("rerun-if-changed", &path.to_string_lossy());
}

/// Whether Cargo would read this path back unchanged from a directive.
pub fn is_sayable(path: &Path) -> bool {
    path.to_str()
        .is_some_and(|text| !text.contains(char::is_control) && text.trim() == text)
}
