//! The byte encoding, digests, and the plain data that entries, drivers and the C front end share.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![deny(unsafe_code)]

mod build_log;
mod checksum;
mod compiled;
mod diagnostic;
mod digest;
mod failure;
mod kernels;
mod local_sizes;
mod type_verdict;
pub mod wire;

pub use build_log::{BuildLog, LogStyle};
pub use checksum::checksum;
pub use compiled::Compiled;
pub use diagnostic::{Diagnostic, Place, Severity};
pub use digest::{Digest, Hasher};
pub use failure::Failure;
pub use kernels::{ArgSummary, Args, BuiltProgram, KernelSummary, ReportedKernel};
pub use local_sizes::{LocalSize, LocalSizes};
pub use type_verdict::{Finding, LocalElement, TypeVerdict};
