//! Makes an offline entry. Runs inside a worker.

use super::device_macros;
use super::macro_uses::{DeviceMacros, device_macros_used};
use super::selection::VENDORS;
use super::toolchain::{ChipCode, CompileError, Invocation, Objection, OfflineVendor};
use crate::worker::{OfflineOrder, Task};
use clbake_data::{BuildLog, Compiled, Diagnostic, KernelSummary, ReportedKernel, TypeVerdict};
use clbake_driver::finishing::{Failure, Output};
use clbake_entry::extensions::Exceptions;
use clbake_entry::{
    Conditions, Entry, KernelFigures, MacroValue, Payload, Reach, Target, is_older_version, rocm,
};
use clbake_source::{Judgement, Kernel, Spliced, TypeCheck, summary_of};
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
    let run = OfflineRun {
        vendor,
        task,
        order,
        folder,
        undefined: &[],
    };
    let source = task.source()?;
    let Dependence {
        conditions,
        disputed,
    } = run.dependence(&source)?;
    let mut reading = run.read(&source);
    if !disputed.is_empty() {
        let without = OfflineRun {
            undefined: &disputed,
            ..run
        };
        reading = join(reading, without.read(&source), &disputed);
    }
    let reading = reading?;
    let mut header = task.header(Target::Offline(order.target.clone()), &reading.log);
    header.reach = Reach::Offline(conditions);
    header.kernels = reading.kernels;
    header.types = Some(reading.verdict);
    header.compiler = Some(order.toolchain.description.clone());
    header.figures = reading.figures;
    match Entry::new(task.digest, header, reading.payload) {
        Ok(entry) => Ok(Output {
            bytes: entry.bytes().into(),
            log: reading.log,
        }),
        Err(miss) => Err(Failure::LeftOut(miss.to_string())),
    }
}

/// What the compiler made of the program.
struct CompilerReading {
    payload: Payload,
    kernels: Vec<KernelSummary>,
    figures: Vec<KernelFigures>,
    verdict: TypeVerdict,
    log: BuildLog,
}

/// One entry for the drivers that define the `disputed` macros and for those that do not.
fn join(
    with: Result<CompilerReading, Failure>,
    mut without: Result<CompilerReading, Failure>,
    disputed: &[String],
) -> Result<CompilerReading, Failure> {
    if let Ok(reading) = &mut without {
        reading.payload.parts[0].label = format!("{}{}", rocm::WITHOUT_MACROS, disputed.join(" "));
    }
    match (with, without) {
        (Ok(mut with), Ok(without)) => {
            if (&with.kernels, &with.verdict) != (&without.kernels, &without.verdict) {
                return Err(unsettled(
                    disputed,
                    "which only some of its drivers define, and which changes its kernels",
                ));
            }
            if with.payload.parts[0].bytes != without.payload.parts[0].bytes {
                with.payload.parts.extend(without.payload.parts);
            }
            Ok(with)
        }
        (Ok(only), Err(Failure::Rejected(_))) | (Err(Failure::Rejected(_)), Ok(only)) => Ok(only),
        (Err(failure), _) | (_, Err(failure)) => Err(failure),
    }
}

fn unsettled(names: &[String], why: &str) -> Failure {
    Failure::LeftOut(format!(
        "it depends on `{}`, {why}; give each a value of your own in `defines` or `vendors`",
        names.join("`, `")
    ))
}

struct Dependence {
    conditions: Conditions,
    disputed: Vec<String>,
}

#[derive(Clone, Copy)]
struct OfflineRun<'a> {
    vendor: &'static dyn OfflineVendor,
    task: &'a Task,
    order: &'a OfflineOrder,
    folder: &'a Path,
    undefined: &'a [String],
}

