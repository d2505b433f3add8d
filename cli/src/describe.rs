//! Entries and identities as the commands show them.

use crate::Result;
use clbake_entry::{EXTENSION, Entry, Reach, Target};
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

pub fn identity_json(target: &Target) -> Value {
    let mut parts = serde_json::Map::new();
    for (name, value) in target.parts() {
        parts.insert(name.into(), json!(value));
    }
    parts.into()
}

pub fn is_portable(entry: &Entry) -> bool {
    matches!(entry.header.reach, Reach::Portable(_))
}

/// `None` for an entry of format 1, which does not say.
pub fn defines(entry: &Entry) -> Option<Vec<String>> {
    let defines = entry.header.defines.as_ref()?;
    Some(
        defines
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect(),
    )
}

pub fn entry_line(entry: &Entry) -> String {
    format!(
        "`{}` for {}, {}",
        entry.header.name,
        entry.header.target,
        HumanBytes(entry.bytes().len() as u64)
    )
}

pub fn entry_json(entry: &Entry) -> Value {
    let header = &entry.header;
    json!({
        "program": header.name, "key": entry.key.to_string(), "identity": identity_json(&header.target),
        "kind": header.kind, "portable": is_portable(entry), "target": header.target.to_string(),
        "defines": defines(entry), "options": header.options,
        "size": entry.bytes().len(), "binary_size": entry.binary_size(),
        "kernels": header.kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(),
    })
}
