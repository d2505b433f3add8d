//! Asks Cargo where a package's targets are.

use std::path::{Path, PathBuf};

/// Each target's root file and required features. Empty where Cargo cannot say, as in a vendored
/// package; the usual folders then serve.
pub fn target_files(root: &Path) -> Vec<(PathBuf, Vec<String>)> {
    let manifest = root.join("Cargo.toml");
    let metadata = cargo_metadata::MetadataCommand::new()
        .manifest_path(&manifest)
        .no_deps()
        .other_options(["--offline".into()])
        .exec();
    let package =
        metadata.into_iter().flat_map(|metadata| metadata.packages).filter(|package| package.manifest_path == manifest);
    let targets = package.flat_map(|package| package.targets).filter(|target| !target.is_custom_build());
    targets.map(|target| (target.src_path.into(), target.required_features)).collect()
}
