//! The workspace, and which of its members the command line selects.

use crate::Result;
use crate::selection::Selection;
use cargo_metadata::{Metadata, MetadataCommand, Package as Member};
use clbake_coverage::baked;
use clbake_entry::unique_name;
use clbake_syntax::out_dir::RERUN_VARIABLE;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Workspace {
    pub metadata: Metadata,
    pub selected: Vec<Member>,
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// A Cargo under which every package reads its kernels again, whatever their dates.
pub fn cargo_by_content() -> Command {
    let mut command = cargo();
    command.env(RERUN_VARIABLE, unique_name());
    command
}

/// `None` outside a package.
pub fn package_root(manifest_path: Option<&Path>) -> Result<Option<PathBuf>> {
    let mut command = cargo();
    command.args(["locate-project", "--message-format=plain"]);
    if let Some(path) = manifest_path {
        command.arg("--manifest-path").arg(path);
    }
    match (command.output(), manifest_path) {
        (Ok(output), _) if output.status.success() => {
            let manifest = String::from_utf8_lossy(&output.stdout);
            Ok(Path::new(manifest.trim_end()).parent().map(PathBuf::from))
        }
        (_, Some(path)) => {
            Err(format!("`{}` is not a package's Cargo.toml", path.display()).into())
        }
        (_, None) => Ok(None),
    }
}

pub fn root_of(member: &Member) -> PathBuf {
    let mut root = PathBuf::from(&member.manifest_path);
    root.pop();
    root
}

pub fn uses_clbake(member: &Member) -> bool {
    let mut names = member
        .dependencies
        .iter()
        .map(|dependency| &*dependency.name);
    names.any(|name| name == "clbake" || name == "clbake-build")
}

impl Workspace {
    pub fn open(selection: &Selection) -> Result<Self> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &selection.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.no_deps().exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                stderr.trim().trim_start_matches("error: ").into()
            }
            other => other.to_string(),
        })?;
        let members = metadata.workspace_packages();
        let mut selected = Vec::new();
        for name in &selection.packages {
            match members.iter().find(|member| member.name.as_str() == name) {
                Some(member) => selected.push(*member),
                None => return Err(format!("the workspace has no package named `{name}`").into()),
            }
        }
        if selection.workspace {
            selected = members;
        } else if selected.is_empty() {
            selected = metadata.workspace_default_packages();
        }
        let selected = selected.into_iter().cloned().collect();
        Ok(Self { metadata, selected })
    }

    /// For `--target-dir`, which `cargo metadata` does not take.
    pub fn set_target_folder(&mut self, folder: &Path) {
        let Ok(Ok(folder)) = std::path::absolute(folder).map(TryInto::try_into) else {
            return;
        };
        let metadata = &mut self.metadata;
        let default = std::mem::replace(&mut metadata.target_directory, folder);
        metadata.build_directory.take_if(|build| *build == default);
    }

    /// Where it keeps entries for its dependencies.
    pub fn dependencies_folder(&self) -> PathBuf {
        self.metadata
            .workspace_root
            .join(baked::DEPENDENCIES)
            .into()
    }
}
