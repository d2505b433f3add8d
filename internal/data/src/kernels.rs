//! A program's kernels, as an entry's header lists them. Any compiler's report serves to make the list.

use crate::wire::{Wire, put_slice, take_slice};
use crate::wire_struct;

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
    /// Each as the fields of [`ArgSummary`], in their order.
    pub fn new(args: impl ExactSizeIterator<Item = [String; TEXTS_PER_ARG]>) -> Self {
        let mut bytes = args.len().to_bytes();
        for text in args.flatten() {
            put_slice(text.as_bytes(), &mut bytes);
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

/// A program that a live driver has built, as far as a list of its kernels needs it.
pub trait BuiltProgram {
    type Error;

    fn kernel_names(&self) -> Result<Vec<String>, Self::Error>;

    /// Creates the kernel.
    fn report(&self, name: String) -> Result<ReportedKernel, Self::Error>;

    fn creating_compiles(&self) -> bool;

    /// Has the same driver build another text, and name its kernels.
    fn kernel_names_in(&self, text: &str, options: &[String]) -> Option<Vec<String>>;
}
