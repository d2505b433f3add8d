//! The files in a folder of baked entries that serve no program here, and may still be of use.

use crate::packages::Package;
use crate::shell::Shell;
use clbake_coverage::baked::{BakedFile, Folder};
use clbake_entry::Entry;
use std::collections::BTreeMap;

const NOT_OWN: &str = "clbake did not give it this name";

#[derive(Clone)]
pub struct KeptFile {
    pub file: BakedFile,
    pub cause: String,
    /// The name of its program, if it is clbake's own entry of one that a build script made.
    pub program: Option<String>,
}

impl KeptFile {
    pub fn new(file: BakedFile, cause: impl ToString) -> Self {
        Self {
            file,
            cause: cause.to_string(),
            program: None,
        }
    }

    /// For a file that serves none of the package's programs. `None` if it is known to be stale.
    pub fn unless_stale(file: &BakedFile, package: &Package) -> Option<Self> {
        let entry = match Entry::open(&file.path) {
            Ok(entry) if file.is_named_for(&entry) => entry,
            Ok(_) => return Some(Self::new(file.clone(), NOT_OWN)),
            Err(miss) => return Some(Self::new(file.clone(), miss)),
        };
        let (generated, name) = (&package.generated, entry.header.name);
        let is_written_out = package
            .programs
            .iter()
            .any(|(record, _)| record.name == name && !generated.includes(&record.spec));
        let cause = match entry.header.configuration {
            Some(made_under) if made_under != generated.configuration => {
                format!("build.rs made its program on {made_under}, and may still do so")
            }
            // Stored entries can be from before there was such a field.
            None if generated.makes_programs && !is_written_out => {
                "build.rs may make its program under other features".into()
            }
            _ => return None,
        };
        Some(Self {
            file: file.clone(),
            cause,
            program: Some(name),
        })
    }
}

/// One warning for each cause. Returns the files' names.
pub fn report(shell: &Shell, folder: &Folder, files: &[KeptFile]) -> Vec<String> {
    let mut by_cause = BTreeMap::<&str, Vec<&BakedFile>>::new();
    for KeptFile { file, cause, .. } in files {
        by_cause.entry(cause).or_default().push(file);
    }
    for (cause, files) in by_cause {
        let subject = match files.len() {
            1 => format!("{} is", files[0].shown),
            count => format!("{} and {} more are", files[0].shown, count - 1),
        };
        let names = Vec::from_iter(files.iter().map(|file| &*file.shown));
        shell.warning(&format!(
            "{subject} kept: {cause}\n  = help: if that is of no more use, run `cargo clbake drop {} {}`",
            folder.flags,
            names.join(" ")
        ));
    }
    files.iter().map(|kept| kept.file.shown.clone()).collect()
}
