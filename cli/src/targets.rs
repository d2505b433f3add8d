//! `targets`.

use crate::machine::Machine;
use crate::shell::Shell;
use crate::workspace::package_root;
use crate::{Report, Result};
use clbake_build::__private::{
    Compiler, Manifest, OfflineCompiler, OfflineVendor, TargetList, Toolchain, VENDORS, target_list,
};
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
    // With every target named, there is a compiler for each, or else word of what is missing.
    let mut names = TargetList::every_name();
    names.retain(|name| name.contains(':'));
    let compilers = machine.offline_compilers(shell, &TargetList::parse(&names)?);
    let vendors = VENDORS.map(|vendor| show_vendor(shell, &compilers, vendor, &listed.names()));
    Ok(Report {
        ok: true,
        data: json!({ "vendors": vendors }),
    })
}

fn show_vendor(
    shell: &Shell,
    compilers: &[OfflineCompiler],
    vendor: &dyn OfflineVendor,
    listed: &[OfflineTarget],
) -> Value {
    let catalogue = vendor.catalogue();
    let mut own = Vec::new();
    let mut toolchains: Vec<&Toolchain> = Vec::new();
    for architecture in catalogue.architectures() {
        let name = format!("{}:{architecture}", catalogue.name);
        let Some(compiler) = compilers.iter().find(|compiler| compiler.name() == name) else {
            continue;
        };
        if let Ok(toolchain) = &compiler.toolchain
            && toolchains
                .iter()
                .all(|known| known.files != toolchain.files)
        {
            toolchains.push(toolchain);
        }
        own.push((architecture, compiler));
    }
    for toolchain in &toolchains {
        shell.print(&format!("{}: {}", catalogue.name, toolchain.description));
        for file in &toolchain.files {
            shell.print(&format!("  from {}", file.display()));
        }
    }
    let help = own.iter().find_map(|(_, compiler)| compiler.why_missing());
    let help = help.filter(|_| toolchains.is_empty());
    if let Some(help) = help {
        shell.print(&format!("{}: no compiler: {help}", catalogue.name));
    }

    let is_listed = |name: &str| listed.iter().any(|target| target.to_string() == name);
    let mut targets = Vec::new();
    for (architecture, compiler) in own {
        let (name, is_usual) = (compiler.name(), catalogue.usual.contains(&architecture));
        let is_listed = is_listed(&name) || (is_usual && is_listed(catalogue.name));
        let by = compiler
            .toolchain
            .as_ref()
            .ok()
            .map(|found| &found.description);
        let mut notes = vec![
            match (by, toolchains.len(), vendor.needs_of(architecture)) {
                (Some(_), 1, _) => "ready".into(),
                (Some(by), ..) => format!("ready, by {by}"),
                (None, 0, _) => "no compiler".into(),
                (None, _, Some(needs)) => format!("needs {needs}"),
                (None, ..) => "no compiler here knows it".into(),
            },
        ];
        if !is_usual {
            notes.push("only by name".into());
        }
        if is_listed {
            notes.push("listed".into());
        }
        shell.print(&format!("  {name:<16} {}", notes.join(", ")));
        targets.push(json!({
            "name": name, "available": by.is_some(), "compiler": by, "usual": is_usual, "listed": is_listed,
        }));
    }
    let described: Vec<Value> = toolchains.into_iter().map(describe).collect();
    json!({
        "name": catalogue.name, "compiler": described.first(), "compilers": described, "missing": help,
        "how_to_install": catalogue.how_to_install, "targets": targets,
    })
}

fn describe(toolchain: &Toolchain) -> Value {
    let files: Vec<_> = toolchain
        .files
        .iter()
        .map(|file| file.to_string_lossy())
        .collect();
    json!({ "description": toolchain.description, "files": files, "least_driver_version": toolchain.least_driver_version })
}
