//! `import`.

use crate::arguments::Selection;
use crate::baked_folder::BakedFolder;
use crate::describe::entry_files;
use crate::packages::{Combination, select};
use crate::shell::{Shell, entries};
use crate::{Report, Result};
use clbake_driver::vendor;
use clbake_entry::{Entry, Key};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

pub fn import(
    shell: &Shell,
    selection: &Selection,
    cache: &Path,
    portable: bool,
) -> Result<Report> {
    let files = entry_files(cache)?;
    let (mut imported, mut matching) = (Vec::new(), 0);
    for package in select(shell, selection)? {
        let (folder, combinations) = (BakedFolder::read(&package), package.combinations());
        let mut best = BTreeMap::<Key, ((bool, usize), Combination<'_>, Entry)>::new();
        for path in &files {
            let Ok(entry) = Entry::open(path).inspect_err(|miss| {
                shell.warning(&format!("`{}` is skipped: {miss}", path.display()))
            }) else {
                continue;
            };
            let Some(combination) = combinations
                .iter()
                .find(|combination| combination.digest() == entry.program)
            else {
                continue;
            };
            let rank = (
                vendor::is_complete(&entry.header, combination.local_sizes()),
                entry.binary_size(),
            );
            if best.get(&entry.key).is_none_or(|(known, ..)| rank > *known) {
                best.insert(entry.key, (rank, *combination, entry));
            }
        }
        matching += best.len();
        for (_, combination, entry) in best.values() {
            let entry = folder.finished(entry.key, *combination).unwrap_or(entry);
            if let Some(file) = folder.put(&package, *combination, entry, portable)? {
                shell.status(
                    "Imported",
                    &format!("{} for {}", combination.describe(), entry.header.target),
                );
                imported.push(json!({ "package": package.name, "file": file }));
            }
        }
    }
    if matching == 0 {
        shell.error(&format!(
            "none of the {} in `{}` is of a declared program as it is now; run an executable built from these sources with CLBAKE_CACHE=always",
            entries(files.len()),
            cache.display()
        ));
    } else {
        shell.status(
            "Finished",
            &format!(
                "{} imported, {} there already",
                entries(imported.len()),
                matching - imported.len()
            ),
        );
    }
    Ok(Report {
        ok: matching > 0,
        data: json!({ "imported": imported, "matching": matching }),
    })
}
