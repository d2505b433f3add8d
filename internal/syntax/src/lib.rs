//! What the build script and the macro agree on: the grammar of `cl_program!`, what its sources say,
//! and the files in `OUT_DIR`.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![forbid(unsafe_code)]

mod analysis;
mod grammar;
mod include_dirs;
mod inherited;
mod inline_source;
mod member_path;
mod mode;
pub mod out_dir;
mod package;
mod recordings;
mod spec;
mod stamp_checker;

pub use analysis::{Analysed, AnalysedFile, SourceAnalysis};
pub use grammar::{BundleSyntax, MacroInput, ModuleSyntax, ProgramSyntax};
pub use include_dirs::{IncludeDirs, SharedHeaders};
pub use inline_source::{InlineSource, read_rust_file};
pub use member_path::MemberPath;
pub use mode::Precompile;
pub use package::is_foreign;
pub use recordings::{RecordedProgram, Recordings};
pub use spec::{Blame, Location, Source, Spec};
pub use stamp_checker::StampChecker;
