//! Compiles a package's programs for `stats`, unless a build has done so.

use super::Shown;
use crate::Result;
use crate::machine::{Machine, judge_all};
use crate::packages::Package;
use crate::selecting::{Dependencies, select};
use crate::selection::Selection;
use crate::shell::Shell;
use clbake_build::__private::{
    CompileJob, Compiler, Destination, Goal, Plan, ResultStore, TargetList, note_unknown_targets,
};
use clbake_coverage::{Audit, Inventory, Reason, VENDOR_NAMES};
use clbake_data::Failure;
use clbake_entry::Entry;
use clbake_source::Tree;
use std::sync::{Mutex, PoisonError};

struct Collector<'a> {
    package: &'a Package,
    entries: Mutex<Vec<Entry>>,
}

impl Destination for Collector<'_> {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree> {
        self.package.tree(job)
    }

    fn store(&self) -> &ResultStore {
        &self.package.store
    }

    fn wants_declared_sizes(&self) -> bool {
        false
    }

    fn keep_entry(&self, _: &CompileJob<'_>, entry: &Entry) -> Result<Option<String>> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.push(entry.clone());
        Ok(None)
    }
}

/// With no targets named, this machine's devices are compiled for too.
pub fn in_packages(
    shell: &Shell,
    machine: &Machine,
    selection: &Selection,
    named: &TargetList,
    filter: &str,
) -> Result<Shown> {
    let mut gathered = Shown::default();
    for mut package in select(shell, selection, Dependencies::None)? {
        package.programs.retain(|(record, _)| {
            let mut kernels = record.analysis.signatures.kernels.iter();
            record.name.contains(filter) || kernels.any(|kernel| kernel.name.contains(filter))
        });
        let is_asked_for = !named.is_empty() || !package.targets.is_empty();
        if !named.is_empty() {
            package.targets = named.clone();
        } else if !is_asked_for {
            package.targets = TargetList::parse(&VENDOR_NAMES)?;
        }
        let offline = machine.offline_compilers(shell, &package.targets);
        let mut compilers = machine.compilers(&offline);
        compilers
            .retain(|one: &&dyn Compiler| named.is_empty() || one.target().identity().is_none());
        let (mut records, entries) = (package.records(), Mutex::default());
        let destination = Collector {
            package: &package,
            entries,
        };
        let plan = Plan::new(&records, &compilers, Goal::Entry, &destination)?;
        machine.run(shell, plan)?.add_to(&mut records);
        note_unknown_targets(&mut records, &offline);
        gathered.has_errors |= !judge_all(shell, &package, &records, false, |_| false)
            .errors
            .is_empty();
        gathered.entries.extend(
            destination
                .entries
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
        );

        let mut audit = Audit::default();
        for record in &records {
            let inventory =
                Inventory::of_record(&package.name, record, &[], |_| Default::default());
            audit.add(&inventory, &record.requested.listed);
        }
        // Nobody asked for the targets that the compilers at hand do not know.
        let is_absent = |reason: &Reason| {
            matches!(
                reason,
                Reason::Unknown | Reason::Compiler(Failure::NoCompiler(_))
            )
        };
        gathered.gaps.extend(
            audit.explain(|gap| gap.lacks_code() && (is_asked_for || !is_absent(&gap.reason))),
        );
    }
    Ok(gathered)
}
