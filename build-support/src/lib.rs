//! The `build.rs` half of [clbake](https://docs.rs/clbake): finds a package's `cl_program!`
//! declarations and `cl_bundle!` recordings, and compiles them. It compiles for this machine's OpenCL
//! devices, and for the listed targets, which need no GPU.
//!
//! ```no_run
//! // In `fn main` of build.rs:
//! clbake_build::precompile();
//! ```
//!
//! Drivers and compilers run only in worker processes, so one that crashes or hangs costs a warning. The build
//! script loads none after an edit that touches only Rust.
//!
//! | variable | values |
//! | --- | --- |
//! | `CLBAKE_PRECOMPILE` | `quick` (default), `try`, `check`, `off`, `require`: see [`Precompile`] |
//! | `CLBAKE_TARGETS` | devices to compile for that need not be present, such as `nvidia,amd:gfx1100`: see [`Build::targets`] |
//! | `CLBAKE_ACCEPTED_GAPS` | targets that programs may lack, such as `intel:skl,pixlib::blur on amd`; it replaces `accepted-gaps` of Cargo.toml |
//! | `CLBAKE_OLDEST_DRIVERS` | the oldest drivers to serve, such as `nvidia=535,amd=6.1`; it replaces `oldest-drivers` of Cargo.toml |
//! | `CLBAKE_DEPENDENCIES` | the folder in which an application keeps baked entries for its dependencies |
//! | `CLBAKE_TIMEOUT` | the seconds that one worker may take; by default 600 |
//! | `CLBAKE_CACHE_DIR` | a cache that outlives `cargo clean`; without it, nothing is written outside Cargo's target folder |
//! | `CLBAKE_CACHE`, `CLBAKE_CACHE_SIZE`, `CLBAKE_CACHE_SHARED` | as at run time |

// What is `doc(hidden)` here is shared with `cargo-clbake` through `__private`.
mod baked_entries;
mod build;
mod build_output;
mod cargo;
#[doc(hidden)]
mod compilers;
#[doc(hidden)]
mod dependencies;
#[doc(hidden)]
mod drivers;
mod error;
#[doc(hidden)]
mod find;
mod hardware;
mod installed_file;
mod leftovers;
mod libraries;
#[doc(hidden)]
mod manifest;
mod out_dir;
mod packing;
#[doc(hidden)]
mod planner;
mod precompiling;
mod programs;
mod requested;
mod run;
mod settings;
mod shared_headers;
mod watched;
#[doc(hidden)]
mod worker;
mod worker_main;

pub use build::Build;
pub use clbake_driver::CacheMode;
pub use clbake_syntax::Precompile;
pub use error::Error;

/// Precompiles every program that the package declares, with the default settings.
///
/// Call it once, after writing any `out_dir` sources or recordings. It tells Cargo what to watch, which ends
/// Cargo's habit of rerunning the script on any change: name your own inputs with `cargo:rerun-if-changed`.
pub fn precompile() {
    Build::new().precompile();
}

/// For `cargo-clbake`. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::compilers::{
        ClangCheck, Compiler, Goal, LiveDriver, OfflineCompiler, OfflineVendor, TargetList,
        VENDORS, discover,
    };
    pub use crate::dependencies::{
        Application, CompiledFor, Library, Shortfall, cargo_tree, users_of_clbake,
    };
    pub use crate::drivers::{Drivers, isolate};
    pub use crate::find::{Cfgs, Found, find};
    pub use crate::manifest::Manifest;
    pub use crate::planner::{
        CompileJob, CompileResult, Destination, Plan, PlanResults, ResultStore,
    };
    pub use crate::programs::tree_from_copies;
    pub use crate::requested::{note_unknown_targets, requested, warnings_of_gaps};
    pub use crate::run::{RELEASE_VARIABLE, SURVEY_VARIABLE};
    pub use crate::settings::{
        DRIVERS_VARIABLE, GAPS_VARIABLE, TARGETS_VARIABLE, accepted_gaps, oldest_drivers,
        target_list, time_limit,
    };
    pub use crate::worker::{Pool, Task, Toolchain};
    pub use crate::worker_main::start_pool;
}
