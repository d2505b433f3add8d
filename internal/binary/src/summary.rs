//! The kernels of a built program, as an entry's header lists them.

use crate::{Built, DriverError};
use clbake_source::{Arg, Assumptions, BranchProbe, Signatures, Spliced, read_signatures, wire_struct};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgSummary {
    pub name: String,
    pub type_name: String,
    pub address_space: String,
    /// The type without typedefs, which typed launches compare.
    pub resolved_type: String,
}
wire_struct!(ArgSummary { name, type_name, address_space, resolved_type });

impl From<&Arg> for ArgSummary {
    fn from(arg: &Arg) -> Self {
        Self {
            name: arg.name.clone(),
            type_name: arg.type_name.clone(),
            address_space: arg.space().name().into(),
            resolved_type: arg.ty.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelSummary {
    pub name: String,
    pub work_group: Option<[usize; 3]>,
    /// `None` where there was no source to read them from, or it could not be read.
    pub args: Option<Vec<ArgSummary>>,
}
wire_struct!(KernelSummary { name, work_group, args });

/// Creates every kernel, which some drivers also need before their binary is complete.
pub fn summarise(
    built: &Built,
    source: Option<&Spliced>,
    options: &[String],
) -> Result<Vec<KernelSummary>, DriverError> {
    let signatures = source.and_then(|source| signatures_on_device(built, source, options)).unwrap_or_default();
    let by_name: std::collections::BTreeMap<&str, _> =
        signatures.kernels.iter().map(|kernel| (&*kernel.name, kernel)).collect();
    let summary = |name: String| {
        let kernel = built.kernel(&name)?;
        let read = by_name.get(&*name).filter(|read| Some(read.args.len()) == kernel.arg_count());
        let args = read.map(|read| read.args.iter().map(ArgSummary::from).collect());
        Ok(KernelSummary { work_group: kernel.required_work_group(built.target.device), args, name })
    };
    built.kernel_names()?.into_iter().map(summary).collect()
}

fn signatures_on_device(built: &Built, source: &Spliced, options: &[String]) -> Option<Signatures> {
    let assumptions = Assumptions::new(options, &[]);
    let typical = read_signatures(source, &assumptions, None).ok()?;
    if !typical.depends_on_device {
        return Some(typical);
    }
    let probe = BranchProbe::new(source);
    // The probe uses few of the program's macros, and must not fail for a warning.
    let options: Vec<String> = options.iter().filter(|option| *option != "-Werror").cloned().collect();
    let answer = built.target.build_source(probe.source(), &options).and_then(|probe| probe.kernel_names()).ok()?;
    read_signatures(source, &assumptions, Some(&probe.taken(&answer)?)).ok()
}
