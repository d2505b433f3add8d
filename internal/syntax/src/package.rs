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

/// The way from a workspace's root to one of its packages.
///
/// Kernels' files are named from their package's root, since those names are in keys. Editors look
/// for a message's file from the workspace's root, where rustc's own names start.
#[derive(Clone, Debug, Default)]
pub struct MemberPath(String);

impl MemberPath {
    pub fn new(workspace: &Path, package: &Path) -> Self {
        let mut path = String::new();
        for step in package.strip_prefix(workspace).into_iter().flatten() {
            path += &step.to_string_lossy();
            path.push('/');
        }
        Self(path)
    }

    /// The message, with each of its `-->` lines leading from the workspace's root.
    pub fn locate(&self, message: &str) -> String {
        let mut located = String::new();
        for line in message.split_inclusive('\n') {
            match line.trim_start().strip_prefix("--> ") {
                Some(place) if !place.starts_with('<') && Path::new(place).is_relative() => {
                    located += &line[..line.len() - place.len()];
                    located += &self.0;
                    located += place;
                }
                _ => located += line,
            }
        }
        located
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_packages_own_files_get_its_path() {
        let member = MemberPath::new("/w".as_ref(), "/w/crates/a".as_ref());
        assert_eq!(
            member.locate("bad\n --> k.cl:1:2\n1 | i --> 0\n --> <out_dir>/g.h:3"),
            "bad\n --> crates/a/k.cl:1:2\n1 | i --> 0\n --> <out_dir>/g.h:3"
        );
        let outside = MemberPath::new("/w".as_ref(), "/elsewhere".as_ref());
        assert_eq!(outside.locate(" --> k.cl:1"), " --> k.cl:1");
    }
}
