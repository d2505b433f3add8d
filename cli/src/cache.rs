//! `cache`.

use crate::arguments::CacheAction;
use crate::describe::{entry_json, entry_line};
use crate::shell::{Shell, count, entries};
use crate::{Report, Result};
use clbake_build::Error;
use clbake_driver::StoredFile;
use clbake_driver::{CacheMode, CacheSettings, Store};
use clbake_entry::{Entry, Miss};
use indicatif::HumanBytes;
use serde_json::json;

pub fn cache(shell: &Shell, action: &CacheAction) -> Result<Report> {
    // Opened read-only, so that looking creates no folder and counts as no use.
    let settings = CacheSettings {
        mode: Some(CacheMode::ReadOnly),
        ..CacheSettings::default()
    }
    .or_environment()?;
    let store = || Store::open(&settings).map_err(Error::from);
    match action {
        CacheAction::Dir => {
            let folder = settings
                .dir_or_default()
                .ok_or(Miss::NoCacheFolder.to_string())?;
            let folder = folder.display().to_string();
            shell.print(&folder);
            Ok(Report {
                ok: true,
                data: json!({ "dir": folder }),
            })
        }
        CacheAction::List => Ok(list(shell, &store()?)),
        CacheAction::Verify => Ok(verify(shell, &store()?)),
        CacheAction::Prune { max_size } => {
            let limit = max_size.unwrap_or(settings.limit_or_default());
            Ok(prune(shell, &store()?, limit))
        }
        CacheAction::Clear => clear(shell, &store()?),
    }
}

fn prune(shell: &Shell, store: &Store, limit: u64) -> Report {
    let (mut gone, mut unused) = (Vec::new(), Vec::new());
    for file in store.entries() {
        let cause = match open(&file) {
            Ok(_) => continue,
            // A sound entry under another name is someone's copy.
            Err(Miss::Damaged(_)) if Entry::open(&file.path).is_ok() => {
                "it is not named for its key".into()
            }
            Err(Miss::Damaged(_)) if std::fs::remove_file(&file.path).is_ok() => {
                gone.push(file);
                continue;
            }
            Err(miss) => miss.to_string(),
        };
        unused.push((file.path, cause));
    }
    gone.extend(store.prune(limit));
    for (path, cause) in unused.iter().filter(|(path, _)| path.exists()) {
        shell.warning(&format!(
            "`{}` is kept: {cause}; `cargo clbake cache clear` removes it",
            path.display()
        ));
    }
    removed(shell, &gone)
}

fn clear(shell: &Shell, store: &Store) -> Result<Report> {
    let report = removed(shell, &store.clear());
    match store.entries().first() {
        Some(left) => Err(format!("cannot remove `{}`", left.path.display()).into()),
        None => Ok(report),
    }
}

fn open(file: &StoredFile) -> std::result::Result<Entry, Miss> {
    let entry = Entry::open(&file.path)?;
    let is_named_for_it = file
        .path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(&entry.key.to_string()));
    if is_named_for_it {
        Ok(entry)
    } else {
        Err(Miss::Damaged("it belongs to another key"))
    }
}

fn total(files: &[StoredFile]) -> u64 {
    files.iter().map(|file| file.size).sum()
}

fn list(shell: &Shell, store: &Store) -> Report {
    let files = store.entries();
    let describe = |file: &StoredFile| {
        let (line, mut data) = match open(file) {
            Ok(entry) => (
                format!("{} {}", entry.key.short(), entry_line(&entry)),
                entry_json(&entry),
            ),
            Err(miss) => (
                format!("{}: {miss}", file.path.display()),
                json!({ "problem": miss.to_string() }),
            ),
        };
        shell.print(&line);
        data["path"] = json!(file.path.display().to_string());
        data
    };
    let listed: Vec<_> = files.iter().map(describe).collect();
    shell.status(
        "Total",
        &format!("{}, {}", entries(files.len()), HumanBytes(total(&files))),
    );
    Report {
        ok: true,
        data: json!({ "entries": listed, "size": total(&files) }),
    }
}

fn verify(shell: &Shell, store: &Store) -> Report {
    let files = store.entries();
    let mut damaged = Vec::new();
    for file in &files {
        match open(file) {
            Ok(_) | Err(Miss::NewerFormat(_) | Miss::NewerField(_)) => {}
            Err(miss) => {
                let line = format!("{}: {miss}", file.path.display());
                shell.print(&line);
                damaged.push(line);
            }
        }
    }
    if damaged.is_empty() {
        shell.status("Verified", &entries(files.len()));
    } else {
        shell.error(&format!(
            "{} of {} damaged; no program will use them, and `cargo clbake cache prune` removes those that do not open",
            damaged.len(),
            entries(files.len())
        ));
    }
    Report {
        ok: damaged.is_empty(),
        data: json!({ "checked": files.len(), "damaged": damaged }),
    }
}

fn removed(shell: &Shell, files: &[StoredFile]) -> Report {
    shell.status(
        "Removed",
        &format!(
            "{}, {}",
            count(files.len(), "file", "files"),
            HumanBytes(total(files))
        ),
    );
    Report {
        ok: true,
        data: json!({ "removed": files.len(), "size": total(files) }),
    }
}
