//! What follows from where a package lies.

use std::env;
use std::path::{Path, PathBuf};

/// Whether it was downloaded or vendored, and so is not the user's to mend.
pub fn is_foreign(root: &Path) -> bool {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let is_downloaded = home.is_some_and(|home| {
        ["registry", "git"]
            .iter()
            .any(|folder| root.starts_with(home.join(folder)))
    });
    is_downloaded || root.join(".cargo-checksum.json").exists()
}
