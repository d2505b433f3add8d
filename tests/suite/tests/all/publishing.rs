//! clbake as it arrives from a registry, and from git.

use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, cargo, checkout};
use std::fs;
use std::path::Path;
use std::process::Command;

const PUBLISHED: [&str; 11] = [
    "clbake-data",
    "clbake-source",
    "clbake-entry",
    "clbake-driver",
    "clbake-syntax",
    "clbake-coverage",
    "clbake-macros",
    "clbake",
    "clbake-build",
    "clbake-oracle",
    "cargo-clbake",
];
const VERSION: &str = "0.2.0";

fn builds_and_installs(user: &Consumer, dependencies: &str, install: &[&str]) {
    user.write(
        "Cargo.toml",
        format!(
            "[package]\nname = {:?}\nedition = \"2024\"\n{dependencies}",
            user.name
        ),
    );
    // A clone from a `file:` URL counts as using the network. The lock file keeps the registry out of it.
    user.build(&[Oclgrind])
        .env_remove("CARGO_NET_OFFLINE")
        .succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.cargo(&[], "install --debug --root ../installed")
        .args(install)
        .env_remove("CARGO_NET_OFFLINE")
        .succeeds();
    let path = format!(
        "{}:{}",
        user.scratch().join("installed/bin").display(),
        std::env::var("PATH").unwrap()
    );
    user.cargo(&[Oclgrind], "clbake devices")
        .env("PATH", &path)
        .succeeds()
        .has("Oclgrind Simulator");
    user.cargo(&[Oclgrind], "clbake doctor --only printf-plain")
        .env("PATH", path)
        .succeeds()
        .has("1 of 1 as from source");
}

#[test]
fn the_packaged_crates_build_a_users_crate_and_install_the_command() {
    let user = Consumer::new("from-packages");
    let mut package = cargo();
    package
        .current_dir(checkout())
        .args(["package", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(user.scratch())
        .env_remove("CARGO_NET_OFFLINE");
    package
        .args(PUBLISHED.map(|name| format!("-p{name}")))
        .succeeds();
    let mut patches = String::from("[patch.crates-io]\n");
    let unpacked = |name: &str| user.scratch().join(format!("{name}-{VERSION}"));
    for name in PUBLISHED {
        Command::new("tar")
            .current_dir(user.scratch())
            .args(["-xmf", &format!("package/{name}-{VERSION}.crate")])
            .succeeds();
        assert!(
            ["README.md", "LICENSE-MIT", "LICENSE-APACHE"]
                .iter()
                .all(|file| unpacked(name).join(file).is_file()),
            "{name}"
        );
        patches += &format!("{name} = {{ path = {:?} }}\n", unpacked(name));
    }
    user.write(".cargo/config.toml", patches);
    fs::copy(
        checkout().join("Cargo.lock"),
        unpacked("cargo-clbake").join("Cargo.lock"),
    )
    .unwrap();
    let dependencies = format!(
        "[dependencies]\nclbake = {VERSION:?}\n[build-dependencies]\nclbake-build = {VERSION:?}"
    );
    builds_and_installs(
        &user,
        &dependencies,
        &[
            "--offline",
            "--config",
            ".cargo/config.toml",
            "--path",
            unpacked("cargo-clbake").to_str().unwrap(),
        ],
    );
}

#[test]
fn a_git_url_builds_a_users_crate_and_installs_the_command() {
    let user = Consumer::new("from-git");
    let repository = user.scratch().join("clbake-under-test");
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.arg("--git-dir")
            .arg(&repository)
            .arg("--work-tree")
            .arg(checkout())
            .args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
        git.args(arguments).succeeds();
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--no-gpg-sign", "--message", "The working tree"]);
    let url = format!("file://{}", repository.display());
    let dependencies = format!(
        "[dependencies]\nclbake.git = {url:?}\n[build-dependencies]\nclbake-build.git = {url:?}"
    );
    builds_and_installs(
        &user,
        &dependencies,
        &["--locked", "--git", &url, "cargo-clbake"],
    );

    let home = std::env::var_os("CARGO_HOME")
        .map_or(std::env::home_dir().unwrap().join(".cargo"), Into::into);
    let is_this_clone = |path: &Path| path.to_string_lossy().contains("/clbake-under-test-");
    let clones = ["git/db", "git/checkouts"]
        .iter()
        .flat_map(|folder| home.join(folder).read_dir().unwrap())
        .map(|item| item.unwrap().path());
    clones
        .filter(|path| is_this_clone(path))
        .for_each(|path| fs::remove_dir_all(path).unwrap());
}
