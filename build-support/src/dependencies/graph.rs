//! Finds an application's libraries from inside its build script, when none of them need be built yet.

use super::{CompiledFor, Library};
use crate::cargo::{self, ScriptPackage};
use crate::error::Error;
use crate::find::{Cfgs, find_in_library};
use crate::manifest::{Manifest, all_packages};
use crate::settings::target_list;
use crate::watched::Watched;
use clbake_coverage::baked::Folder;
use clbake_syntax::Spec;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A line of `cargo tree`.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeLine {
    pub name: String,
    version: String,
    /// Cargo shows it only for a dependency by path.
    root: Option<PathBuf>,
    features: Vec<String>,
}

/// Those that are linked into it, and that declare programs.
pub fn libraries_of(package: &ScriptPackage, watched: &mut Watched) -> Result<Vec<Library>, Error> {
    let manifest = package.root.join("Cargo.toml");
    let mut users = users_of_clbake(&ask(cargo_tree(&manifest, &package.id()), "--target")?);
    if users.iter().any(|user| user.root.is_none()) {
        let mut metadata = cargo::command();
        metadata.args(["metadata", "--format-version=1", "--manifest-path"]);
        metadata.arg(&manifest);
        // This fails where a package that only tests use was never downloaded.
        let all = ask(metadata, "--filter-platform");
        for (name, version, root) in all_packages(&all.unwrap_or_default()).unwrap_or_default() {
            for user in &mut users {
                if user.name == name && user.version == version {
                    user.root.get_or_insert(root.clone());
                }
            }
        }
    }
    let mut libraries = Vec::new();
    for user in users {
        let library = read_library(user, watched)?;
        if !library.programs.is_empty() {
            libraries.push(library);
        }
    }
    Ok(libraries)
}

/// The command that prints what is linked into a package, for [`users_of_clbake`].
pub fn cargo_tree(manifest: &Path, package: &str) -> Command {
    let mut command = cargo::command();
    command
        .args(["tree", "--color=never", "--edges=normal,no-proc-macro"])
        .args(["--prefix=depth", "--format=|{f}|{p}", "--package", package])
        .arg("--manifest-path")
        .arg(manifest);
    command
}

/// With this build's target and features. Nothing is downloaded or written.
fn ask(mut command: Command, target_flag: &str) -> Result<String, Error> {
    command
        .arg(target_flag)
        .arg(env::var_os("TARGET").unwrap_or_default())
        .args(["--frozen", "--no-default-features", "--features"])
        .arg(env::var_os("CARGO_CFG_FEATURE").unwrap_or_default());
    let output = command.output().map_err(Error::trying_to("run cargo"))?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        return Err(printed.lines().next().unwrap_or_default().into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The packages below the tree's root that depend on clbake themselves.
pub fn users_of_clbake(tree: &str) -> Vec<TreeLine> {
    let (mut way, mut users) = (Vec::<TreeLine>::new(), Vec::new());
    for (depth, node) in tree.lines().filter_map(parse_line) {
        way.truncate(depth);
        if node.name == "clbake"
            && let [_, .., user] = &way[..]
            && !users.contains(user)
        {
            users.push(user.clone());
        }
        way.push(node);
    }
    users
}

/// Such as `1|default,std|blur v1.0.0 (/home/me/blur)`.
fn parse_line(line: &str) -> Option<(usize, TreeLine)> {
    let (depth, rest) = line.split_once('|')?;
    let (features, package) = rest.split_once('|')?;
    let (name, rest) = package.split_once(" v")?;
    let (version, source) = rest.split_once(" (").unwrap_or((rest, ""));
    let source = Path::new(source.strip_suffix(')').unwrap_or_default());
    let node = TreeLine {
        name: name.into(),
        version: version.into(),
        root: source.is_absolute().then(|| source.into()),
        features: features.split(',').map(String::from).collect(),
    };
    Some((depth.parse().ok()?, node))
}

fn read_library(user: TreeLine, watched: &mut Watched) -> Result<Library, Error> {
    let listed = |manifest: &Manifest| {
        let list = target_list(None, manifest, cargo::is_release()).unwrap_or_default();
        CompiledFor::Targets(
            list.single_targets()
                .into_iter()
                .map(|(id, _)| id)
                .collect(),
        )
    };
    let Some(root) = &user.root else {
        // What cannot be read is taken to be a usual library, with a program for every device.
        let mut folders = Folder::all_of_build("".as_ref(), &user.name)?;
        folders.retain(|folder| folder.is_for_dependency);
        return Ok(Library {
            name: user.name,
            programs: vec![Spec::default()],
            compiled_for: listed(&Manifest::default()),
            folders,
        });
    };
    let mut read = |name: &str| {
        watched.add(&root.join(name));
        fs::read_to_string(root.join(name)).unwrap_or_default()
    };
    let (manifest, script) = (read("Cargo.toml"), read("build.rs"));
    let compiled_for = if script.contains(".targets(") {
        CompiledFor::Unknown
    } else if script.contains("precompile") || script.is_empty() && manifest.contains("build =") {
        listed(&Manifest::of(root))
    } else {
        CompiledFor::Nothing
    };
    let mut found = find_in_library(root, &Cfgs::OfLibrary(user.features));
    // Recordings may be in its own `OUT_DIR`, so a bundle counts as a program for every device.
    if found.bundles.iter().any(|(_, is_enabled)| *is_enabled) {
        found.programs.push(Default::default());
    }
    let folders = Folder::all_of_build(root, &user.name)?;
    for folder in &folders {
        watched.add_or_await(&folder.record());
    }
    Ok(Library {
        name: user.name,
        programs: found.programs.into_iter().map(|(_, spec)| spec).collect(),
        compiled_for,
        folders,
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_found_at_any_depth_and_from_any_source() {
        let tree = "0||app v0.1.0 (/w/app)\n1||clbake v0.1.0\n2||log v0.4.0\n1||middle v1.0.0\n\
            2|a,b|blur v1.0.0 (/w/my (old) v2)\n3||clbake v0.1.0 (*)\n\
            1||sum v2.0.0 (https://example.org/sum#0123abcd)\n2||clbake v0.1.0 (*)\n";
        let users = users_of_clbake(tree);
        let found = users.iter().map(|user| (&*user.name, user.root.as_deref()));
        assert_eq!(
            Vec::from_iter(found),
            [("blur", Some("/w/my (old) v2".as_ref())), ("sum", None)]
        );
        assert_eq!(users[0].features, ["a", "b"]);
    }
}
