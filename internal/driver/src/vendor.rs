//! What is special about each driver: its quirks, how its binaries are finished, and how they are loaded.
//! A device's platform name chooses its [`Vendor`].

pub mod amd;
mod definition;
pub mod intel;
pub mod nvidia;
mod oclgrind;
mod others;
mod pocl;

pub use definition::{Vendor, nearness};

use clbake_data::LocalSizes;
use clbake_entry::{Header, Identity};

pub static ALL: [&Vendor; 9] = [
    &pocl::VENDOR,
    &nvidia::VENDOR,
    &others::RUSTICL,
    &others::CLOVER,
    &others::APPLE,
    &others::CLVK,
    &oclgrind::VENDOR,
    &amd::VENDOR,
    &intel::VENDOR,
];

pub fn of(device: &Identity) -> &'static Vendor {
    of_platform(device.get("platform"))
}

pub fn of_platform(platform: &str) -> &'static Vendor {
    let known = ALL
        .into_iter()
        .find(|vendor| platform.contains(vendor.quirks.platform));
    known.unwrap_or(&others::UNKNOWN)
}

/// Whether an entry holds all that a build with these sizes would make for its target.
pub fn is_complete(header: &Header, sizes: &LocalSizes) -> bool {
    match header.target.identity() {
        Some(device) => of(device).finishing.is_complete(header, sizes),
        None => true,
    }
}
