//! The checksum of entries.

pub use clbake_source::checksum;
