//! The kernels of a built program, as an entry's header lists them.

use crate::{Built, DriverError};
use clbake_source::wire::{Wire, put_slice, take_slice};
use clbake_source::{
    Arg, Assumptions, BranchProbe, Signatures, Spliced, read_signatures, wire_struct,
};

#[derive(Clone, Copy, Debug)]
pub struct ArgSummary<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    pub address_space: &'a str,
    /// The type without typedefs, which typed launches compare.
    pub resolved_type: &'a str,
}

const TEXTS_PER_ARG: usize = 4;

/// A kernel's arguments, left encoded: they are most of a header, and a load seldom looks at them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Args(Box<[u8]>);

impl Args {
    fn new(args: &[Arg]) -> Self {
        let mut bytes = args.len().to_bytes();
        for arg in args {
            let texts: [&str; TEXTS_PER_ARG] = [
                &arg.name,
                &arg.type_name,
                arg.space().name(),
                &arg.ty.to_string(),
            ];
            texts
                .iter()
                .for_each(|text| put_slice(text.as_bytes(), &mut bytes));
        }
        Self(bytes.into())
    }

    pub fn list(&self) -> Vec<ArgSummary<'_>> {
        let mut input = &self.0[size_of::<u64>()..];
        let mut text = || str::from_utf8(take_slice(&mut input)?).ok();
        let next = || {
            Some(ArgSummary {
                name: text()?,
                type_name: text()?,
                address_space: text()?,
                resolved_type: text()?,
            })
        };
        std::iter::from_fn(next).collect()
    }
}

impl Wire for Args {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let start = *input;
        for _ in 0..usize::take(input)?.checked_mul(TEXTS_PER_ARG)? {
            take_slice(input)?;
        }
        Some(Self(start[..start.len() - input.len()].into()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelSummary {
    pub name: String,
    pub work_group: Option<[usize; 3]>,
    /// `None` where there was no source to read them from, or it could not be read.
    pub args: Option<Args>,
}
wire_struct!(KernelSummary {
    name,
    work_group,
    args
});

/// Creates every kernel, which some drivers need before their binary is complete, unless that would
/// only compile them all to confirm what the source says.
pub fn summarise(
    built: &Built,
    source: Option<&Spliced>,
    options: &[String],
) -> Result<Vec<KernelSummary>, DriverError> {
    let signatures = source
        .and_then(|source| signatures_on_device(built, source, options))
        .unwrap_or_default();
    let by_name: std::collections::BTreeMap<&str, _> = signatures
        .kernels
        .iter()
        .map(|kernel| (&*kernel.name, kernel))
        .collect();
    let trusts_source = built.vendor()?.creating_compiles() && !may_require_sizes(source, options);
    let summary = |name: String| {
        let read = by_name.get(&*name);
        if let Some(read) = read.filter(|read| trusts_source && read.unbound.is_none()) {
            return Ok(KernelSummary {
                work_group: read.work_group,
                args: Some(Args::new(&read.args)),
                name,
            });
        }
        let kernel = built.kernel(&name)?;
        let args = read
            .filter(|read| Some(read.args.len()) == kernel.arg_count())
            .map(|read| Args::new(&read.args));
        Ok(KernelSummary {
            work_group: kernel.required_work_group(built.device.id()),
            args,
            name,
        })
    };
    built.kernel_names()?.into_iter().map(summary).collect()
}

/// Only the driver can work out every expression for a required size.
fn may_require_sizes(source: Option<&Spliced>, options: &[String]) -> bool {
    let mut texts = source
        .map(Spliced::text)
        .into_iter()
        .chain(options.iter().map(String::as_str));
    texts.any(|text| text.contains("reqd_work_group_size"))
}

fn signatures_on_device(built: &Built, source: &Spliced, options: &[String]) -> Option<Signatures> {
    let assumptions = Assumptions::new(options, &[]);
    let typical = read_signatures(source, &assumptions, None).ok()?;
    if !typical.depends_on_device {
        return Some(typical);
    }
    let probe = BranchProbe::new(source);
    // The probe uses few of the program's macros, and must not fail for a warning.
    let options: Vec<String> = options
        .iter()
        .filter(|option| *option != "-Werror")
        .cloned()
        .collect();
    let answer = built
        .device
        .build_source(probe.source(), &options)
        .and_then(|probe| probe.kernel_names())
        .ok()?;
    read_signatures(source, &assumptions, Some(&probe.taken(&answer)?)).ok()
}
