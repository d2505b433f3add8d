//! The pieces of a binary, each of which can be unpacked by itself.

use crate::prefault;
use clbake_data::{wire_enum, wire_struct};
use std::borrow::Cow;

/// Frozen: its encoding is in entries. Format 1 has the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    None,
    /// LZ4, which unpacks in next to no time.
    Fast,
    /// Deflate, for the many targets that one executable holds.
    Small,
}
wire_enum!(Packing { 0 => None, 1 => Fast, 2 => Small });

const DEFLATE_LEVEL: u8 = 7;

impl Packing {
    pub fn pack(self, bytes: Vec<u8>) -> Vec<u8> {
        match self {
            Self::None => bytes,
            Self::Fast => lz4_flex::block::compress(&bytes),
            Self::Small => miniz_oxide::deflate::compress_to_vec(&bytes, DEFLATE_LEVEL),
        }
    }

    /// Whether it could shrink `length` bytes that far. A false length then allocates little.
    pub(crate) fn can_pack(self, length: usize, stored_length: usize) -> bool {
        let best_ratio = match self {
            Self::None => 1,
            Self::Fast => 255,
            Self::Small => 1032,
        };
        length <= stored_length.saturating_mul(best_ratio)
    }

    pub(crate) fn unpack(self, stored: &[u8], length: usize) -> Option<Cow<'_, [u8]>> {
        let mut bytes;
        let written = match self {
            Self::None => return (stored.len() == length).then_some(stored.into()),
            // Without lz4_flex's `safe-decode`, which takes twice as long in users' debug builds. The
            // decoder still checks every length, sees only checksummed bytes, and is fuzzed.
            Self::Fast => {
                bytes = prefault::zeros(length);
                lz4_flex::block::decompress_into(stored, &mut bytes).ok()?
            }
            Self::Small => {
                bytes = prefault::zeros(length);
                let inflate = miniz_oxide::inflate::decompress_slice_iter_to_slice;
                inflate(&mut bytes, std::iter::once(stored), false, true).ok()?
            }
        };
        (written == length).then_some(bytes.into())
    }
}

#[derive(Clone, Debug)]
pub struct Part {
    pub label: String,
    pub bytes: Vec<u8>,
    pub packing: Packing,
}

impl Part {
    pub fn new(label: impl Into<String>, bytes: Vec<u8>, packing: Packing) -> Self {
        Self {
            label: label.into(),
            bytes,
            packing,
        }
    }
}

/// A finished binary.
pub struct Payload {
    /// What it is and how it was finished, in words.
    pub kind: String,
    pub parts: Vec<Part>,
}

/// Frozen: its encoding is in entries.
#[derive(Clone, Debug)]
pub(crate) struct StoredPart {
    pub label: String,
    pub packing: Packing,
    pub stored_length: usize,
    pub length: usize,
}
wire_struct!(StoredPart {
    label,
    packing,
    stored_length,
    length
});
