//! Kernels as they were read from the source at build time.

/// A kernel's signature, known with no driver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The kernel's name.
    pub name: &'static str,
    /// Its arguments. Empty if its signature could not be read.
    pub args: &'static [ArgInfo],
    /// Whether some device, or some declared defines, may lack it.
    pub optional: bool,
    /// Whether `Kernels` has a launcher for it.
    pub typed: bool,
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ArgInfo {
    /// The argument's name.
    pub name: &'static str,
    /// Its type as `clGetKernelArgInfo` spells it, such as `float4*`.
    pub type_name: &'static str,
    /// `global`, `constant`, `local` or `private`.
    pub address_space: &'static str,
    pub(crate) resolved_type: &'static str,
    /// Whether it is memory that the kernel may write.
    pub(crate) is_written: bool,
}

#[doc(hidden)]
pub const fn kernel(
    name: &'static str,
    args: &'static [ArgInfo],
    optional: bool,
    typed: bool,
) -> KernelInfo {
    KernelInfo {
        name,
        args,
        optional,
        typed,
    }
}

#[doc(hidden)]
pub const fn arg(
    name: &'static str,
    type_name: &'static str,
    address_space: &'static str,
    resolved_type: &'static str,
    is_written: bool,
) -> ArgInfo {
    ArgInfo {
        name,
        type_name,
        address_space,
        resolved_type,
        is_written,
    }
}
