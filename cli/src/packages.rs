//! The selected packages and their programs.
//!
//! Only a package's own build script knows its `out_dir` sources and what it passes to
//! `Build::declare`. So Cargo runs it, told to touch no driver, and its records are read here.

use crate::Result;
use crate::arguments::Selection;
use crate::shell::Shell;
use cargo_metadata::{Message, Metadata, MetadataCommand};
use clbake_build::__private::{
    Conditions, Manifest, Question, SURVEY_VARIABLE, find, tree_from_copies,
};
use clbake_entry::Identity;
use clbake_source::{Digest, LocalSizes, Tree};
use clbake_syntax::{Analysed, BuildRecord, Precompile, SourceAnalysis, out_dir};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

pub struct Package {
    pub name: String,
    pub root: PathBuf,
    pub build_script: Option<PathBuf>,
    pub calls_precompile: bool,
    pub programs: Vec<(BuildRecord, Tree)>,
    /// The names of the programs that the selected features switch off.
    pub disabled: Vec<String>,
}

/// One combination of one program's defines.
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    pub record: &'a BuildRecord,
    pub tree: &'a Tree,
    pub index: usize,
}

impl Combination<'_> {
    pub fn digest(&self) -> Digest {
        self.record.analysis.digests[self.index]
    }

    pub fn local_sizes(&self) -> &LocalSizes {
        &self.record.analysis.local_sizes[self.index]
    }

    pub fn wants(&self, device: &Identity) -> bool {
        self.record.spec.wants(self.index, device)
    }

    pub fn describe(&self) -> String {
        self.record.spec.describe(&self.record.name, self.index)
    }

    /// Whether it lacks names that `define_sets` gives, and so may not be meant to compile.
    pub fn is_incomplete(&self) -> bool {
        self.index < self.record.spec.incomplete
    }
}

impl Package {
    pub fn combinations(&self) -> Vec<Combination<'_>> {
        self.programs
            .iter()
            .flat_map(|(record, tree)| {
                (0..record.analysis.digests.len()).map(move |index| Combination {
                    record,
                    tree,
                    index,
                })
            })
            .collect()
    }

    /// With no compiler's outcome yet.
    pub fn records(&self) -> Vec<BuildRecord> {
        let unasked = |(record, _): &(BuildRecord, Tree)| BuildRecord {
            outcomes: vec![Vec::new(); record.analysis.digests.len()],
            ..record.clone()
        };
        self.programs.iter().map(unasked).collect()
    }

    pub fn combination_of(&self, question: &Question<'_>) -> Combination<'_> {
        let (record, tree) = &self.programs[question.program];
        Combination {
            record,
            tree,
            index: question.combination,
        }
    }

    pub fn declaring_files(&self) -> Vec<PathBuf> {
        find(
            &self.root,
            &Manifest::of(&self.root).roots,
            &Conditions::Unknown,
        )
        .watched
        .into_iter()
        .filter(|path| path.is_file())
        .collect()
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("Cargo.toml")
    }
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn select(shell: &Shell, selection: &Selection) -> Result<Vec<Package>> {
    let mut command = MetadataCommand::new();
    selection
        .manifest_path
        .iter()
        .fold(&mut command, |command, path| command.manifest_path(path));
    let metadata = command.no_deps().exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            stderr.trim().trim_start_matches("error: ").into()
        }
        other => other.to_string(),
    })?;
    let members = metadata.workspace_packages();
    let named = |name: &String| {
        members
            .iter()
            .copied()
            .find(|package| package.name.as_str() == name)
            .ok_or_else(|| format!("the workspace has no package named `{name}`"))
    };
    let mut chosen = selection
        .packages
        .iter()
        .map(named)
        .collect::<Result<Vec<_>>>()?;
    if chosen.is_empty() {
        chosen = if selection.workspace {
            members
        } else {
            metadata.workspace_default_packages()
        };
        chosen.retain(|package| {
            package
                .dependencies
                .iter()
                .any(|dependency| ["clbake", "clbake-build"].contains(&&*dependency.name))
        });
    }
    if chosen.is_empty() {
        return Err(
            "no selected package depends on clbake; name one with `-p`, or use `--workspace`"
                .into(),
        );
    }
    let out_dirs = run_build_scripts(shell, &metadata, &chosen, selection)?;
    let read = |package: &cargo_metadata::Package| {
        let out_dir = out_dirs.iter().find(|(id, ..)| *id == package.id);
        read(
            package,
            out_dir.map(|(_, folder, _)| &**folder),
            out_dir.is_some_and(|(.., ran)| *ran),
        )
    };
    chosen.into_iter().map(read).collect()
}

