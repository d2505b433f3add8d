//! What the tests loaded: for which vendors it differs, and which declared combinations it leaves out.

use super::runs::ActedVendor;
use crate::cargo_arguments::CargoArguments;
use crate::programs;
use crate::workspace::{Workspace, root_of, uses_clbake};
use clbake_coverage::Inventory;
use clbake_data::wire::Wire;
use clbake_driver::notes::{Note, NotedDeclaration};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fmt, fs};

#[derive(Default)]
pub struct Loads {
    differing_vendors: BTreeSet<String>,
    /// The combinations, by the file that describes their declaration.
    tried: BTreeMap<String, BTreeSet<usize>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct NotLoaded {
    program: String,
    /// Empty if no test loaded the program at all, or if it has no other combination.
    defines: String,
}

impl Loads {
    pub fn add_note(&mut self, note: &Note) {
        match note {
            Note::Differs(vendor) => drop(self.differing_vendors.insert(vendor.clone())),
            Note::Tried { file, combinations } => {
                let tried = self.tried.entry(file.clone()).or_default();
                tried.extend(combinations);
            }
            Note::Loaded(_) | Note::Launched { .. } => {}
        }
    }

    pub fn differ_on(&self, vendor: &str) -> bool {
        self.differing_vendors.contains(vendor)
    }

    /// Of the packages that were tested. If any runs were `chosen`, only their combinations count.
    pub fn not_loaded(
        &self,
        folder: &Path,
        workspace: &Workspace,
        arguments: &CargoArguments,
        chosen: &[ActedVendor],
    ) -> Vec<NotLoaded> {
        // Several test executables can each have their own copy of a declaration.
        let (mut wanted, mut loaded, mut seen) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for (file, tried) in &self.tried {
            let Some((inventory, vendors)) = declaration_in(&folder.join(file)) else {
                continue;
            };
            let program = format!("{}::{}", inventory.package, inventory.name);
            for (index, (holding, vendor)) in
                inventory.combinations.iter().zip(&vendors).enumerate()
            {
                let combination = NotLoaded {
                    program: program.clone(),
                    defines: holding.defines.clone(),
                };
                if tried.contains(&index) {
                    loaded.insert((combination, holding.digest));
                } else if chosen.is_empty()
                    || chosen.iter().any(|run| vendor == vendor_in(*run, &vendors))
                {
                    wanted.push((combination, holding.digest));
                }
            }
            seen.insert(program);
        }
        wanted.retain(|combination| loaded.insert(combination.clone()));

        let mut all = Vec::new();
        for member in &workspace.selected {
            if !uses_clbake(member) || !arguments.selects(&member.name) {
                continue;
            }
            let prefix = format!("{}::", member.name);
            let combinations = wanted.iter().map(|(combination, _)| combination);
            all.extend(
                combinations
                    .filter(|one| one.program.starts_with(&prefix))
                    .cloned(),
            );
            for (name, _) in programs::declarations(&root_of(member)).programs {
                let program = format!("{prefix}{name}");
                if seen.insert(program.clone()) {
                    let defines = String::new();
                    all.push(NotLoaded { program, defines });
                }
            }
        }
        all.sort_by(|a, b| a.program.cmp(&b.program));
        all
    }
}

/// With the vendor of each combination.
fn declaration_in(path: &Path) -> Option<(Inventory, Vec<String>)> {
    let noted = NotedDeclaration::from_bytes(&fs::read(path).ok()?)?;
    let inventory = Inventory::at_start_of(&noted.inventory)?.ok()?;
    Some((inventory, noted.vendors))
}

/// The one of a program's `vendors` whose combinations a run takes.
fn vendor_in(run: ActedVendor, vendors: &[String]) -> &'static str {
    let own = run.filter(|name| vendors.iter().any(|vendor| vendor == name));
    own.unwrap_or_default()
}

impl fmt::Display for NotLoaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.defines {
            "" => write!(f, "`{}`", self.program),
            defines => write!(f, "`{}` with {defines}", self.program),
        }
    }
}
