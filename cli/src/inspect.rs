//! `inspect`.

use crate::describe::{defines, entry_files, entry_json, entry_line, is_portable, macros};
use crate::machine::Machine;
use crate::shell::Shell;
use crate::{Report, Result};
use clbake_driver::vendor;
use clbake_entry::{Device, EXTENSION, Entry, Header, MAGIC, Reach};
use indicatif::HumanBytes;
use memmap2::Mmap;
use serde_json::json;
use std::fs::File;
use std::path::Path;

/// Of a file that is searched for the entries inside it.
const MAX_SEARCHED_BYTES: u64 = 4 << 30;

#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    damaged: Vec<String>,
}

impl Found {
    fn at(path: &Path) -> Result<Self> {
        let unreadable =
            |error: std::io::Error| format!("cannot read `{}`: {error}", path.display());
        let metadata = path.metadata().map_err(unreadable)?;
        let mut found = Self::default();
        if metadata.is_dir() {
            for file in entry_files(path)? {
                found.open(&file);
            }
        } else if !metadata.is_file() {
            return Err(format!(
                "`{}` is neither a file nor a folder",
                path.display()
            ));
        } else if path
            .extension()
            .is_some_and(|extension| extension == EXTENSION)
        {
            found.open(path);
        } else if metadata.len() > MAX_SEARCHED_BYTES {
            return Err(format!(
                "`{}` is larger than the limit of {} GiB",
                path.display(),
                MAX_SEARCHED_BYTES >> 30
            ));
        } else {
            let file = File::open(path).map_err(unreadable)?;
            // SAFETY: the bytes are only searched and copied, and each copy is then verified.
            let bytes = unsafe { Mmap::map(&file) }.map_err(unreadable)?;
            if bytes.starts_with(&MAGIC) {
                found.open(path);
            } else {
                for start in memchr::memmem::find_iter(&bytes, &MAGIC) {
                    found.entries.extend(Entry::at_start_of(&bytes[start..]));
                }
            }
        }
        Ok(found)
    }

    fn open(&mut self, path: &Path) {
        match Entry::open(path) {
            Ok(entry) => self.entries.push(entry),
            Err(miss) => self.damaged.push(format!("`{}`: {miss}", path.display())),
        }
    }
}

pub fn inspect(shell: &Shell, path: &Path) -> Result<Report> {
    let Found {
        mut entries,
        damaged,
    } = Found::at(path)?;
    for damage in &damaged {
        shell.error(damage);
    }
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
    let usable = device_for(machine, header);
    let kernels: Vec<&str> = header.kernels.iter().map(|kernel| &*kernel.name).collect();
    shell.print(&entry_line(entry));
    shell.print(&format!(
        "  binary   {}, {} unpacked{}",
        header.kind,
        HumanBytes(entry.binary_size() as u64),
        if is_portable(entry) { ", portable" } else { "" }
    ));
    if let Reach::Offline(conditions) = &header.reach {
        shell.print(&format!(
            "  reach    platform `{}`, driver {} or later",
            conditions.platform, conditions.least_driver_version
        ));
        let macros = macros(conditions);
        if !macros.is_empty() {
            shell.print(&format!("  macros   {}", macros.join(", ")));
        }
    }
    match defines(entry) {
        Some(defines) if defines.is_empty() => {}
        Some(defines) => shell.print(&format!("  defines  {}", defines.join(", "))),
        None => shell.print("  defines  not recorded in an entry of format 1"),
    }
    shell.print(&format!("  kernels  {}", kernels.join(", ")));
    match &usable {
        Ok(device) => shell.print(&format!("  here     used on {device}")),
        Err(cause) => shell.print(&format!("  here     not used: {cause}")),
    }
    let mut data = entry_json(entry);
    data["usable"] = json!(usable.is_ok());
    data["why_not"] = json!(usable.err());
    data
}

/// A device that the entry fits, or else why it does not fit the nearest.
fn device_for<'m>(machine: &'m Machine, header: &Header) -> Result<&'m Device> {
    let mut nearest = (None, String::from("this machine has no OpenCL device"));
    for device in machine.devices.iter().map(|driver| &driver.device) {
        let Err(miss) = vendor::of(&device.identity).rank(&header.target, &header.reach, device)
        else {
            return Ok(device);
        };
        let nearness = Some(vendor::nearness(&header.target, &header.reach, device));
        if nearness > nearest.0 {
            nearest = (nearness, miss.to_string());
        }
    }
    Err(nearest.1)
}
