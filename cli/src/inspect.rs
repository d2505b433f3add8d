//! `inspect`.

use crate::describe::{entry_files, entry_json, entry_line};
use crate::machine::Machine;
use crate::shell::Shell;
use crate::{Report, Result};
use clbake_driver::{EXTENSION, Entry, MAGIC};
use indicatif::HumanBytes;
use serde_json::json;
use std::path::Path;

pub fn inspect(shell: &Shell, path: &Path) -> Result<Report> {
    let (mut entries, mut damaged) = (Vec::new(), Vec::new());
    for file in if path.is_dir() {
        entry_files(path)?
    } else {
        vec![path.into()]
    } {
        let bytes = std::fs::read(&file)
            .map_err(|error| format!("cannot read `{}`: {error}", file.display()))?;
        if bytes.starts_with(&MAGIC)
            || file
                .extension()
                .is_some_and(|extension| extension == EXTENSION)
        {
            entries.extend(
                Entry::verify(bytes)
                    .map_err(|miss| damaged.push(format!("`{}`: {miss}", file.display()))),
            );
        } else {
            let starts = bytes
                .windows(MAGIC.len())
                .enumerate()
                .filter(|(_, window)| *window == MAGIC);
            entries.extend(starts.filter_map(|(start, _)| Entry::at_start_of(&bytes[start..])));
        }
    }
    damaged.iter().for_each(|damage| shell.error(damage));
    if entries.is_empty() && damaged.is_empty() {
        shell.error(&format!("`{}` holds no clbake entry", path.display()));
    }
    entries.sort_by_cached_key(entry_line);
    let machine = Machine::discover(shell)?;
    let described: Vec<_> = entries
        .iter()
        .map(|entry| describe(shell, &machine, entry))
        .collect();
    Ok(Report {
        ok: damaged.is_empty() && !entries.is_empty(),
        data: json!({ "entries": described, "damaged": damaged }),
    })
}

fn describe(shell: &Shell, machine: &Machine, entry: &Entry) -> serde_json::Value {
    let header = &entry.header;
    let nearest = machine
        .devices
        .iter()
        .map(|device| &device.identity)
        .max_by_key(|identity| {
            (
                entry.fits(identity).is_ok(),
                identity.nearness(&header.identity),
            )
        });
    let usable = nearest
        .ok_or("this machine has no OpenCL device".into())
        .and_then(|identity| {
            entry
                .fits(identity)
                .map(|()| identity)
                .map_err(|miss| miss.to_string())
        });
    let kernels: Vec<&str> = header.kernels.iter().map(|kernel| &*kernel.name).collect();
    shell.print(&entry_line(entry));
    shell.print(&format!(
        "  binary   {}, {} unpacked{}",
        header.kind,
        HumanBytes(entry.binary_size() as u64),
        if header.portable.is_some() {
            ", portable"
        } else {
            ""
        }
    ));
    shell.print(&format!("  kernels  {}", kernels.join(", ")));
    shell.print(&format!(
        "  here     {}",
        usable.as_ref().map_or_else(
            |cause| format!("not used: {cause}"),
            |identity| format!("used on {identity}")
        )
    ));
    let mut data = entry_json(entry);
    (data["usable"], data["why_not"]) = (json!(usable.is_ok()), json!(usable.err()));
    data
}
