//! Where compilers are looked for, beyond each vendor's own places, and which of several comes first.

use crate::compilers::tools;
use crate::error::Error;
use crate::worker::{Pool, Toolchain};
use clbake_entry::is_older_version;
use std::cmp::Ordering;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Lists folders, as `PATH` does.
pub const COMPILERS_VARIABLE: &str = "CLBAKE_COMPILERS";
pub const CONDA_VARIABLE: &str = "CONDA_PREFIX";

/// Within a root. They fit a bare folder, a conda environment and an unpacked package.
pub const TOOL_FOLDERS: [&str; 3] = ["", "bin", "usr/bin"];

/// In the folder where a tool is asked.
pub const EMPTY_FILE: &str = "empty";

pub struct Search<'a> {
    pool: &'a Pool,
    /// As the variable has them.
    pub listed: Vec<PathBuf>,
    /// Those, and the folders right inside them.
    pub named_roots: Vec<PathBuf>,
    pub conda: Option<PathBuf>,
    pub warnings: Vec<String>,
}

/// The compilers of one vendor.
#[derive(Default)]
pub struct Installed {
    /// A target takes the first that is fit for it.
    pub toolchains: Vec<Toolchain>,
    /// What to say if there is none.
    pub why_none: String,
}

impl Installed {
    /// Leaves out one that was found before under another name.
    pub fn add(&mut self, found: Result<Toolchain, Error>) {
        match found {
            Ok(toolchain) if self.has(&toolchain.files[0]) => {}
            Ok(toolchain) => self.toolchains.push(toolchain),
            Err(cause) => self.why_none = cause.to_string(),
        }
    }

    /// A compiler's code goes only to drivers that are no older, so the oldest reaches most.
    pub fn put_oldest_first(&mut self) {
        self.toolchains.sort_by(|a, b| {
            let (a, b) = (&a.least_driver_version, &b.least_driver_version);
            match (is_older_version(a, b), is_older_version(b, a)) {
                (true, _) => Ordering::Less,
                (_, true) => Ordering::Greater,
                _ => Ordering::Equal,
            }
        });
    }

    pub fn fit_for(&self, architecture: &str) -> Option<&Toolchain> {
        let mut toolchains = self.toolchains.iter();
        toolchains.find(|toolchain| toolchain.is_fit_for(architecture))
    }

    pub fn has(&self, tool: &Path) -> bool {
        let real = tool.canonicalize().ok();
        let mut tools = self.toolchains.iter().map(|known| &known.files[0]);
        tools.any(|known| known.canonicalize().ok() == real)
    }
}

impl<'a> Search<'a> {
    pub fn new(pool: &'a Pool) -> Self {
        let conda = env::var_os(CONDA_VARIABLE).map(PathBuf::from);
        let mut search = Self {
            pool,
            listed: Vec::new(),
            named_roots: Vec::new(),
            conda: conda.filter(|folder| folder.is_absolute()),
            warnings: Vec::new(),
        };
        for folder in env::split_paths(&env::var_os(COMPILERS_VARIABLE).unwrap_or_default()) {
            if folder.is_absolute() {
                search.named_roots.push(folder.clone());
                search.named_roots.extend(folders_in(&folder));
                search.listed.push(folder);
            } else if !folder.as_os_str().is_empty() {
                search.warnings.push(format!(
                    "`{}` in {COMPILERS_VARIABLE} is not searched: give an absolute path, since each package is built in its own folder",
                    folder.display()
                ));
            }
        }
        search
    }

    /// Each of `inside`, within each root.
    pub fn folders(&self, inside: &[&str]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for root in self.named_roots.iter().chain(&self.conda) {
            folders.extend(inside.iter().map(|folder| root.join(folder)));
        }
        folders
    }

    /// Only those named `bin`: `PATH` can also hold such as all of Windows.
    pub fn tool_folders_to_watch(&self) -> Vec<PathBuf> {
        let mut folders = tools::path_folders();
        folders.extend(self.conda.iter().map(|conda| conda.join("bin")));
        folders.retain(|folder| folder.is_absolute() && folder.ends_with("bin"));
        folders
    }

    /// What a tool prints, followed by any small files that it writes instead. Empty if it cannot be run.
    pub fn ask(&self, tool: &Path, arguments: &[&str]) -> String {
        let printed = self.pool.in_folder(|folder| {
            let own = folder.join("own");
            std::fs::create_dir(&own).ok()?;
            std::fs::write(own.join(EMPTY_FILE), "").ok()?;
            let mut command = Command::new(tool);
            command.args(arguments).current_dir(&own);
            let (_, mut printed) = self.pool.run_tool(&mut command, folder).ok()?;
            for item in own.read_dir().ok()?.flatten() {
                printed += &std::fs::read_to_string(item.path()).unwrap_or_default();
            }
            Some(printed)
        });
        printed.unwrap_or_default()
    }
}

/// Sorted.
pub fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let items = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = items.map(|item| item.path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    folders
}
