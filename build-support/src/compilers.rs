//! Whatever can judge a program or make an entry of it, each behind [`Compiler`].

mod clang_check;
mod interface;
mod live_driver;
mod offline;
mod tools;

pub use clang_check::ClangCheck;
pub use interface::{Compiler, Goal};
pub use live_driver::{LiveDriver, compile_on_device, discover, list_devices};
pub use offline::{
    OfflineCompiler, OfflineVendor, SEARCH_VARIABLES, TargetList, VENDORS, compile_offline,
};
