//! Makes an offline entry. Runs inside a worker.

use super::device_macros;
use super::selection::VENDORS;
use super::toolchain::{CompileError, Compiled, Invocation, Objection, OfflineVendor};
use crate::worker::{OfflineOrder, Task};
use clbake_driver::BuildLog;
use clbake_driver::finishing::{Failure, Output};
use clbake_entry::{Conditions, Entry, KernelSummary, MacroValue, Reach, ReportedKernel, Target};
use clbake_source::{
    Compiled as Attempt, Diagnostic, Judgement, Kernel, Spliced, TypeCheck, device_macros_used,
};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub fn compile_offline(
    task: &Task,
    order: &OfflineOrder,
    folder: &Path,
) -> Result<Output, Failure> {
    let vendor = VENDORS
        .into_iter()
        .find(|vendor| vendor.catalogue().name == order.target.vendor);
    let vendor = vendor.ok_or_else(|| Failure::Broke(format!("{} is unknown", order.target)))?;
    if let Some(option) = task.options.iter().find(|option| !vendor.honours(option)) {
        return Err(Failure::LeftOut(format!(
            "its offline compiler is not known to treat `{option}` as the driver does"
        )));
    }
    let run = Run {
        vendor,
        task,
        order,
        folder,
    };
    let source = task.source()?;
    let conditions = run.conditions(&source)?;
    let (compiled, judgement) = match run.compile_judged(&source) {
        Ok(compiled) => compiled,
        Err(CompileError::Rejected(_)) if run.lacks_required_extension() => {
            return Err(Failure::Unwanted);
        }
        Err(error) => return Err(run.failure(error, &source)),
    };
    let Some(Judgement {
        signatures,
        verdict,
    }) = judgement
    else {
        let cause = "its compiler broke down when asked about the kernels' types";
        return Err(Failure::Broke(cause.into()));
    };
    let mut log = BuildLog::map(&compiled.log, vendor.catalogue().quirks, &source);
    log.diagnostics
        .extend(verdict.warnings(&order.target.to_string()));
    let payload = compiled.payload;
    let payload = payload.ok_or_else(|| Failure::Broke("its compiler made no code".into()))?;
    let mut header = task.header(Target::Offline(order.target.clone()), &log);
    header.reach = Reach::Offline(conditions);
    header.kernels = summarise(compiled.kernels, &signatures.kernels);
    header.types = Some(verdict);
    header.compiler = Some(order.toolchain.description.clone());
    header.figures = compiled.figures;
    match Entry::new(task.digest, header, payload) {
        Ok(entry) => Ok(Output {
            bytes: entry.bytes().into(),
            log,
        }),
        Err(miss) => Err(Failure::LeftOut(miss.to_string())),
    }
}

struct Run<'a> {
    vendor: &'static dyn OfflineVendor,
    task: &'a Task,
    order: &'a OfflineOrder,
    folder: &'a Path,
}

