//! What Cargo says of a package's manifest.
//!
//! Not through cargo_metadata, which with serde would be a quarter of a user's clean build.

use clbake_source::wire_struct;
use nojson::{JsonParseError, RawJson, RawJsonValue};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The root file of each of Cargo's targets, with its required features.
    pub roots: Vec<(PathBuf, Vec<String>)>,
    /// `metadata.clbake.targets` of the package, or else of its workspace; or what is wrong with it.
    pub offline_targets: Option<Result<Vec<String>, String>>,
    /// The workspace's own `Cargo.toml`.
    pub workspace: Option<PathBuf>,
}
wire_struct!(Manifest {
    roots,
    offline_targets,
    workspace
});

type Json<'t, 'r> = RawJsonValue<'t, 'r>;

impl Manifest {
    /// Empty where Cargo cannot say, as in a vendored package; the usual folders then serve.
    pub fn of(root: &Path) -> Self {
        let path = root.join("Cargo.toml");
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .args([
                "metadata",
                "--format-version=1",
                "--no-deps",
                "--offline",
                "--manifest-path",
            ])
            .arg(&path);
        let printed = cargo
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        Self::parse(&String::from_utf8_lossy(&printed), &path).unwrap_or_default()
    }

    fn parse(metadata: &str, path: &Path) -> Result<Self, JsonParseError> {
        let metadata = RawJson::parse(metadata)?;
        let workspace = metadata.value();
        let mut manifest = Self {
            roots: Vec::new(),
            offline_targets: offline_targets(workspace, "workspace"),
            workspace: Some(
                PathBuf::try_from(field(workspace, "workspace_root")?)?.join("Cargo.toml"),
            ),
        };
        for package in field(workspace, "packages")?.to_array()? {
            if PathBuf::try_from(field(package, "manifest_path")?)? != path {
                continue;
            }
            manifest.offline_targets =
                offline_targets(package, "package").or(manifest.offline_targets);
            for target in field(package, "targets")?.to_array()? {
                if Vec::<String>::try_from(field(target, "kind")?)? != ["custom-build"] {
                    let features = target.to_member("required-features")?.map(Vec::try_from)?;
                    manifest.roots.push((
                        field(target, "src_path")?.try_into()?,
                        features.unwrap_or_default(),
                    ));
                }
            }
        }
        Ok(manifest)
    }
}

fn offline_targets(owner: Json<'_, '_>, table: &str) -> Option<Result<Vec<String>, String>> {
    let own = field(field(owner, "metadata").ok()?, "clbake").ok()?;
    let place = format!("in `[{table}.metadata.clbake]` of Cargo.toml");
    let wrong = || format!("{place}: write `targets = [\"nvidia\", \"amd:gfx1100\"]` or the like");
    let Ok(members) = own.to_object() else {
        return Some(Err(wrong()));
    };
    let mut targets = None;
    for (key, value) in members {
        if key.as_raw_str() != "\"targets\"" {
            return Some(Err(format!(
                "{place}: unknown key {}; did you mean `targets`?",
                key.as_raw_str()
            )));
        }
        targets = Some(Vec::try_from(value).map_err(|_| wrong()));
    }
    targets
}

fn field<'t, 'r>(object: Json<'t, 'r>, name: &str) -> Result<Json<'t, 'r>, JsonParseError> {
    object.to_member(name)?.required()
}
