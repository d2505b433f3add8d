//! The files that a package's programs need, and that `cargo package` would leave out.

use crate::Result;
use crate::packages::Package;
use crate::shell::Shell;
use crate::workspace::cargo;
use clbake_build::Error;
use clbake_syntax::SharedHeaders;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub fn left_out_of_package(shell: &Shell, package: &Package) -> Result<Vec<String>> {
    let packaged = packaged_files(package)?;
    if packaged.contains(Path::new("compile_commands.json")) {
        shell.warning(&format!(
            "`cargo package` would put `compile_commands.json`, with this machine's paths, into `{}`; add it to .gitignore",
            package.name
        ));
    }
    let mut errors = Vec::new();
    for path in needed_files(package).difference(&packaged) {
        let help = if path.is_absolute() || path.starts_with("..") {
            "it is outside the package"
        } else {
            "see `include` and `exclude` in Cargo.toml, and .gitignore"
        };
        errors.push(format!(
            "`cargo package` would leave `{}` out of `{}`: {help}",
            path.display(),
            package.name
        ));
    }
    Ok(errors)
}

fn packaged_files(package: &Package) -> Result<BTreeSet<PathBuf>> {
    let mut command = cargo();
    command.args(["package", "--list", "--quiet", "--allow-dirty"]);
    command.arg("--manifest-path").arg(package.manifest());
    let output = command.output().map_err(Error::trying_to("run cargo"))?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`cargo package --list` failed:\n{}", printed.trim_end()).into());
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    Ok(printed.lines().map(PathBuf::from).collect())
}

/// From the package's root, where they are below it.
fn needed_files(package: &Package) -> BTreeSet<PathBuf> {
    let mut needed = BTreeSet::new();
    for (record, _) in &package.programs {
        if let Some(recording) = &record.spec.recording {
            needed.extend(recording.path(None).as_deref().map(without_dots));
            continue;
        }
        for file in &record.analysis.files {
            if !file.name.starts_with('<') {
                needed.insert(PathBuf::from(&file.name));
            } else if !file.name.starts_with("<out_dir>")
                && SharedHeaders::owner_of(&file.name).is_none()
            {
                needed.extend(file.path.clone());
            }
        }
    }
    let mut others: Vec<PathBuf> = package
        .folder
        .list()
        .into_iter()
        .map(|file| file.path)
        .collect();
    others.extend(package.build_script.clone());
    for folder in &package.shared_folders {
        add_headers(folder, &mut others);
    }
    if package.folder.record().exists() {
        others.push(package.folder.record());
    }
    for path in others {
        needed.insert(path.strip_prefix(&package.root).unwrap_or(&path).into());
    }
    needed
}

/// Other files there, such as notes, may be left out on purpose.
fn add_headers(folder: &Path, headers: &mut Vec<PathBuf>) {
    for item in folder.read_dir().into_iter().flatten().flatten() {
        let path = item.path();
        let extension = path.extension().unwrap_or_default();
        if item.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !path.join("CACHEDIR.TAG").exists() {
                add_headers(&path, headers);
            }
        } else if ["h", "cl", "clh", "inc"]
            .iter()
            .any(|known| extension == *known)
        {
            headers.push(path);
        }
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components()
        .filter(|step| *step != Component::CurDir)
        .collect()
}
