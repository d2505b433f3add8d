//! All the files that a program can reach, under any of its declared defines.

use crate::Defines;
use crate::includes::file::File;
use clbake_data::{Digest, Hasher, wire_struct};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub files: BTreeMap<String, Arc<File>>,
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
    pub ignored: Vec<String>,
    /// The names that `__has_include` looked for on disk in vain, sorted. `None` if nothing uses it.
    /// It is no part of the digest.
    pub absent: Option<Vec<String>>,
    /// Whether the files hold a construct that the first release could splice wrongly. That changes
    /// the digest, so that what it compiled is not served. Gathering finds it out.
    pub mended: bool,
}

wire_struct!(Tree {
    files,
    sources,
    include_dirs,
    ignored,
    absent,
    mended
});

/// Frozen, like all else that is digested here: digests are part of users' keys.
const MENDED: &[u8] = b"mended";

impl Tree {
    /// For a compiler, whose words are stored and shipped. Its messages then give each file's name.
    pub fn without_paths(mut self) -> Self {
        for file in self.files.values_mut() {
            if file.path.is_some() && file.name.starts_with('<') {
                *file = Arc::new(File {
                    first_name: file.first_name.clone(),
                    ..File::in_memory(&file.name, file.text.to_string())
                });
            }
        }
        self
    }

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
        if self.mended {
            hasher = hasher.bytes(MENDED);
        }
        hasher.finish()
    }
}

pub fn use_has_include(defines: &Defines) -> bool {
    let mut all = defines.iter();
    all.any(|define| define.value().contains("__has_include"))
}

/// Covers everything that a driver is given.
pub fn program_digest(tree: Digest, defines: &Defines, options: &Vec<String>) -> Digest {
    let mut hasher = Hasher::new("clbake program")
        .value(&tree)
        .value(defines)
        .value(options);
    // A declared tree's digest is taken before the defines of a load are known.
    if use_has_include(defines) {
        hasher = hasher.bytes(MENDED);
    }
    hasher.finish()
}

/// A tag for the kind of value, and its bytes.
pub type KeyParts = Vec<(u8, Box<[u8]>)>;

/// Adds what else decides a program. `name` counts where some of the code is not digested.
pub fn keyed_digest(
    program: Digest,
    key_parts: &KeyParts,
    name: Option<&str>,
    il: Option<&[u8]>,
) -> Digest {
    if name.is_none() && il.is_none() && key_parts.is_empty() {
        return program;
    }
    Hasher::new("clbake program with key parts")
        .value(&program)
        .value(key_parts)
        .value(&name.map(String::from))
        .bytes(il.unwrap_or_default())
        .finish()
}
