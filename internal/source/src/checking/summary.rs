//! Lists a program's kernels for an entry, from a compiler's report and clbake's own reading.

use crate::signatures::reader::by_name;
use crate::{
    Arg, Assumptions, BranchProbe, Judgement, Kernel, Signatures, Spliced, read_signatures,
};
use clbake_data::{Args, BuiltProgram, KernelSummary, ReportedKernel};

/// `read` is clbake's own reading, which counts only if it has the compiler's number of arguments.
pub fn summary_of(reported: ReportedKernel, read: Option<&Kernel>) -> KernelSummary {
    let texts = |arg: &Arg| {
        [
            arg.name.clone(),
            arg.type_name.clone(),
            arg.space().name().into(),
            arg.ty.to_string(),
        ]
    };
    let read = read.filter(|read| Some(read.args.len()) == reported.arg_count);
    KernelSummary {
        name: reported.name,
        work_group: reported.work_group,
        args: read.map(|read| Args::new(read.args.iter().map(texts))),
    }
}

/// Creates every kernel, which some drivers need before their binary is complete, unless that would
/// only compile them all to confirm what the source says.
pub fn summarise<P: BuiltProgram>(
    built: &P,
    source: Option<&Spliced>,
    options: &[String],
    judgement: Option<&Judgement>,
) -> Result<Vec<KernelSummary>, P::Error> {
    let unjudged: Signatures;
    let signatures = match (judgement, source) {
        (Some(judgement), _) => &judgement.signatures,
        (None, Some(source)) => {
            unjudged = signatures_as_compiled(source, options, built).unwrap_or_default();
            &unjudged
        }
        (None, None) => &Signatures::default(),
    };
    let trusts_source = built.creating_compiles()
        && source.is_some_and(|source| !may_require_sizes(source, options));
    let by_name = by_name(signatures);
    let mut summaries = Vec::new();
    for name in built.kernel_names()? {
        let read = by_name.get(&*name).copied();
        let reported = match read {
            Some(read) if trusts_source && read.unbound.is_none() => ReportedKernel {
                name,
                arg_count: Some(read.args.len()),
                work_group: read.work_group,
            },
            _ => built.report(name)?,
        };
        summaries.push(summary_of(reported, read));
    }
    Ok(summaries)
}

/// Only the driver can work out every expression for a required size.
fn may_require_sizes(source: &Spliced, options: &[String]) -> bool {
    const ATTRIBUTE: &str = "reqd_work_group_size";
    source.text().contains(ATTRIBUTE) || options.iter().any(|option| option.contains(ATTRIBUTE))
}

/// The signatures as that program's driver sees them. Where they depend on its macros, it builds a probe.
fn signatures_as_compiled(
    source: &Spliced,
    options: &[String],
    built: &impl BuiltProgram,
) -> Option<Signatures> {
    let assumptions = Assumptions::new(options, &[]);
    let typical = read_signatures(source, &assumptions, None).ok()?;
    if !typical.depends_on_device {
        return Some(typical);
    }
    let probe = BranchProbe::new(source);
    // The probe uses few of the program's macros, and must not fail for a warning.
    let mut options = options.to_vec();
    options.retain(|option| option != "-Werror");
    let answer = built.kernel_names_in(probe.source(), &options)?;
    read_signatures(source, &assumptions, Some(&probe.taken(&answer)?)).ok()
}
