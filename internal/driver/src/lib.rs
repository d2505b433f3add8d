//! Drivers: the calls to them, what is special about each vendor, and the disk cache.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
// Handles reach this crate only through clbake's own wrappers, which keep them valid.
#![allow(clippy::not_unsafe_ptr_arg_deref)]

mod calls;
mod device;
pub mod finishing;
mod installation;
mod loading;
pub mod notes;
mod processor;
mod questioning;
mod quirks;
mod readiness;
mod settings;
mod store;
pub mod vendor;
mod workarounds;

pub use calls::query::{all_devices, parent_device};
pub use calls::{Built, Context, DeviceInContext, DriverError, Kernel, Program};
pub use device::{describe_device, set_variables};
pub use loading::{CodeFiles, Loading, Rank};
pub use processor::features as processor_features;
pub use questioning::Questioned;
pub use quirks::Quirks;
pub use readiness::Readiness;
pub use settings::{CacheMode, CacheSettings};
pub use store::{CompileLock, CrashGuard, Risk, Store, StoredFile};
pub use vendor::Vendor;