impl Run<'_> {
    fn compile(
        &self,
        source: &str,
        options: &[String],
        is_probe: bool,
    ) -> Result<Compiled, CompileError> {
        let OfflineOrder {
            target, toolchain, ..
        } = self.order;
        let invocation = Invocation {
            toolchain,
            architecture: &target.architecture,
            source,
            options,
            is_probe,
            folder: self.folder,
        };
        let mut compiled = self.vendor.compile(invocation)?;
        let phantoms = self.vendor.catalogue().quirks.phantom_kernels;
        compiled
            .kernels
            .retain(|kernel| !phantoms.contains(&&*kernel.name));
        Ok(compiled)
    }

    fn compile_judged(
        &self,
        source: &Spliced,
    ) -> Result<(Compiled, Option<Judgement>), CompileError> {
        let Task {
            options, requires, ..
        } = self.task;
        // Also for a verdict: only making the code shows whether it links and fits.
        let mut needs_code = true;
        TypeCheck::new(source, options, requires).compile(|text| {
            match self.compile(text, options, !needs_code) {
                Ok(compiled) => {
                    // Whatever follows the first success is a probe.
                    needs_code = false;
                    let names = compiled
                        .kernels
                        .iter()
                        .map(|kernel| kernel.name.clone())
                        .collect();
                    Attempt::Built(compiled, Some(names))
                }
                Err(CompileError::Rejected(log)) => {
                    Attempt::Rejected(CompileError::Rejected(log.clone()), log)
                }
                Err(error) => Attempt::Broken(error),
            }
        })
    }

    fn kernel_names_in(
        &self,
        probe: &str,
        options: &[String],
    ) -> Result<Vec<String>, CompileError> {
        let kernels = self.compile(probe, options, true)?.kernels;
        Ok(kernels.into_iter().map(|kernel| kernel.name).collect())
    }

    fn failure(&self, error: CompileError, source: &Spliced) -> Failure {
        match error {
            CompileError::Other(failure) => failure,
            CompileError::Objections(objections) => Failure::Rejected(placed(objections, source)),
            CompileError::Rejected(printed) => {
                let catalogue = self.vendor.catalogue();
                let log = BuildLog::map(&printed, catalogue.quirks, source);
                let mut refusals = catalogue.refusals_of_options.iter();
                if log.has_error_with_place() {
                    Failure::Rejected(log)
                } else if refusals.any(|words| printed.contains(words)) {
                    Failure::LeftOut(quoted(&printed))
                } else {
                    // It may be a full disk, so it is not remembered.
                    Failure::Broke(quoted(&printed))
                }
            }
        }
    }

    fn macro_values(&self, names: &BTreeSet<String>) -> Result<Vec<MacroValue>, Failure> {
        match self.kernel_names_in(&device_macros::probe(names), &self.task.options) {
            Ok(kernels) => Ok(device_macros::values(
                names,
                &kernels,
                self.vendor.device_version(),
            )),
            Err(error) => Err(self.failure(error, &Spliced::default())),
        }
    }

    fn conditions(&self, source: &Spliced) -> Result<Conditions, Failure> {
        let used = device_macros_used(source, &self.task.options);
        if let Some(diagnostic) = used.undetermined {
            return Err(Failure::LeftOut(diagnostic.to_string()));
        }
        let sorted = device_macros::sort(used.names, &self.task.options).map_err(|name| {
            Failure::LeftOut(format!("it depends on the macro `{name}`, which neither the target nor a query of the device settles; if that is the program's own, rename it"))
        })?;
        Ok(Conditions {
            platform: self.vendor.catalogue().platform.into(),
            least_driver_version: self.order.toolchain.least_driver_version.clone(),
            macros: self.macro_values(&sorted.queried)?,
            macros_of_the_target: sorted.of_the_target,
        })
    }

    fn lacks_required_extension(&self) -> bool {
        let required = BTreeSet::from_iter(self.task.requires.iter().cloned());
        !required.is_empty()
            && self
                .macro_values(&required)
                .is_ok_and(|seen| seen.iter().any(|seen| seen.value.is_none()))
    }
}

fn summarise(reported: Vec<ReportedKernel>, read: &[Kernel]) -> Vec<KernelSummary> {
    let read: BTreeMap<&str, &Kernel> = read.iter().map(|kernel| (&*kernel.name, kernel)).collect();
    let mut summaries = Vec::new();
    for kernel in reported {
        let read = read.get(&*kernel.name).copied();
        summaries.push(KernelSummary::new(kernel, read));
    }
    summaries
}

fn placed(objections: Vec<Objection>, source: &Spliced) -> BuildLog {
    let mut log = BuildLog::default();
    for Objection { name, message } in objections {
        let place = name.and_then(|name| source.place_of_name(&name));
        let diagnostic = Diagnostic::error(message).at(place);
        if !log.diagnostics.contains(&diagnostic) {
            log.text += &format!("{}\n", diagnostic.labelled());
            log.diagnostics.push(diagnostic);
        }
    }
    log
}

fn quoted(printed: &str) -> String {
    const MAX_LINES: usize = 6;
    let lines: Vec<&str> = printed.trim().lines().take(MAX_LINES).collect();
    format!("its compiler says: {}", lines.join("\n"))
}
