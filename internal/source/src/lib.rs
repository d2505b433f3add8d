//! OpenCL C as text: includes, defines, the source map, digests and kernel signatures.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![forbid(unsafe_code)]

mod arithmetic;
mod branches;
mod declarations;
mod defines;
mod device_macros;
mod diagnostic;
mod digest;
mod disk;
mod expand;
mod facts;
mod header_name;
mod layout;
mod lexer;
mod local_sizes;
mod macros;
mod names;
mod options;
mod outline;
mod preprocess;
mod reader;
mod signature;
mod source_map;
mod splice;
mod text;
mod tree;
mod types;
pub mod wire;

pub use branches::{BranchProbe, Branches};
pub use defines::{Define, Defines, spell_f32, spell_f64};
pub use device_macros::Assumptions;
pub use diagnostic::{Diagnostic, Place, Severity};
pub use digest::{Digest, Hasher};
pub use disk::{Input, Inputs, Looked, Stamp};
pub use local_sizes::{LocalSize, LocalSizes};
pub use options::{DriverOption, parse_option};
pub use preprocess::preprocessed_tokens;
pub use reader::read_signatures;
pub use signature::{Arg, Kernel, Signatures};
pub use source_map::Spliced;
pub use tree::{File, GatherError, Gathered, Tree, program_digest};
pub use types::{Enumeration, Field, Record, Scalar, Space, Type};
