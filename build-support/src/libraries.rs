//! Where the dynamic linker would find a library, told without loading it.

use std::path::PathBuf;
use std::{env, fs};

pub const SEARCH_VARIABLE: &str = "LD_LIBRARY_PATH";
/// Lists the system's libraries, and changes whenever one is installed.
pub const INDEX: &str = "/etc/ld.so.cache";

pub fn named_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os(SEARCH_VARIABLE).unwrap_or_default()).collect()
}

pub fn locate(library: &str) -> Option<PathBuf> {
    let mut folders = named_folders();
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    folders.extend(["/usr/local/lib", "/usr/lib64", "/usr/lib"].map(PathBuf::from));
    let mut paths = folders.iter().map(|folder| folder.join(library));
    paths
        .find(|path| path.is_file())
        .or_else(|| in_index(library))
}

/// The index holds each path as a C string.
fn in_index(library: &str) -> Option<PathBuf> {
    let index = fs::read(INDEX).ok()?;
    let ending = format!("/{library}");
    let text = String::from_utf8_lossy(&index);
    let mut paths = text
        .split('\0')
        .filter(|path| path.starts_with('/') && path.ends_with(&ending))
        .map(PathBuf::from);
    paths.find(|path| path.is_file())
}
