//! Entries: their format, the targets that they are made for, and the devices that they reach.
//! Nothing here calls OpenCL, so the macro can use it.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]

pub mod delta;
mod device;
mod entry;
mod environment;
pub mod extensions;
mod figures;
mod files;
mod fit_compiler;
mod format;
mod header;
mod identity;
mod miss;
mod pack;
mod parts;
pub mod prefault;
mod reach;
pub mod rocm;
mod target;

pub use device::Device;
pub use entry::Entry;
pub use environment::{RECORD_VARIABLE, parse_choice, parse_size, record_folder, variable};
pub use extensions::MacroValue;
pub use figures::{Figure, KernelFigures};
pub use files::{TEMPORARY, open_regular, publish, publish_with, unique_name};
pub use fit_compiler::least_ocloc;
pub use format::{EXTENSION, FORMAT_VERSION, MAGIC, MAX_BYTES};
pub use header::Header;
pub use identity::{GPU_VENDORS, Identity, Key, parse_gpu_vendor};
pub use miss::Miss;
pub use pack::{Member, PACK_MAGIC, Pack, entries_at_start_of};
pub use parts::{Packing, Part, Payload};
pub use reach::{Conditions, Reach, is_older_version};
pub use target::{OfflineTarget, Target};