impl OfflineRun<'_> {
    fn compile(
        &self,
        source: &str,
        options: &[String],
        is_probe: bool,
    ) -> Result<ChipCode, CompileError> {
        let OfflineOrder {
            target, toolchain, ..
        } = self.order;
        let invocation = Invocation {
            toolchain,
            architecture: &target.architecture,
            source,
            options,
            undefined: self.undefined,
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
    ) -> Result<(ChipCode, Option<Judgement>), CompileError> {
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
                    Compiled::Built(compiled, Some(names))
                }
                Err(CompileError::Rejected(log)) => {
                    Compiled::Rejected(CompileError::Rejected(log.clone()), log)
                }
                Err(error) => Compiled::Broken(error),
            }
        })
    }

    fn read(&self, source: &Spliced) -> Result<CompilerReading, Failure> {
        let (compiled, judgement) = match self.compile_judged(source) {
            Ok(compiled) => compiled,
            Err(error) => return Err(self.failure(error, source)),
        };
        let (Some(judgement), Some(payload)) = (judgement, compiled.payload) else {
            let cause = "its compiler broke down when asked about the kernels' types";
            return Err(Failure::Broke(cause.into()));
        };
        let mut log = source.map_log(&compiled.log, self.vendor.catalogue().quirks.log_style);
        log.diagnostics
            .extend(judgement.verdict.warnings(&self.order.target.to_string()));
        Ok(CompilerReading {
            payload,
            kernels: summarise(compiled.kernels, &judgement.signatures.kernels),
            figures: compiled.figures,
            verdict: judgement.verdict,
            log,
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
                let log = source.map_log(&printed, catalogue.quirks.log_style);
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

    fn dependence(&self, source: &Spliced) -> Result<Dependence, Failure> {
        let Task {
            options, requires, ..
        } = self.task;
        let platform = self.vendor.catalogue().platform;
        let exceptions = Exceptions::of(platform);
        let varying = self.vendor.varying_macros(options);
        let disputed = self.vendor.disputed_macros(&self.order.target.architecture);
        let mut sought = device_macros::sought();
        sought
            .names
            .extend(varying.iter().map(|name| name.to_string()));
        sought.names.extend(disputed.iter().cloned());
        let DeviceMacros {
            names: mut used,
            undetermined,
        } = device_macros_used(source, &sought);
        let varying: Vec<String> = varying
            .into_iter()
            .filter_map(|name| used.take(name))
            .collect();
        let mut disputed: Vec<String> =
            disputed.iter().filter_map(|name| used.take(name)).collect();

        let queries = device_macros::queries(&used, options);
        let mut macros = self.macro_values(
            &queries
                .iter()
                .chain(requires)
                .chain(&disputed)
                .cloned()
                .collect(),
        )?;
        let is_unmet = |seen: &MacroValue| {
            requires.contains(&seen.name) && device_macros::is_lacking(seen, exceptions)
        };
        if macros.iter().any(is_unmet) {
            return Err(Failure::Unwanted);
        }
        disputed.retain(|name| {
            macros
                .iter()
                .any(|seen| seen.name == *name && seen.value.is_some())
        });
        macros.retain(|seen| queries.contains(&seen.name) && !exceptions.excuse(seen));
        used.retain(|name| macros.iter().all(|seen| seen.name != *name));

        if !varying.is_empty() {
            return Err(unsettled(
                &varying,
                "which its devices define each in their own way",
            ));
        }
        if let Some(place) = undetermined {
            let message = "`##` could form the name of an extension here; write that name out";
            return Err(Failure::LeftOut(format!("{message}\n{place}")));
        }
        let mut least_driver_version = &*self.order.toolchain.least_driver_version;
        if let Some(least) = self.vendor.least_driver_for(options)
            && is_older_version(least_driver_version, least)
        {
            least_driver_version = least;
        }
        let conditions = Conditions {
            platform: platform.into(),
            least_driver_version: least_driver_version.into(),
            macros,
            macros_of_the_target: used.into_iter().collect(),
        };
        Ok(Dependence {
            conditions,
            disputed,
        })
    }
}

fn summarise(reported: Vec<ReportedKernel>, read: &[Kernel]) -> Vec<KernelSummary> {
    let read: BTreeMap<&str, &Kernel> = read.iter().map(|kernel| (&*kernel.name, kernel)).collect();
    let mut summaries = Vec::new();
    for kernel in reported {
        let read = read.get(&*kernel.name).copied();
        summaries.push(summary_of(kernel, read));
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
