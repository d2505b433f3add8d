//! All the files that a program can reach, under any of its declared defines.

use crate::includes::file::File;
use crate::{Defines, Digest, Hasher, wire_struct};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub files: BTreeMap<String, Arc<File>>,
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
    pub ignored: Vec<String>,
}

wire_struct!(Tree {
    files,
    sources,
    include_dirs,
    ignored
});

impl Tree {
    pub fn digest(&self) -> Digest {
        let mut hasher = Hasher::new("clbake tree")
            .value(&self.sources)
            .value(&self.include_dirs)
            .value(&self.ignored);
        for file in self.files.values() {
            hasher = hasher
                .value(&file.name)
                .value(&file.first_name)
                .value(&file.digest());
        }
        hasher.finish()
    }
}

/// Covers everything that a driver is given.
pub fn program_digest(tree: Digest, defines: &Defines, options: &Vec<String>) -> Digest {
    Hasher::new("clbake program")
        .value(&tree)
        .value(defines)
        .value(options)
        .finish()
}
