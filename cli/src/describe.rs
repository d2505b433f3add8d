//! Entries and identities as the commands show them.

use crate::Result;
use clbake_driver::{EXTENSION, Entry, Identity};
use indicatif::HumanBytes;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub fn entry_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = folder
        .read_dir()
        .map_err(|error| format!("cannot read `{}`: {error}", folder.display()))?;
    let mut files: Vec<PathBuf> = listing
        .flatten()
        .map(|item| item.path())
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == EXTENSION)
        })
        .collect();
    files.sort();
    Ok(files)
}

pub fn identity_json(identity: &Identity) -> Value {
    identity
        .parts
        .iter()
        .map(|(name, value)| (name.clone(), json!(value)))
        .collect::<serde_json::Map<_, _>>()
        .into()
}

pub fn entry_line(entry: &Entry) -> String {
    format!(
        "`{}` for {}, {}",
        entry.header.name,
        entry.header.identity,
        HumanBytes(entry.bytes().len() as u64)
    )
}

pub fn entry_json(entry: &Entry) -> Value {
    let header = &entry.header;
    json!({
        "program": header.name, "key": entry.key.to_string(), "identity": identity_json(&header.identity),
        "kind": header.kind, "portable": header.portable.is_some(), "options": header.options,
        "size": entry.bytes().len(), "binary_size": entry.binary_size(),
        "kernels": header.kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(),
    })
}
