//! Asks a live driver about a built program's kernels.

use crate::calls::{Built, DriverError};
use crate::quirks::Quirks;
use clbake_entry::{KernelSummary, ReportedKernel, signatures_as_compiled};
use clbake_source::{Kernel, Signatures, Spliced};
use std::collections::BTreeMap;

/// Creates every kernel, which some drivers need before their binary is complete, unless that would
/// only compile them all to confirm what the source says.
pub fn summarise(
    built: &Built,
    quirks: &Quirks,
    source: Option<&Spliced>,
    options: &[String],
) -> Result<Vec<KernelSummary>, DriverError> {
    let kernel_names_in = |probe: &str, options: &[String]| {
        let probe = built.device.build_source(probe, options).ok()?;
        probe.kernel_names(quirks).ok()
    };
    let mut signatures = Signatures::default();
    let mut trusts_source = false;
    if let Some(source) = source {
        signatures = signatures_as_compiled(source, options, kernel_names_in).unwrap_or_default();
        trusts_source = quirks.creating_compiles && !may_require_sizes(source, options);
    }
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
