//! Entries and identities as the commands show them.

use crate::Result;
use clbake_build::Error;
use clbake_coverage::Audit;
use clbake_entry::{Conditions, EXTENSION, Entry, MacroValue, Reach, Target};
use indicatif::HumanBytes;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub fn entry_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = folder.read_dir().map_err(Error::on_file("read", folder))?;
    let mut files = Vec::new();
    for item in listing.flatten() {
        let path = item.path();
        if path.extension() == Some(EXTENSION.as_ref()) {
            files.push(path);
        }
    }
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
    let mut defines = Vec::new();
    for (name, value) in entry.header.defines.as_ref()? {
        defines.push(format!("{name}={value}"));
    }
    Some(defines)
}

/// The device's macros that an offline entry depends on.
pub fn macros(conditions: &Conditions) -> Vec<String> {
    let mut macros = Vec::new();
    for MacroValue { name, value } in &conditions.macros {
        macros.push(match value {
            Some(value) => format!("{name}={value}"),
            None => format!("{name} undefined"),
        });
    }
    for name in &conditions.macros_of_the_target {
        macros.push(format!("{name} as on the target"));
    }
    macros
}

fn reach_json(reach: &Reach) -> Value {
    match reach {
        Reach::Exact => json!({ "kind": "exact" }),
        Reach::Portable(extensions) => json!({ "kind": "portable", "extensions": extensions }),
        Reach::Offline(conditions) => {
            let mut macros = serde_json::Map::new();
            for MacroValue { name, value } in &conditions.macros {
                macros.insert(name.clone(), json!(value));
            }
            json!({
                "kind": "offline", "platform": conditions.platform, "least_driver_version": conditions.least_driver_version,
                "macros": macros, "macros_of_the_target": conditions.macros_of_the_target,
            })
        }
    }
}

pub fn entry_line(entry: &Entry) -> String {
    format!(
        "`{}` for {}, {}",
        entry.header.name,
        entry.header.target,
        HumanBytes(entry.stored_size as u64)
    )
}

pub fn entry_json(entry: &Entry) -> Value {
    let header = &entry.header;
    json!({
        "program": header.name, "key": entry.key.to_string(), "identity": identity_json(&header.target),
        "kind": header.kind, "portable": is_portable(entry), "target": header.target.to_string(),
        "reach": reach_json(&header.reach), "defines": defines(entry), "options": header.options,
        "size": entry.stored_size, "binary_size": entry.binary_size(),
        "kernels": header.kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(),
    })
}

/// An item for each combination of each program.
pub fn audit_json(audit: &Audit) -> Value {
    let mut rows = Vec::new();
    for row in &audit.rows {
        let mut gaps = Vec::new();
        for gap in &row.gaps {
            gaps.push(json!({
                "target": gap.id, "kind": gap.reason.kind(), "cause": gap.reason.to_string(),
                "served_by": gap.stand_in, "is_failure": gap.is_failure(),
            }));
        }
        rows.push(json!({
            "program": row.program(), "defines": row.defines, "expected": row.expected, "entries": row.made, "gaps": gaps,
        }));
    }
    rows.into()
}
