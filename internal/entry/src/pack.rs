//! One program's entries for sibling chips, as an executable holds them. Most are kept as their
//! difference from another. The crate's `FORMAT.md` describes the bytes.

use crate::delta;
use crate::entry::Entry;
use crate::format::MAX_BYTES;
use crate::miss::Miss;
use crate::parts::Packing;
use crate::reach::Reach;
use crate::target::Target;
use clbake_data::wire::{Wire, take_slice};
use clbake_data::{Digest, wire_struct};

/// Frozen, with all that follows it: `cargo clbake` reads executables of every release.
pub const PACK_MAGIC: [u8; 8] = *b"\x8bclbake\n";

const DAMAGED: Miss = Miss::Damaged("it does not unpack");

pub struct Pack<'a> {
    pub program: Digest,
    pub members: Vec<Member>,
    stored: Vec<&'a [u8]>,
}

pub struct Member {
    pub target: Target,
    pub reach: Reach,
    /// Of the entry, none of whose parts is packed.
    pub length: usize,
    /// If it is a deflated delta: the place of its base, and the delta's length. Otherwise it is an LZ4 block.
    pub delta: Option<(usize, usize)>,
}
wire_struct!(Member {
    target,
    reach,
    length,
    delta
});

impl<'a> Pack<'a> {
    /// Whether `bytes` start as a pack of this program's entries does.
    pub fn is_of(bytes: &[u8], program: Digest) -> bool {
        Wire::take(&mut &*bytes) == Some((PACK_MAGIC, program))
    }

    /// Decodes only whom each entry is for. `bytes` may go on after it.
    pub fn at_start_of(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = bytes.strip_prefix(&PACK_MAGIC)?;
        let mut pack = Self {
            program: Digest::take(&mut rest)?,
            members: Vec::new(),
            stored: Vec::new(),
        };
        for _ in 0..u64::take(&mut rest)? {
            pack.members.push(Member::take(&mut rest)?);
            pack.stored.push(take_slice(&mut rest)?);
        }
        Some(pack)
    }

    /// For a pack that was verified when it was embedded.
    pub fn entry(&self, place: usize) -> Result<Entry, Miss> {
        Entry::unverified(self.unpack(place).ok_or(DAMAGED)?.into())
    }

    #[inline]
    fn sound_entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (place, member) in self.members.iter().enumerate() {
            if let Some(bytes) = self.unpack(place)
                && let Ok(mut entry) = Entry::verify(bytes)
                && entry.program == self.program
                && (&entry.header.target, &entry.header.reach) == (&member.target, &member.reach)
            {
                entry.stored_size = self.stored[place].len();
                entries.push(entry);
            }
        }
        entries
    }

    fn unpack(&self, place: usize) -> Option<Vec<u8>> {
        let member = self.members.get(place)?;
        let Some((base, delta_length)) = member.delta else {
            return self.unpack_stored(place, Packing::Fast, member.length);
        };
        let base = self.unpack_stored(base, Packing::Fast, self.members.get(base)?.length)?;
        let delta = self.unpack_stored(place, Packing::Small, delta_length)?;
        if member.length > MAX_BYTES {
            return None;
        }
        delta::apply(&base, &delta, member.length)
    }

    fn unpack_stored(&self, place: usize, packing: Packing, length: usize) -> Option<Vec<u8>> {
        let stored = self.stored[place];
        if length > MAX_BYTES || !packing.can_pack(length, stored.len()) {
            return None;
        }
        Some(packing.unpack(stored, length)?.into_owned())
    }
}

/// The sound entries of whichever `bytes` start with: an entry, or a pack.
#[inline]
pub fn entries_at_start_of(bytes: &[u8]) -> Vec<Entry> {
    match Pack::at_start_of(bytes) {
        Some(pack) => pack.sound_entries(),
        None => Vec::from_iter(Entry::at_start_of(bytes)),
    }
}
