//! What Cargo says of a package's manifest.
//!
//! Not through cargo_metadata, which with serde would be a quarter of a user's clean build.

use crate::cargo;
use clbake_data::wire_struct;
use nojson::{JsonParseError, RawJson, RawJsonValue};
use std::path::{Path, PathBuf};

const TABLE: &str = "clbake";
const TARGETS: &str = "targets";
const ACCEPTED_GAPS: &str = "accepted-gaps";
const OLDEST_DRIVERS: &str = "oldest-drivers";

/// A key's list, if the key is there; or what is wrong with its table.
type List = Option<Result<Vec<String>, String>>;

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The root file of each of Cargo's targets, with its required features.
    pub roots: Vec<(PathBuf, Vec<String>)>,
    /// Whether one of those is an executable or a library for other languages.
    pub is_application: bool,
    /// `metadata.clbake.targets` of the package, or else of its workspace.
    pub offline_targets: List,
    /// Likewise, `accepted-gaps`.
    pub accepted_gaps: List,
    /// Likewise, `oldest-drivers`, with each member as `name=version`.
    pub oldest_drivers: List,
    /// Whether `offline_targets` is the workspace's.
    pub inherits_targets: bool,
    /// Of tables that were surely meant for clbake, and are not read.
    pub warnings: Vec<String>,
    /// The workspace's own `Cargo.toml`.
    pub workspace: Option<PathBuf>,
}
wire_struct!(Manifest {
    roots,
    is_application,
    offline_targets,
    accepted_gaps,
    oldest_drivers,
    inherits_targets,
    warnings,
    workspace
});

type Json<'t, 'r> = RawJsonValue<'t, 'r>;

impl Manifest {
    /// Empty where Cargo cannot say, as in a vendored package; the usual folders then serve.
    pub fn of(root: &Path) -> Self {
        let path = root.join("Cargo.toml");
        let mut cargo = cargo::command();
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
            workspace: Some(
                PathBuf::try_from(field(workspace, "workspace_root")?)?.join("Cargo.toml"),
            ),
            ..Self::default()
        };
        manifest.read_metadata(workspace, "workspace");
        for package in field(workspace, "packages")?.to_array()? {
            if PathBuf::try_from(field(package, "manifest_path")?)? != path {
                continue;
            }
            manifest.read_metadata(package, "package");
            for target in field(package, "targets")?.to_array()? {
                let kinds = Vec::<String>::try_from(field(target, "kind")?)?;
                manifest.is_application |= kinds
                    .iter()
                    .any(|kind| ["bin", "cdylib", "staticlib"].contains(&&**kind));
                if kinds != ["custom-build"] {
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

    /// Each key that `owner` has replaces what was read before.
    fn read_metadata(&mut self, owner: Json<'_, '_>, kind: &str) {
        let tables = field(owner, "metadata").and_then(Json::to_object);
        for (name, table) in tables.into_iter().flatten() {
            let name = name.as_raw_str().trim_matches('"');
            let place = format!("`[{kind}.metadata.{name}]` of Cargo.toml");
            if name == TABLE {
                if let Some(targets) = list_in(table, TARGETS, &place) {
                    self.offline_targets = Some(targets);
                    self.inherits_targets = kind == "workspace";
                }
                if let Some(gaps) = list_in(table, ACCEPTED_GAPS, &place) {
                    self.accepted_gaps = Some(gaps);
                }
                if let Ok(drivers) = field(table, OLDEST_DRIVERS) {
                    self.oldest_drivers = Some(members_of(drivers).map_err(|_| {
                        format!("in {place}: write `{OLDEST_DRIVERS} = {{ nvidia = \"535\" }}` or the like")
                    }));
                }
            } else if is_misspelt(name, table) {
                self.warnings.push(format!(
                    "{place} is not read; did you mean `[{kind}.metadata.{TABLE}]`?"
                ));
            }
        }
    }
}

/// Other tools' names, such as `cmake`, are near too.
fn is_misspelt(name: &str, table: Json<'_, '_>) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    match strsim::osa_distance(&name, TABLE) {
        0 | 1 => true,
        2 => field(table, TARGETS).is_ok(),
        _ => name.contains(TABLE),
    }
}

fn list_in(table: Json<'_, '_>, wanted: &str, place: &str) -> List {
    let wrong =
        || format!("in {place}: write `{wanted} = [\"nvidia\", \"amd:gfx1100\"]` or the like");
    let Ok(members) = table.to_object() else {
        return Some(Err(wrong()));
    };
    let mut list = None;
    for (key, value) in members {
        let key = key.as_raw_str().trim_matches('"');
        if key == wanted {
            list = Some(Vec::try_from(value).map_err(|_| wrong()));
        } else if ![TARGETS, ACCEPTED_GAPS, OLDEST_DRIVERS].contains(&key) {
            let is_about_gaps = key.contains("gap") || key.starts_with("acc");
            let meant = if is_about_gaps {
                ACCEPTED_GAPS
            } else if key.contains("driver") || key.starts_with("old") {
                OLDEST_DRIVERS
            } else {
                TARGETS
            };
            return Some(Err(format!(
                "in {place}: unknown key \"{key}\"; did you mean `{meant}`?"
            )));
        }
    }
    list
}

/// Those of a table of strings, each as `key=value`.
fn members_of(table: Json<'_, '_>) -> Result<Vec<String>, JsonParseError> {
    let mut members = Vec::new();
    for (key, value) in table.to_object()? {
        let (key, value) = (String::try_from(key)?, String::try_from(value)?);
        members.push(format!("{key}={value}"));
    }
    Ok(members)
}

/// The name, version and folder of each package in what `cargo metadata` printed.
pub fn all_packages(metadata: &str) -> Result<Vec<(String, String, PathBuf)>, JsonParseError> {
    let metadata = RawJson::parse(metadata)?;
    let mut packages = Vec::new();
    for package in field(metadata.value(), "packages")?.to_array()? {
        let mut root = PathBuf::try_from(field(package, "manifest_path")?)?;
        root.pop();
        let (name, version) = (field(package, "name")?, field(package, "version")?);
        packages.push((name.try_into()?, version.try_into()?, root));
    }
    Ok(packages)
}

fn field<'t, 'r>(object: Json<'t, 'r>, name: &str) -> Result<Json<'t, 'r>, JsonParseError> {
    object.to_member(name)?.required()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tables_that_were_meant_for_clbake_draw_a_warning() {
        let warnings = |name: &str, table: &str| {
            let text = format!(
                r#"{{"workspace_root": "/w", "packages": [], "metadata": {{"{name}": {table}}}}}"#
            );
            let manifest = Manifest::parse(&text, "".as_ref()).unwrap();
            manifest.warnings.len()
        };
        for name in ["CLBake", "cl-bake", "clbkae", "cargo-clbake", "cbak"] {
            assert_eq!(warnings(name, r#"{"targets": []}"#), 1, "{name}");
        }
        for name in ["clbake", "cmake", "blake", "docs"] {
            assert_eq!(warnings(name, "{}"), 0, "{name}");
        }
    }
}
