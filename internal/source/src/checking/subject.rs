//! A kernel that a compiler is asked about.

use crate::checking::conditions::described;
use crate::signatures::reader::Reading;
use crate::signatures::wording::{WrittenArg, WrittenKernel};
use crate::{Arg, Kernel, Space, Type};
use std::collections::BTreeMap;

/// One kernel, as one reading has it.
pub struct CheckedKernel<'r> {
    pub reading: &'r Reading,
    pub kernel: &'r Kernel,
    pub written: &'r WrittenKernel,
    /// The size that is claimed for the element of each `local` argument of unknown layout, by its index.
    pub local_elements: BTreeMap<usize, usize>,
}

impl<'r> CheckedKernel<'r> {
    /// `None` for a kernel that has no typed launch.
    pub fn new(reading: &'r Reading, kernel: &'r Kernel) -> Option<Self> {
        if kernel.unbound.is_some() {
            return None;
        }
        let written = reading.wording.kernels.get(&kernel.name)?;
        let mut local_elements = BTreeMap::new();
        for (index, (arg, written)) in kernel.args.iter().zip(&written.args).enumerate() {
            if let Type::Pointer(Space::Local, element) = &arg.ty
                && reading.signatures.layout(element).is_none()
                && **element != Type::Void
                && !written.is_incomplete
            {
                // Right for `size_t` and for pointers, on nearly every device.
                local_elements.insert(index, 8);
            }
        }
        Some(Self {
            reading,
            kernel,
            written,
            local_elements,
        })
    }

    /// In words: the first argument that `other` has of a type with another name.
    pub fn argument_changed_in(&self, other: &Self) -> Option<String> {
        for (ours, theirs) in self.kernel.args.iter().zip(&other.kernel.args) {
            let expected = described(self.reading, &ours.ty);
            let found = described(other.reading, &theirs.ty);
            if expected != found {
                return Some(format!(
                    "the argument `{}` is not a `{expected}` but a `{found}`",
                    ours.name
                ));
            }
        }
        None
    }

    pub fn args(&self) -> impl Iterator<Item = (&'r Arg, &'r WrittenArg)> + use<'r> {
        self.kernel.args.iter().zip(&self.written.args)
    }
}
