//! Binaries: device identity, keys, the entry format, the store, driver calls and vendors.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
// Handles reach this crate only through clbake's own wrappers, which keep them valid.
#![allow(clippy::not_unsafe_ptr_arg_deref)]

mod build_log;
mod calls;
mod checksum;
mod compiled;

mod entry;
mod identity;
mod miss;
mod processor;
mod publish;
mod settings;
mod store;
mod summary;
pub mod vendor;

pub use build_log::BuildLog;
pub use calls::query::{all_devices, parent_device};
pub use calls::{Built, Context, DeviceInContext, DriverError, Kernel};
pub use checksum::checksum;
pub use compiled::Compiled;
pub use entry::{EXTENSION, Entry, FORMAT_VERSION, Header, MAGIC, Part, Payload, Portable};
pub use identity::{Identity, Key};
pub use miss::Miss;
pub use processor::features as processor_features;
pub use publish::publish;
pub use settings::{CacheMode, CacheSettings, parse_choice, parse_size, variable};
pub use store::{CompileLock, CrashGuard, PLAIN, Risk, SAVED, Store, StoredFile};
pub use summary::{ArgSummary, Args, KernelSummary, summarise};
