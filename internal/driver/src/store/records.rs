//! Small files that the cache keeps beside its entries, under the same limit.

use super::{Store, mark_used};
use clbake_data::checksum;
use clbake_entry::{Key, Miss};
use std::io::Read;

pub const EXTENSION: &str = "clbake-record";

/// No record comes near it, so a larger file is damaged.
const MAX_BYTES: u64 = 64 << 20;

impl Store {
    /// `None` if it is missing or damaged.
    pub fn read_record(&self, key: Key, tag: &str) -> Option<Vec<u8>> {
        let path = self.path(key, tag, EXTENSION);
        let file = self.open_trusted(&path).ok()?;
        let mut bytes = Vec::new();
        (&file).take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        let (body, sum) = bytes.split_last_chunk()?;
        if checksum(body) != u64::from_le_bytes(*sum) {
            return None;
        }
        if self.is_writable() {
            mark_used(&file, &path);
        }
        Some(body.to_vec())
    }

    /// Frozen: the file holds the record, and then its checksum.
    pub fn write_record(&self, key: Key, tag: &str, record: &[u8]) -> Result<(), Miss> {
        let bytes = [record, &checksum(record).to_le_bytes()].concat();
        self.write_file(self.path(key, tag, EXTENSION), &bytes)
    }
}
