//! Folders of entries that are checked in: a package's own, and those that an application keeps
//! for its dependencies.

use clbake_data::Digest;
use clbake_entry::{EXTENSION, Entry, Miss};
use clbake_source::file_stem;
use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "clbake";
/// The file that says what a folder covers.
pub const RECORD: &str = "coverage.txt";
/// From a workspace's root. It has a folder for each dependency.
pub const DEPENDENCIES: &str = "clbake/dependencies";
/// Tells every package of a build where [`DEPENDENCIES`] is.
pub const DEPENDENCIES_VARIABLE: &str = "CLBAKE_DEPENDENCIES";
const HOW_TO_MEND: &str = "run `cargo clbake bake`";

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    /// Whether an application keeps it for a dependency.
    pub is_for_dependency: bool,
    /// Those that make a command work on it.
    pub flags: String,
    shown: String,
}

/// A file named `<program's name>.<program's digest>.<key>.clbake`, with both digests shortened.
#[derive(Clone, Debug)]
pub struct BakedFile {
    pub path: PathBuf,
    pub name: String,
    /// As messages name it.
    pub shown: String,
    program: String,
}

pub fn file_name(entry: &Entry) -> String {
    let (program, key) = (entry.program.short(), entry.key.short());
    format!(
        "{}.{program}.{key}.{EXTENSION}",
        file_stem(&entry.header.name)
    )
}

/// What a build script can make other programs by: the machine that it runs on, and its features.
pub fn configuration<'a>(features: impl IntoIterator<Item = &'a str>) -> String {
    let mut features = Vec::from_iter(features.into_iter().filter(|name| !name.is_empty()));
    features.sort_unstable();
    format!("{ARCH} {OS} with the features [{}]", features.join(", "))
}

pub fn how_to_set_variable() -> String {
    format!(
        "put `{DEPENDENCIES_VARIABLE} = {{ value = \"{DEPENDENCIES}\", relative = true }}` under `[env]` \
        in the workspace's .cargo/config.toml, and run Cargo from inside the workspace"
    )
}

impl Folder {
    pub fn own(root: &Path, package: &str) -> Self {
        Self {
            path: root.join(FOLDER),
            is_for_dependency: false,
            flags: format!("-p {package}"),
            shown: FOLDER.into(),
        }
    }

    /// Not named by version, so that what it covers outlasts an upgrade.
    pub fn for_dependency(dependencies: &Path, package: &str) -> Self {
        Self {
            path: dependencies.join(package),
            is_for_dependency: true,
            flags: "--dependencies".into(),
            shown: format!("{DEPENDENCIES}/{package}"),
        }
    }

    /// Those whose entries a build of this package embeds. They need not exist.
    pub fn all_of_build(root: &Path, package: &str) -> Result<Vec<Self>, String> {
        let mut folders = vec![Self::own(root, package)];
        let dependencies =
            PathBuf::from(std::env::var_os(DEPENDENCIES_VARIABLE).unwrap_or_default());
        if dependencies.is_absolute() {
            folders.push(Self::for_dependency(&dependencies, package));
        } else if !dependencies.as_os_str().is_empty() {
            return Err(format!(
                "{DEPENDENCIES_VARIABLE} must be an absolute path, since each package is built in its own folder; {}",
                how_to_set_variable()
            ));
        }
        Ok(folders)
    }

    pub fn record(&self) -> PathBuf {
        self.path.join(RECORD)
    }

    /// One of its files, as messages name it.
    pub fn show(&self, file_name: &str) -> String {
        format!("{}/{file_name}", self.shown)
    }

    pub fn list(&self) -> Vec<BakedFile> {
        let mut files = Vec::new();
        let Ok(listing) = self.path.read_dir() else {
            return files;
        };
        for item in listing.flatten() {
            let Ok(file_name) = item.file_name().into_string() else {
                continue;
            };
            let pieces: Vec<&str> = file_name.split('.').collect();
            if let [name, program, _, EXTENSION] = pieces[..] {
                files.push(BakedFile {
                    path: item.path(),
                    name: name.into(),
                    shown: self.show(&file_name),
                    program: program.into(),
                });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }
}

/// As [`BakedFile::claim`] gives it.
pub fn claim_of(program: Digest) -> u64 {
    let start = program.bytes.first_chunk().copied();
    u64::from_be_bytes(start.unwrap_or_default())
}

/// A package's programs, by what their files' names claim.
pub struct ProgramsByName(BTreeMap<u64, Digest>);

impl ProgramsByName {
    pub fn new(programs: impl IntoIterator<Item = Digest>) -> Self {
        Self(
            programs
                .into_iter()
                .map(|one| (claim_of(one), one))
                .collect(),
        )
    }

    /// `None` if the file is of none of the programs.
    pub fn open(&self, file: &BakedFile) -> Option<Result<Entry, Miss>> {
        Some(file.open(*self.0.get(&file.claim()?)?))
    }
}

impl BakedFile {
    pub fn file_name(&self) -> &str {
        self.shown.rsplit('/').next().unwrap_or_default()
    }

    /// The start of the digest that its name claims.
    pub fn claim(&self) -> Option<u64> {
        u64::from_str_radix(&self.program, 16).ok()
    }

    pub fn open(&self, program: Digest) -> Result<Entry, Miss> {
        let entry = Entry::open(&self.path)?;
        if entry.program != program {
            return Err(Miss::Damaged("it belongs to another program"));
        }
        entry.check_compiler()?;
        Ok(entry)
    }

    /// Whether clbake would give this name to the entry. Any other file is the user's own.
    pub fn is_named_for(&self, entry: &Entry) -> bool {
        self.path.ends_with(file_name(entry))
    }

    /// The entry, if the file is one that clbake wrote.
    pub fn own_entry(&self) -> Option<Entry> {
        let entry = Entry::open(&self.path).ok()?;
        self.is_named_for(&entry).then_some(entry)
    }

    /// For a file that is of no program of this build. `configuration` is the build's, if it is known.
    pub fn is_stale_under(&self, configuration: Option<&str>) -> bool {
        self.own_entry().is_some_and(|entry| {
            let own = entry.header.configuration.as_deref();
            own.is_none() || own == configuration
        })
    }

    pub fn is_of_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| file_stem(name) == self.name)
    }

    pub fn damage_warning(&self, miss: &Miss) -> String {
        format!(
            "the baked entry {} is not used: {miss}; {HOW_TO_MEND}",
            self.shown
        )
    }
}
