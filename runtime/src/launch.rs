//! Typed launches.

mod binder;
mod check;
mod code_watch;
mod events;
mod grid;
mod launcher;
mod limits;
pub(crate) mod memory;
mod oclgrind_reporter;
mod ready;
mod sizing;
mod unsetting;

pub use binder::{Arguments, Binder};
pub use check::check;
pub(crate) use events::{prepare_wait, status_of};
pub use grid::Grid;
pub use launcher::Launcher;
pub(crate) use limits::check_limits;
pub use memory::{Global, Local, Memory, Null, RawBuffer, RawSvm, Reinterpreted, reinterpret};
