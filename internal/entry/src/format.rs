//! The bytes of an entry: a prefix that every version shares, a header, and a payload.
//! The crate's `FORMAT.md` describes them.

pub mod v1;
pub mod v2;

use crate::identity::Key;
use crate::miss::Miss;
use clbake_data::wire::Wire;
use clbake_data::{Digest, checksum, wire_struct};

pub const MAGIC: [u8; 8] = *b"\x89clbake\n";
/// The one that is written.
pub const FORMAT_VERSION: u32 = 2;
pub const EXTENSION: &str = "clbake";

/// Of an entry, and of each part once unpacked.
pub const MAX_BYTES: usize = 1 << 30;
pub const PREFIX_BYTES: usize = 108;
/// Where the bytes that the header's checksum covers begin.
const CHECKED_FROM: usize = 20;

/// Frozen: it follows the magic bytes in every entry.
pub struct Prefix {
    pub version: u32,
    header_checksum: u64,
    header_length: usize,
    payload_length: usize,
    pub payload_checksum: u64,
    pub key: Key,
    pub program: Digest,
}
wire_struct!(Prefix {
    version,
    header_checksum,
    header_length,
    payload_length,
    payload_checksum,
    key,
    program
});

impl Prefix {
    pub fn read(bytes: &[u8]) -> Result<Self, Miss> {
        let cut_short = Miss::Damaged(if bytes.is_empty() {
            "it is empty"
        } else {
            "it is cut short"
        });
        let (magic, version) = <([u8; 8], u32)>::take(&mut &*bytes).ok_or(cut_short.clone())?;
        match (magic, version) {
            (MAGIC, 1..=FORMAT_VERSION) => Self::take(&mut &bytes[MAGIC.len()..]).ok_or(cut_short),
            (MAGIC, 1..) => Err(Miss::NewerFormat(version)),
            _ => Err(Miss::Damaged("it does not start like a clbake entry")),
        }
    }

    pub fn entry_length(&self) -> Result<usize, Miss> {
        let length = self
            .header_length
            .saturating_add(self.payload_length)
            .saturating_add(PREFIX_BYTES);
        if length > MAX_BYTES {
            return Err(Miss::Damaged(
                "it claims to be larger than the limit of 1 GB",
            ));
        }
        Ok(length)
    }

    pub fn check_length(&self, actual: u64) -> Result<(), Miss> {
        if self.entry_length()? as u64 != actual {
            return Err(Miss::Damaged("its length is not the one in its header"));
        }
        Ok(())
    }

    /// The header and the payload of the entry that this is the prefix of.
    pub fn split<'b>(&self, entry: &'b [u8]) -> Result<(&'b [u8], &'b [u8]), Miss> {
        self.check_length(entry.len() as u64)?;
        Ok(entry[PREFIX_BYTES..].split_at(self.header_length))
    }

    pub fn verify(&self, entry: &[u8]) -> Result<(), Miss> {
        let (header, payload) = self.split(entry)?;
        let checksum = if self.version == 1 {
            v1::checksum
        } else {
            checksum
        };
        let checked = &entry[CHECKED_FROM..PREFIX_BYTES + header.len()];
        if checksum(checked) != self.header_checksum || checksum(payload) != self.payload_checksum {
            return Err(Miss::Damaged("its checksum is wrong"));
        }
        Ok(())
    }
}

/// An entry of the current version.
pub fn encode(key: Key, program: Digest, header: &[u8], payload: &[u8]) -> Vec<u8> {
    let prefix = Prefix {
        version: FORMAT_VERSION,
        header_checksum: 0,
        header_length: header.len(),
        payload_length: payload.len(),
        payload_checksum: checksum(payload),
        key,
        program,
    };
    let mut bytes = (MAGIC, prefix).to_bytes();
    bytes.extend_from_slice(header);
    let header_checksum = checksum(&bytes[CHECKED_FROM..]);
    bytes[CHECKED_FROM - 8..CHECKED_FROM].copy_from_slice(&header_checksum.to_le_bytes());
    bytes.extend_from_slice(payload);
    bytes
}
