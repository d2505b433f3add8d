//! All that is said to Cargo, and what Cargo says of the package. No text leaves its line.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

pub struct Package {
    pub name: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
}

impl Package {
    pub fn from_environment() -> Result<Self, String> {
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

    /// Whether it was downloaded or vendored, and so is not the user's to mend.
    pub fn is_foreign(&self) -> bool {
        let home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let is_downloaded = home.is_some_and(|home| {
            ["registry", "git"]
                .iter()
                .any(|folder| self.root.starts_with(home.join(folder)))
        });
        is_downloaded || self.root.join(".cargo-checksum.json").exists()
    }

    pub fn is_cross_build() -> bool {
        env::var_os("TARGET") != env::var_os("HOST")
    }
}

fn say(directive: &str, text: &str) {
    for line in text.split(['\n', '\r']) {
        println!(
            "cargo::{directive}={}",
            line.replace(|c: char| c.is_control(), " ")
        );
    }
}

pub fn warning(text: &str) {
    say("warning", text);
}

pub fn error(text: &str) {
    say("error", text);
}

pub fn set_variable(name: &str, value: &str) {
    say("rustc-env", &format!("{name}={value}"));
}

pub fn watch_variables<'a>(names: impl IntoIterator<Item = &'a str>) {
    names
        .into_iter()
        .for_each(|name| say("rerun-if-env-changed", name));
}

/// The paths whose change must run the build script again.
pub struct Watched {
    out_dir: PathBuf,
    paths: BTreeSet<PathBuf>,
}

impl Watched {
    pub fn new(package: &Package) -> Self {
        Self {
            out_dir: package
                .out_dir
                .canonicalize()
                .unwrap_or_else(|_| package.out_dir.clone()),
            paths: BTreeSet::new(),
        }
    }

    /// Cargo reruns a script on every build for a path that is missing, or that the build itself
    /// changes. Returns whether the path is watched.
    pub fn add(&mut self, path: &Path) -> bool {
        let steady = self.paths.contains(path)
            || path.canonicalize().is_ok_and(|real| {
                !real.starts_with(&self.out_dir) && !self.out_dir.starts_with(&real)
            });
        if steady && !self.paths.contains(path) {
            match path.ancestors().find(|above| is_sayable(above)) {
                Some(above) if above != path => return self.add(above),
                _ => drop(self.paths.insert(path.into())),
            }
        }
        steady
    }

    pub fn add_all<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            self.add(path);
        }
    }

    /// For a file that could appear: watches its folder, or the one above if that is missing too.
    pub fn add_absent(&mut self, path: &Path) {
        if let Some(folder) = path
            .ancestors()
            .skip(1)
            .take(2)
            .find(|folder| folder.is_dir() && folder.iter().count() > 2)
        {
            self.add(folder);
        }
    }

    /// `own_folder` is in `OUT_DIR`, and dated so that only a change by someone else counts.
    pub fn announce(&self, own_folder: &Path) {
        for path in self
            .paths
            .iter()
            .map(PathBuf::as_path)
            .chain([own_folder])
            .filter(|path| is_sayable(path))
        {
            say("rerun-if-changed", &path.to_string_lossy());
        }
    }
}

fn is_sayable(path: &Path) -> bool {
    path.to_str()
        .is_some_and(|text| !text.contains(char::is_control) && text.trim() == text)
}
