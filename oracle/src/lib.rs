//! Runs a program from a plain source build on the bare driver, then by clbake's routes, each in a
//! process of its own, and compares all that it writes and prints, bit for bit.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]

mod compare;
mod device;
mod judge;
mod process;
mod protocol;
pub mod self_check;
mod test;
mod worker;

pub use device::OpenDevice;
pub use judge::{Comparison, Judge, TestOutcome, entry_in};
pub use process::{Worker, WorkerCommand};
pub use protocol::{Results, Route};
pub use test::{ExpectedMemory, ImageFormat, Test, TestArg, TestLaunch};
pub use worker::serve;

/// Errors are only ever shown, so they are text.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
