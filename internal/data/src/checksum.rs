//! The checksum of entries and files. It finds damage and change; it is no defence against forgery.

/// CRC-32. Frozen: entries of format 2 hold it.
pub fn checksum(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}
