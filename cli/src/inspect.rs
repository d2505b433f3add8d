//! `inspect`.

use crate::contents::Contents;
use crate::describe::{audit_json, defines, entry_json, entry_line, is_portable, macros};
use crate::expectation::Expectation;
use crate::machine::Machine;
use crate::selection::Selection;
use crate::shell::Shell;
use crate::{Report, Result};
use clbake_coverage::{Audit, Gap, driver_name, id_of};
use clbake_driver::vendor;
use clbake_entry::{Device, Entry, Header, Reach};
use indicatif::HumanBytes;
use serde_json::json;
use std::path::Path;

pub fn inspect(shell: &Shell, path: &Path) -> Result<Report> {
    let contents = Contents::at(path)?;
    let audit = show_coverage(shell, path, &contents);
    let tuning = show_candidates(shell, &contents);
    let Contents {
        mut entries,
        damaged,
        ..
    } = contents;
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
        data: json!({ "entries": described, "damaged": damaged, "programs": audit_json(&audit), "tuning": tuning }),
    })
}

/// As `verify` would, and with no verdict.
fn show_coverage(shell: &Shell, path: &Path, contents: &Contents) -> Audit {
    let mut expectation = Expectation::default();
    // Loose entries need have nothing to do with the package that the command runs in.
    if !contents.inventories.is_empty() {
        match Expectation::for_file(shell, path, &Selection::default()) {
            Ok(found) => expectation = found,
            Err(error) => shell.warning(&error.to_string()),
        }
    }
    let audit = expectation.audit(contents);
    if !audit.rows.is_empty() {
        shell.print(&audit.table());
        for line in audit.explain(Gap::is_failure) {
            shell.print(&line);
        }
        shell.print("");
    }
    audit
}

/// What `tune` adds to the file.
fn show_candidates(shell: &Shell, contents: &Contents) -> Vec<serde_json::Value> {
    let mut programs = Vec::new();
    for inventory in contents.inventories.iter().filter(|one| one.candidates > 0) {
        let (mut rows, mut lines, mut total) = (Vec::new(), String::new(), 0);
        for holding in &inventory.combinations {
            let own = contents
                .entries
                .iter()
                .filter(|entry| entry.program == holding.digest);
            let bytes: u64 = own.map(|entry| entry.stored_size as u64).sum();
            total += bytes;
            lines += &format!(
                "  {:>11}  {}\n",
                HumanBytes(bytes).to_string(),
                holding.defines
            );
            rows.push(json!({ "defines": holding.defines, "bytes": bytes }));
        }
        let (name, candidates) = (&inventory.name, inventory.candidates);
        shell.print(&format!(
            "`{name}` has {candidates} candidates, whose code takes {}:\n{lines}",
            HumanBytes(total)
        ));
        programs.push(
            json!({ "name": name, "candidates": candidates, "bytes": total, "combinations": rows }),
        );
    }
    programs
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
            "  reach    platform `{}`, {} or later",
            conditions.platform,
            driver_name(&id_of(&header.target), &conditions.least_driver_version)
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
    data["why_not"] = json!(usable.err().map(|cause| cause.to_string()));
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
    Err(nearest.1.into())
}
