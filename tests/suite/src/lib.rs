//! What the tests and the soak share: real drivers, real cargo, and processes to run them in.

mod consumer;
mod damage;
mod driver;
mod gpu;
mod lanes;
mod output;
mod runner;

pub use consumer::{Consumer, MAIN, built, cargo, checkout, workspace_cargo};
pub use damage::damaged;
pub use driver::{Driver, faulty_driver, in_child};
pub use gpu::Gpu;
pub use lanes::target_dir;
pub use output::{Run, Said};
pub use runner::{Runner, wait_until};
