//! Does what a page says, from top to bottom.

use super::{blocks, path_of};
use crate::offline::with_compilers;
use clbake_tests::Driver::Pocl;
use clbake_tests::{Consumer, Run, Said, built, cargo, checkout, target_dir};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

pub struct Session<'a> {
    user: &'a Consumer,
    folder: PathBuf,
}

impl<'a> Session<'a> {
    pub fn within(user: &'a Consumer) -> Self {
        let tools = user.scratch().join("tools");
        fs::create_dir(&tools).unwrap();
        symlink(
            built("cargo-clbake", "cargo-clbake"),
            tools.join("cargo-clbake"),
        )
        .unwrap();
        symlink(target_dir(), user.root.join("target")).unwrap();
        Self {
            user,
            folder: user.root.clone(),
        }
    }

    /// For a page that starts with `cargo new`.
    pub fn from_nothing(user: &'a Consumer) -> Self {
        let session = Self::within(user);
        fs::remove_dir_all(&user.root).unwrap();
        Self {
            folder: user.scratch().into(),
            ..session
        }
    }

    pub fn follow(mut self, page: &str) {
        for (language, code) in blocks(&checkout().join("docs").join(page)) {
            if let Some(path) = path_of(&code) {
                self.user.write(path, &code);
            } else if code.starts_with("# Cargo.toml\n") {
                let manifest = fs::read_to_string(self.folder.join("Cargo.toml")).unwrap();
                self.user.write("Cargo.toml", manifest + &code);
            } else if language == "console" {
                for step in format!("\n{code}").split("\n$ ").skip(1) {
                    let (line, printed) = step.split_once('\n').unwrap_or((step, ""));
                    self.check(line, printed);
                }
            }
        }
    }

    fn check(&mut self, line: &str, printed: &str) {
        if let Some(folder) = line.strip_prefix("cd ") {
            self.folder.push(folder);
            // The other tests' dependencies, which are built already.
            fs::copy(
                checkout().join("Cargo.lock"),
                self.folder.join("Cargo.lock"),
            )
            .unwrap();
            return symlink(target_dir(), self.folder.join("target")).unwrap();
        }
        let said = self.run(line);
        let is_an_error = printed.lines().any(|line| line.starts_with("error"));
        assert_eq!(
            said.status.success(),
            !is_an_error,
            "{line}:\n{}",
            said.text
        );
        for expected in printed.lines() {
            let is_there = said.text.lines().any(|found| ends_like(found, expected));
            assert!(
                is_there,
                "`{line}` did not print {expected:?}:\n{}",
                said.text
            );
        }
    }

    fn run(&self, line: &str) -> Said {
        let tools = self.user.scratch().join("tools");
        let mut shell = self.user.with(&[Pocl], Command::new("sh"));
        shell
            .envs(
                cargo()
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .env_remove("OUT_DIR")
            .env(
                "PATH",
                format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()),
            )
            // Only so that the test is quick.
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
            .args([
                "-ec",
                &line.replace("../clbake", checkout().to_str().unwrap()),
            ])
            .current_dir(&self.folder);
        with_compilers(shell).said()
    }
}

/// Word by word. `…` stands for a figure, which may have a unit.
fn ends_like(found: &str, expected: &str) -> bool {
    let mut found = found
        .split_whitespace()
        .filter(|word| !["B", "KiB"].contains(word))
        .rev();
    let mut expected = expected.split_whitespace().rev();
    expected.all(|word| {
        found
            .next()
            .is_some_and(|other| word == other || word == "…")
    })
}
