//! Writes a pack, as `clbake_entry::Pack` reads it.

use super::delta::Base;
use super::lz4;
use clbake_data::Digest;
use clbake_data::wire::{Wire, put_slice};
use clbake_entry::{Entry, Member, Miss, PACK_MAGIC, Packing, Part, Payload};

/// A delta of up to this part of an entry unpacks, with its base, about as fast as a deflated entry.
const LARGEST_SHARE: usize = 4;

/// `entries` are of one program. Those that are alike should follow each other.
pub fn write_pack(program: Digest, entries: &[Entry]) -> Result<Vec<u8>, Miss> {
    let mut bytes = (PACK_MAGIC, (program, entries.len())).to_bytes();
    let mut bases: Vec<(usize, Base)> = Vec::new();
    for (place, entry) in entries.iter().enumerate() {
        let plain = with_plain_parts(entry)?.bytes().to_vec();
        let mut member = Member {
            target: entry.header.target.clone(),
            reach: entry.header.reach.clone(),
            length: plain.len(),
            delta: None,
        };
        let delta_from = |(place, base): &(usize, Base)| {
            Some((*place, base.delta_to(&plain, plain.len() / LARGEST_SHARE)?))
        };
        let stored = match bases.iter().rev().find_map(delta_from) {
            Some((base, delta)) => {
                member.delta = Some((base, delta.len()));
                Packing::Small.pack(delta)
            }
            None => {
                let stored = lz4::compress(&plain);
                bases.push((place, Base::new(plain)));
                stored
            }
        };
        member.put(&mut bytes);
        put_slice(&stored, &mut bytes);
    }
    Ok(bytes)
}

/// The same entry, with every part as the driver gets it.
fn with_plain_parts(entry: &Entry) -> Result<Entry, Miss> {
    let mut parts = Vec::new();
    for label in entry.labels() {
        parts.push(Part::new(label, entry.part(label)?.into(), Packing::None));
    }
    let kind = entry.header.kind.clone();
    Entry::new(entry.program, entry.header.clone(), Payload { kind, parts })
}
