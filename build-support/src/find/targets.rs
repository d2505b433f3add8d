//! Asks Cargo where a package's targets are.
//!
//! Not through cargo_metadata, which with serde would be a quarter of a user's clean build.

use nojson::{JsonParseError, RawJson, RawJsonValue};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A target's root file and required features.
type Target = (PathBuf, Vec<String>);

/// Empty where Cargo cannot say, as in a vendored package; the usual folders then serve.
pub fn target_files(root: &Path) -> Vec<Target> {
    let manifest = root.join("Cargo.toml");
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args([
            "metadata",
            "--format-version=1",
            "--no-deps",
            "--offline",
            "--manifest-path",
        ])
        .arg(&manifest);
    let printed = cargo
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    targets(&String::from_utf8_lossy(&printed), &manifest).unwrap_or_default()
}

fn targets(metadata: &str, manifest: &Path) -> Result<Vec<Target>, JsonParseError> {
    let (metadata, mut targets) = (RawJson::parse(metadata)?, Vec::new());
    for package in field(metadata.value(), "packages")?.to_array()? {
        if PathBuf::try_from(field(package, "manifest_path")?)? != manifest {
            continue;
        }
        for target in field(package, "targets")?.to_array()? {
            if Vec::<String>::try_from(field(target, "kind")?)? != ["custom-build"] {
                let features = target.to_member("required-features")?.map(Vec::try_from)?;
                targets.push((
                    field(target, "src_path")?.try_into()?,
                    features.unwrap_or_default(),
                ));
            }
        }
    }
    Ok(targets)
}

fn field<'t, 'r>(
    object: RawJsonValue<'t, 'r>,
    name: &str,
) -> Result<RawJsonValue<'t, 'r>, JsonParseError> {
    object.to_member(name)?.required()
}
