//! Worker processes: the only place where a build runs a driver or a compiler.
//!
//! A worker is the build script's own executable, taken over before `main` so that none of the
//! user's code runs again. This module is the parent's side; `worker_main` is the worker's.

mod environment;
mod error;
pub mod family;
pub mod messages;
pub mod own_process;
mod pool;
mod process;
mod slots;

pub use environment::Environment;
pub use error::WorkerError;
pub use messages::{OfflineOrder, Task, Toolchain, WorkerRequest};
pub use pool::Pool;
