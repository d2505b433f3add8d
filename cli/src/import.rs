//! `import`.

use crate::baked_folder::{BakedFolder, make_cargo_notice, write_record};
use crate::describe::entry_files;
use crate::packages::{Package, PackageCombination};
use crate::reminders::remind;
use crate::selecting::{Dependencies, select};
use crate::selection::Selection;
use crate::shell::{Shell, entries};
use crate::{Report, Result};
use clbake_driver::vendor;
use clbake_entry::{Entry, Key};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub fn import(
    shell: &Shell,
    selection: &Selection,
    cache: &Path,
    portable: bool,
    dependencies: bool,
) -> Result<Report> {
    let mut files = entry_files(cache)?;
    let file_count = files.len();
    let (mut imported, mut matching) = (Vec::new(), 0);
    for package in select(shell, selection, Dependencies::asked(dependencies))? {
        let folder = BakedFolder::read(&package)?;
        let best = best_entries(shell, &package, &mut files);
        if best.is_empty() {
            continue;
        }
        matching += best.len();
        let earlier = imported.len();
        for (combination, entry) in best.values() {
            let entry = match folder.current.get(&entry.key) {
                Some((_, old)) if !improves_on(entry, old, *combination) => old,
                _ => entry,
            };
            if let Some(file) = folder.put(*combination, entry, portable)? {
                let what = format!("{} for {}", combination.describe(), entry.header.target);
                shell.status("Imported", &what);
                imported.push(json!({ "package": package.name, "file": file }));
            }
        }
        if imported.len() > earlier {
            write_record(&package.folder, &BakedFolder::read(&package)?.coverage)?;
            make_cargo_notice(&package);
        }
        BakedFolder::read(&package)?.report_kept(shell);
        remind(shell, &folder, &[])?;
    }
    if matching == 0 {
        shell.error(&format!(
            "none of the {} in `{}` is of a declared program as it is now; run an executable built from these sources \
            with CLBAKE_CACHE=always, and for a dependency's programs add `--dependencies`",
            entries(file_count),
            cache.display()
        ));
    } else {
        let (new, old) = (entries(imported.len()), matching - imported.len());
        shell.status("Finished", &format!("{new} imported, {old} there already"));
    }
    Ok(Report {
        ok: matching > 0,
        data: json!({ "imported": imported, "matching": matching }),
    })
}

fn rank(entry: &Entry, combination: PackageCombination<'_>) -> (bool, usize) {
    let is_complete = vendor::is_complete(&entry.header, combination.local_sizes());
    (is_complete, entry.binary_size())
}

/// A baked entry stays if it is finished, or holds as much code.
fn improves_on(new: &Entry, baked: &Entry, combination: PackageCombination<'_>) -> bool {
    let old @ (is_complete, _) = rank(baked, combination);
    !is_complete && rank(new, combination) > old
}

/// The most finished entry under each of the package's keys. Takes damaged files off the list.
fn best_entries<'a>(
    shell: &Shell,
    package: &'a Package,
    files: &mut Vec<PathBuf>,
) -> BTreeMap<Key, (PackageCombination<'a>, Entry)> {
    let combinations = package.combinations();
    let mut best = BTreeMap::<Key, (PackageCombination<'_>, Entry)>::new();
    for path in std::mem::take(files) {
        let entry = match Entry::open(&path) {
            Ok(entry) => entry,
            Err(miss) => {
                shell.warning(&format!("`{}` is skipped: {miss}", path.display()));
                continue;
            }
        };
        files.push(path);
        let Some(&combination) = combinations
            .iter()
            .find(|one| one.digest() == entry.program)
        else {
            continue;
        };
        if best
            .get(&entry.key)
            .is_none_or(|(_, known)| rank(&entry, combination) > rank(known, combination))
        {
            best.insert(entry.key, (combination, entry));
        }
    }
    best
}
