//! Typed launches.

mod binder;
mod check;
mod grid;
mod launcher;
pub(crate) mod memory;
mod ready;
mod sizing;

pub use binder::{Arguments, Binder};
pub use check::check;
pub use grid::Grid;
pub use launcher::Launcher;
pub use memory::{Global, Local, Memory, Null, RawBuffer, RawSvm, Reinterpreted, reinterpret};
