//! OpenCL C as text: includes, defines, the source map, digests and kernel signatures.
//!
//! The folders are its stages, in order: `tokens`, `macros`, `includes`, `preprocessing`, `signatures`, `checking`.
//! `work_groups` reads the functions' bodies, which `signatures` skips.
//! Several of them use `constants`.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![deny(unsafe_code)]

mod checking;
mod constants;
mod declared_sizes;
mod includes;
mod macros;
mod options;
mod preprocessing;
mod recording;
mod signatures;
mod source_names;
mod tokens;
mod vendor_spec;
mod work_groups;

pub use checking::summary::{summarise, summary_of};
pub use checking::type_check::{Judgement, TypeCheck};
pub use constants::constant::Constant;
pub use constants::scalar::Scalar;
pub use declared_sizes::{DeclaredSize, Side, plain_sizes, read_sizes};
pub use includes::disk::{Input, Inputs, ProbedPaths};
pub use includes::file::File;
pub use includes::gather::{GatherError, Gathered};
pub use includes::source_map::Spliced;
pub use includes::stamp::Stamp;
pub use includes::tree::{KeyParts, Tree, keyed_digest, program_digest, use_has_include};
pub use macros::defines::{Define, Defines, spell_f32, spell_f64};
pub use macros::definition::Macro;
pub use macros::expand::{Expander, Host, Runaway};
pub use options::{DriverOption, ExtraOptions, parse_option};
pub use preprocessing::assumptions::Assumptions;
pub use preprocessing::branches::{BranchProbe, Branches};
pub use preprocessing::device_macros::macros_of_half;
pub use preprocessing::preprocess::{preprocessed_tokens, reaches_error};
pub use recording::{Recording, file_stem};
pub use signatures::exports::{Exports, Item, constant_as, no_such_name, read_exports, read_items};
pub use signatures::reader::read_signatures;
pub use signatures::signature::{Arg, Kernel, Signatures};
pub use signatures::types::{Aggregate, Enumeration, Field, Space, Type};
pub use source_names::SourceNames;
pub use tokens::lexer::{Kind, Lexer, Token};
pub use vendor_spec::VendorSpec;
pub use work_groups::GroupUse;
