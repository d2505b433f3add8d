//! The byte encoding, digests, and the plain data that entries, drivers and the C front end share.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![deny(unsafe_code)]

mod checksum;
mod diagnostic;
mod digest;
mod local_sizes;
mod type_verdict;
pub mod wire;

pub use checksum::checksum;
pub use diagnostic::{Diagnostic, Place, Severity};
pub use digest::{Digest, Hasher};
pub use local_sizes::{LocalSize, LocalSizes};
pub use type_verdict::{Finding, LocalElement, TypeVerdict};
