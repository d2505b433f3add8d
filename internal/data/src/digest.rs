//! SHA-256 over framed items, so that no two sequences of items give the same input.

use crate::wire::Wire;
use crate::wire_struct;
use sha2::{Digest as _, Sha256};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest {
    pub bytes: [u8; 32],
}
wire_struct!(Digest { bytes });

impl Digest {
    pub const fn new(bytes: [u8; 32]) -> Self {
        Self { bytes }
    }

    /// The first 64 bits in hex: enough to tell a package's files apart.
    pub fn short(&self) -> String {
        let mut text = self.to_string();
        text.truncate(16);
        text
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (halves, _) = self.bytes.as_chunks();
        halves
            .iter()
            .try_for_each(|half| write!(f, "{:032x}", u128::from_be_bytes(*half)))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub struct Hasher(Sha256);

impl Hasher {
    /// `domain` says what is digested, so that different kinds of digest never meet.
    pub fn new(domain: &str) -> Self {
        Self(Sha256::new()).bytes(domain.as_bytes())
    }

    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn value(self, value: &impl Wire) -> Self {
        self.bytes(&value.to_bytes())
    }

    pub fn finish(self) -> Digest {
        Digest::new(self.0.finalize().into())
    }
}
