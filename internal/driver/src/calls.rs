//! Calls to the OpenCL driver. Whatever makes them owns the handles that it passes.

mod context;
mod error;
mod joining;
mod program;
pub mod query;

pub use context::{Context, DeviceInContext};
pub use error::DriverError;
pub use program::{Built, Kernel, Program};
