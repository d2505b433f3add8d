//! Finds compilers' executables.

use std::env;
use std::path::PathBuf;

pub fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

pub fn on_path(name: &str) -> Vec<PathBuf> {
    in_folders(name, &path_folders())
}

/// Those with this name, then those that systems install as `clang-15` and the like, the newest first.
pub fn in_folders(name: &str, folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut plain = Vec::new();
    let mut versioned = Vec::new();
    for folder in folders {
        for item in folder.read_dir().into_iter().flatten().flatten() {
            match version_in_name(name, &item.file_name().to_string_lossy()) {
                Some(_) if !item.path().is_file() => {}
                Some(version) if version.is_empty() => plain.push(item.path()),
                Some(version) => versioned.push((version, item.path())),
                None => {}
            }
        }
    }
    versioned.sort_by(|a, b| b.0.cmp(&a.0));
    plain.extend(versioned.into_iter().map(|(_, path)| path));
    plain
}

/// Of `clang-15`, `clang15` or `clang-6.0`. Empty for `clang`.
fn version_in_name(tool: &str, file: &str) -> Option<Vec<u32>> {
    let rest = file
        .strip_prefix(tool)?
        .strip_suffix(env::consts::EXE_SUFFIX)?;
    if rest.is_empty() {
        return Some(Vec::new());
    }
    let numbers = rest.trim_start_matches('-').split('.');
    numbers.map(|number| number.parse().ok()).collect()
}