/// Each build script's package and `OUT_DIR`, and whether it called `precompile()`.
fn run_build_scripts(
    shell: &Shell,
    metadata: &Metadata,
    packages: &[&cargo_metadata::Package],
    selection: &Selection,
) -> Result<Vec<(cargo_metadata::PackageId, PathBuf, bool)>> {
    let mut command = cargo();
    command
        .args([
            "check",
            "--quiet",
            "--all-targets",
            "--message-format=json-render-diagnostics",
            "--manifest-path",
        ])
        .arg(metadata.workspace_root.join("Cargo.toml"));
    // A folder of its own, so that the user's next build finds theirs untouched.
    command
        .arg("--target-dir")
        .arg(metadata.target_directory.join("clbake"));
    command.args(
        packages
            .iter()
            .map(|package| format!("--package={}@{}", package.name, package.version)),
    );
    command.args(
        selection
            .features
            .iter()
            .map(|features| format!("--features={features}")),
    );
    command
        .args(selection.all_features.then_some("--all-features"))
        .args(
            selection
                .no_default_features
                .then_some("--no-default-features"),
        );
    shell.status(
        "Surveying",
        &packages
            .iter()
            .map(|package| package.name.as_str())
            .collect::<Vec<_>>()
            .join(", "),
    );
    let spinner = shell
        .progress("Checking", None)
        .with_message("with cargo check");
    let output = command
        .env(SURVEY_VARIABLE, value_never_used_before())
        .env_remove(Precompile::VARIABLE)
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    drop(spinner);
    if !output.status.success() {
        return Err(format!(
            "`cargo check` failed:\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        ));
    }
    let script = |message: Message| match message {
        Message::BuildScriptExecuted(script) => Some((
            script.package_id,
            script.out_dir.into(),
            script
                .env
                .iter()
                .any(|(name, _)| name == out_dir::RAN_VARIABLE),
        )),
        _ => None,
    };
    Ok(Message::parse_stream(&output.stdout[..])
        .flatten()
        .filter_map(script)
        .collect())
}

/// Cargo goes by dates, and would skip a script whose sources changed and kept theirs. It does
/// rerun one whose watched variable has changed.
fn value_never_used_before() -> String {
    format!("{} {:?}", std::process::id(), SystemTime::now())
}

fn read(
    metadata: &cargo_metadata::Package,
    out_dir: Option<&Path>,
    calls_precompile: bool,
) -> Result<Package> {
    let root: PathBuf = metadata
        .manifest_path
        .with_file_name("")
        .components()
        .collect::<cargo_metadata::camino::Utf8PathBuf>()
        .into();
    let build_script = metadata
        .targets
        .iter()
        .find(|target| target.is_custom_build())
        .map(|target| target.src_path.clone().into());
    let (mut programs, disabled) = match out_dir.filter(|_| calls_precompile) {
        Some(out_dir) => from_records(&out_dir.join(out_dir::FOLDER))?,
        None => (from_files(&root, out_dir), Vec::new()),
    };
    programs.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    Ok(Package {
        name: metadata.name.to_string(),
        root,
        build_script,
        calls_precompile,
        programs,
        disabled,
    })
}

type Programs = Vec<(BuildRecord, Tree)>;

fn from_records(build_folder: &Path) -> Result<(Programs, Vec<String>)> {
    let unreadable = |path: &Path| {
        format!(
            "cannot read `{}`; cargo-clbake {} needs the same version of clbake-build",
            path.display(),
            env!("CARGO_PKG_VERSION")
        )
    };
    let mut programs = Vec::new();
    for path in build_folder
        .read_dir()
        .map_err(|_| unreadable(build_folder))?
        .flatten()
        .map(|item| item.path())
    {
        if path
            .extension()
            .is_some_and(|extension| extension == out_dir::RECORD)
        {
            let is_of_this_version =
                |record: &BuildRecord| path.ends_with(out_dir::record_name(record.spec.digest()));
            let record: BuildRecord = out_dir::read_sealed(&path)
                .filter(is_of_this_version)
                .ok_or_else(|| unreadable(&path))?;
            let tree = tree_from_copies(build_folder, &record.analysis)?;
            programs.push((record, tree));
        }
    }
    Ok((
        programs,
        out_dir::read_sealed(&build_folder.join(out_dir::DISABLED)).unwrap_or_default(),
    ))
}

/// `cargo check` has passed, so a declaration with a mistake is one that rustc does not compile.
fn from_files(root: &Path, out_dir: Option<&Path>) -> Programs {
    let analysis = |(name, spec)| {
        let Analysed::Sound(analysis, tree) = SourceAnalysis::take(&spec, root, out_dir) else {
            return None;
        };
        Some((
            BuildRecord {
                name,
                spec,
                root: root.into(),
                mode: Precompile::Off,
                foreign: false,
                analysis: *analysis,
                outcomes: Vec::new(),
            },
            tree,
        ))
    };
    find(root, &Manifest::of(root).roots, &Conditions::Unknown)
        .programs
        .into_iter()
        .filter_map(analysis)
        .collect()
}
