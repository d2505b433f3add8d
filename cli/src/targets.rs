//! `targets`.

use crate::machine::Machine;
use crate::shell::Shell;
use crate::workspace::package_root;
use crate::{Report, Result};
use clbake_build::__private::{Manifest, OfflineVendor, TargetList, VENDORS, target_list};
use clbake_entry::OfflineTarget;
use serde_json::{Value, json};
use std::path::Path;

pub fn targets(shell: &Shell, manifest_path: Option<&Path>) -> Result<Report> {
    let manifest = match package_root(manifest_path)? {
        Some(root) => Manifest::of(&root),
        None => Manifest::default(),
    };
    for warning in &manifest.warnings {
        shell.warning(warning);
    }
    let listed = target_list(None, &manifest, true)?;
    let machine = Machine::without_devices()?;
    let mut vendors = Vec::new();
    for vendor in VENDORS {
        vendors.push(show_vendor(shell, &machine, vendor, &listed.names())?);
    }
    Ok(Report {
        ok: true,
        data: json!({ "vendors": vendors }),
    })
}

fn show_vendor(
    shell: &Shell,
    machine: &Machine,
    vendor: &dyn OfflineVendor,
    listed: &[OfflineTarget],
) -> Result<Value> {
    let catalogue = vendor.catalogue();
    let names: Vec<String> = catalogue
        .usual
        .iter()
        .chain(catalogue.others)
        .map(|one| format!("{}:{one}", catalogue.name))
        .collect();
    // With every target named, there is a compiler for each, or else word of what is missing.
    let compilers = machine.offline_compilers(&TargetList::parse(&names)?);
    let toolchain = compilers
        .iter()
        .find_map(|compiler| compiler.toolchain.as_ref().ok());
    let mut help = None;
    match toolchain {
        Some(toolchain) => {
            shell.print(&format!("{}: {}", catalogue.name, toolchain.description));
            for file in &toolchain.files {
                shell.print(&format!("  from {}", file.display()));
            }
        }
        None => {
            help = compilers
                .iter()
                .find_map(|compiler| compiler.toolchain.as_ref().err());
            let help = help.map_or(catalogue.how_to_install, String::as_str);
            shell.print(&format!("{}: no compiler: {help}", catalogue.name));
        }
    }

    let is_listed = |name: &str| listed.iter().any(|target| target.to_string() == name);
    let mut targets = Vec::new();
    for (name, architecture) in names
        .iter()
        .zip(catalogue.usual.iter().chain(catalogue.others))
    {
        let is_usual = catalogue.usual.contains(architecture);
        let is_available = toolchain.is_some_and(|found| {
            found
                .architectures
                .iter()
                .any(|known| known == architecture)
        });
        let is_listed = is_listed(name) || (is_usual && is_listed(catalogue.name));
        let mut notes = vec![match toolchain {
            _ if is_available => "ready",
            Some(_) => "this compiler does not know it",
            None => "no compiler",
        }];
        if !is_usual {
            notes.push("only by name");
        }
        if is_listed {
            notes.push("listed");
        }
        shell.print(&format!("  {name:<16} {}", notes.join(", ")));
        targets.push(json!({ "name": name, "available": is_available, "usual": is_usual, "listed": is_listed }));
    }
    let compiler = toolchain.map(|found| {
        let files: Vec<_> = found.files.iter().map(|file| file.to_string_lossy()).collect();
        json!({ "description": found.description, "files": files, "least_driver_version": found.least_driver_version })
    });
    Ok(json!({
        "name": catalogue.name, "compiler": compiler, "missing": help,
        "how_to_install": catalogue.how_to_install, "targets": targets,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clbake_syntax::coverage::kind_of_device;

    /// Or else `--check` would ask for entries that `bake` does not make.
    #[test]
    fn coverage_and_the_compilers_agree_on_each_vendors_devices() {
        for catalogue in VENDORS.map(OfflineVendor::catalogue) {
            let kind = kind_of_device(catalogue.name);
            assert_eq!(
                (kind.get("vendor"), kind.get("platform")),
                (catalogue.company, catalogue.platform)
            );
        }
    }
}
