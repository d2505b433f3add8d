//! Asks a live driver about a program's kernels: their names, sizes and types.

use crate::calls::{Built, DeviceInContext, DriverError};
use crate::quirks::Quirks;
use clbake_entry::{KernelSummary, ReportedKernel, signatures_as_compiled};
use clbake_source::{Compiled, Judgement, Kernel, Signatures, Spliced, TypeCheck};
use std::collections::BTreeMap;

/// Builds `source` as [`DeviceInContext::build_source`] would, and has the driver judge its signatures.
pub fn build_judged(
    device: &DeviceInContext,
    quirks: &Quirks,
    source: &Spliced,
    options: &[String],
    required_extensions: &[String],
) -> Result<(Built, Option<Judgement>), DriverError> {
    let check = TypeCheck::new(source, options, required_extensions);
    check.compile(|text| {
        match device.compile(quirks, options, |device| device.build_source(text, options)) {
            Ok(built) => match built.kernel_names(quirks) {
                Ok(names) => Compiled::Built(built, Some(names)),
                Err(error) => Compiled::Broken(error),
            },
            Err(error) if error.rejects_source() => {
                let log = error.log.clone();
                Compiled::Rejected(error, log)
            }
            Err(error) => Compiled::Broken(error),
        }
    })
}

/// Creates every kernel, which some drivers need before their binary is complete, unless that would
/// only compile them all to confirm what the source says.
pub fn summarise(
    built: &Built,
    quirks: &Quirks,
    source: Option<&Spliced>,
    options: &[String],
    judgement: Option<&Judgement>,
) -> Result<Vec<KernelSummary>, DriverError> {
    let kernel_names_in = |probe: &str, options: &[String]| {
        let probe = built
            .device
            .compile(quirks, options, |device| {
                device.build_source(probe, options)
            })
            .ok()?;
        probe.kernel_names(quirks).ok()
    };
    let unjudged: Signatures;
    let signatures = match (judgement, source) {
        (Some(judgement), _) => &judgement.signatures,
        (None, Some(source)) => {
            unjudged = signatures_as_compiled(source, options, kernel_names_in).unwrap_or_default();
            &unjudged
        }
        (None, None) => &Signatures::default(),
    };
    let trusts_source = quirks.creating_compiles
        && source.is_some_and(|source| !may_require_sizes(source, options));
    let by_name: BTreeMap<&str, &Kernel> = signatures
        .kernels
        .iter()
        .map(|kernel| (&*kernel.name, kernel))
        .collect();
    let mut summaries = Vec::new();
    for name in built.kernel_names(quirks)? {
        let read = by_name.get(&*name).copied();
        let (arg_count, work_group) = match read {
            Some(read) if trusts_source && read.unbound.is_none() => {
                (Some(read.args.len()), read.work_group)
            }
            _ => {
                let kernel = built.kernel(&name, quirks)?;
                (
                    kernel.arg_count(),
                    kernel.required_work_group(built.device.id()),
                )
            }
        };
        summaries.push(KernelSummary::new(
            ReportedKernel {
                name,
                arg_count,
                work_group,
            },
            read,
        ));
    }
    Ok(summaries)
}

/// Only the driver can work out every expression for a required size.
fn may_require_sizes(source: &Spliced, options: &[String]) -> bool {
    const ATTRIBUTE: &str = "reqd_work_group_size";
    source.text().contains(ATTRIBUTE) || options.iter().any(|option| option.contains(ATTRIBUTE))
}
