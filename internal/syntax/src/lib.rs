//! What the build script and the macro agree on: the grammar of `cl_program!`, the records in
//! `OUT_DIR`, baked entries and what they cover, and how outcomes are judged.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![forbid(unsafe_code)]

mod analysis;
pub mod baked;
pub mod coverage;
mod grammar;
pub mod group_limit;
mod judgement;
mod known_names;
mod mode;
pub mod out_dir;
mod outcome;
mod package;
mod recordings;
mod spec;
mod transient_failure;

pub use analysis::{Analysed, AnalysedFile, SourceAnalysis};
pub use grammar::{BundleSyntax, MacroInput, ModuleSyntax, ProgramSyntax};
pub use judgement::{Complaints, judge, listed};
pub use mode::Precompile;
pub use outcome::{BuildRecord, CompilerOutcome, Verdict};
pub use package::{MemberPath, is_foreign};
pub use recordings::{RecordedProgram, Recordings};
pub use spec::{Blame, Location, Source, Spec};
pub use transient_failure::is_transient_failure;
