//! The compilers that make code for devices that are not present.

mod amd;
mod compiler;
mod device_macros;
mod in_worker;
mod intel;
mod macro_uses;
mod nvidia;
mod search;
mod selection;
mod toolchain;

pub use compiler::OfflineCompiler;
pub use in_worker::compile_offline;
pub use selection::{TargetList, VENDORS};
pub use toolchain::OfflineVendor;

/// The variables that say where these compilers are.
pub const SEARCH_VARIABLES: [&str; 5] = [
    "PATH",
    crate::libraries::SEARCH_VARIABLE,
    amd::ROCM_VARIABLE,
    search::COMPILERS_VARIABLE,
    search::CONDA_VARIABLE,
];
