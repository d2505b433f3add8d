//! A program's kernels, as an entry's header lists them. Any compiler's report serves to make the list.

use clbake_source::wire::{Wire, put_slice, take_slice};
use clbake_source::{
    Arg, Assumptions, BranchProbe, Kernel, Signatures, Spliced, read_signatures, wire_struct,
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

/// Frozen: its encoding, and that of `Args`, is in entries.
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

/// What a compiler says of a kernel that it made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReportedKernel {
    pub name: String,
    pub arg_count: Option<usize>,
    pub work_group: Option<[usize; 3]>,
}

impl KernelSummary {
    /// `read` is clbake's own reading, which counts only if it has the compiler's number of arguments.
    pub fn new(reported: ReportedKernel, read: Option<&Kernel>) -> Self {
        let args = match read {
            Some(read) if Some(read.args.len()) == reported.arg_count => {
                Some(Args::new(&read.args))
            }
            _ => None,
        };
        Self {
            name: reported.name,
            work_group: reported.work_group,
            args,
        }
    }
}

/// The signatures as one compiler sees them. Where they depend on its macros, `kernel_names_in` is
/// given a probe and its options, and has that compiler name the probe's kernels.
pub fn signatures_as_compiled(
    source: &Spliced,
    options: &[String],
    kernel_names_in: impl FnOnce(&str, &[String]) -> Option<Vec<String>>,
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
    let answer = kernel_names_in(probe.source(), &options)?;
    read_signatures(source, &assumptions, Some(&probe.taken(&answer)?)).ok()
}
