//! Does an application's list of targets reach the kernels of its libraries?
//!
//! Cargo tells a library nothing of the application, so by itself the list does not.

mod graph;

pub use graph::{cargo_tree, libraries_of, users_of_clbake};

use crate::compilers::TargetList;
use crate::settings::TARGETS_VARIABLE;
use clbake_coverage::baked::Folder;
use clbake_coverage::{AcceptedGap, Coverage, goes_with, kind_of_device};
use clbake_entry::{OfflineTarget, Target};
use clbake_syntax::Spec;

/// A dependency that declares programs.
pub struct Library {
    pub name: String,
    pub programs: Vec<Spec>,
    pub compiled_for: CompiledFor,
    /// Those whose baked entries its build embeds.
    pub folders: Vec<Folder>,
}

/// The offline targets of a library's own build script.
pub enum CompiledFor {
    /// It does not call `precompile()`.
    Nothing,
    /// Single targets' ids.
    Targets(Vec<String>),
    /// Its code chooses them.
    Unknown,
}

pub struct Application<'a> {
    pub name: &'a str,
    pub targets: &'a TargetList,
    pub accepted_gaps: &'a [AcceptedGap],
    pub programs: Vec<&'a Spec>,
}

/// What an application's list does not reach.
pub struct Shortfall {
    /// With the remedy.
    pub message: String,
    /// Whether the list reaches no program at all.
    pub is_total: bool,
}

fn is_meant_for(program: &Spec, target: &OfflineTarget) -> bool {
    program.names_kind_of(&kind_of_device(&target.vendor))
}

impl Application<'_> {
    pub fn shortfall(&self, libraries: &[Library]) -> Option<Shortfall> {
        let names = self.targets.names();
        let mut reaches_any = names
            .iter()
            .any(|name| self.programs.iter().any(|own| is_meant_for(own, name)));
        let (mut unreached, mut has_scripted, mut scriptless) = (Vec::new(), false, Vec::new());
        for library in libraries {
            let (reached, missed) = self.reach_of(library, &names);
            reaches_any |= !reached.is_empty();
            if missed.is_empty() {
                continue;
            }
            unreached.push(format!("`{}` ({})", library.name, missed.join(", ")));
            match library.compiled_for {
                CompiledFor::Nothing => scriptless.push(format!("`{}`", library.name)),
                _ => has_scripted = true,
            }
        }
        if unreached.is_empty() {
            return None;
        }
        let mut message = format!(
            "the targets that `{}` lists do not reach the kernels of {}",
            self.name,
            unreached.join(" and ")
        );
        if !reaches_any {
            message += ", and so reach no program at all";
        }
        if has_scripted {
            message += &format!(
                "\n  = help: build with `cargo clbake build --release`, or with {TARGETS_VARIABLE}={}",
                self.targets.to_variable()
            );
        }
        if !scriptless.is_empty() {
            message += &format!(
                "\n  = help: run `cargo clbake bake --dependencies`, since no build.rs of {} calls `precompile()`",
                scriptless.join(" or ")
            );
        }
        Some(Shortfall {
            message,
            is_total: !reaches_any,
        })
    }

    /// Of the listed names that are owed to the library: those that reach it, and the others.
    fn reach_of(&self, library: &Library, names: &[OfflineTarget]) -> (Vec<String>, Vec<String>) {
        let accepted = AcceptedGap::targets_for(self.accepted_gaps, &library.name, "");
        let records: Vec<Coverage> = library.folders.iter().map(coverage_of).collect();
        let singles = self.targets.single_targets();
        let (mut reached, mut missed) = (Vec::new(), Vec::new());
        for name in names {
            let text = name.to_string();
            if !library.programs.iter().any(|one| is_meant_for(one, name))
                || accepted.iter().any(|gap| goes_with(&text, gap))
            {
                continue;
            }
            let is_compiled = match &library.compiled_for {
                CompiledFor::Nothing => false,
                CompiledFor::Targets(own) => singles
                    .iter()
                    .all(|(id, _)| !goes_with(id, &text) || own.contains(id)),
                CompiledFor::Unknown => true,
            };
            let is_baked = records.iter().any(|record| match &*name.architecture {
                "" => record.has_whole_vendor(name),
                _ => record.has(&Target::Offline(name.clone())),
            });
            if is_compiled || is_baked {
                reached.push(text);
            } else {
                missed.push(text);
            }
        }
        (reached, missed)
    }
}

/// The library's own build reports a record that cannot be read, and entries that are stale.
fn coverage_of(folder: &Folder) -> Coverage {
    let mut coverage = Coverage::recorded_in(folder).unwrap_or_default();
    if !coverage.is_recorded {
        coverage.add_files(&folder.list());
    }
    coverage
}
