//! The entries in the executable.

use crate::request::Request;
use clbake_driver::{Built, Rank, Risk, vendor};
use clbake_entry::{Entry, Header, Miss, Pack, Reach, Target};

#[derive(Clone, Copy)]
pub enum Embedded {
    Whole(&'static [u8]),
    /// A pack, and a place in it.
    Packed(&'static [u8], usize),
}

impl Embedded {
    fn open(self) -> Result<Entry, Miss> {
        match self {
            Self::Whole(bytes) => Entry::embedded(bytes),
            Self::Packed(bytes, place) => {
                let pack =
                    Pack::at_start_of(bytes).ok_or(Miss::Damaged("its pack is malformed"))?;
                pack.entry(place)
            }
        }
    }
}

/// The embedded entries that fit a device, the best first.
#[derive(Default)]
pub struct Candidates {
    pub ready: Vec<Embedded>,
    /// Those that have to be assembled first.
    pub intermediate: Vec<Embedded>,
    /// Why the nearest of the others does not fit. Only where none is ready.
    pub miss: Option<Miss>,
}

/// Hashes no source, and decodes only whom each entry is for.
pub fn candidates(request: &Request) -> Candidates {
    let mut candidates = Candidates::default();
    let Some(declaration) = request.resolved.declaration else {
        return candidates;
    };
    // Nothing here reads it, and it has to be linked in whenever the program is.
    std::hint::black_box(declaration.inventory);
    if !request.uses_embedded {
        candidates.miss = Some(Miss::EmbeddedOff);
        return candidates;
    }
    let digest = request.resolved.digest;
    let mut miss = if declaration.digests.contains(&digest.bytes) {
        Miss::NotPrecompiled(declaration.why_none)
    } else {
        Miss::OtherProgram
    };
    let mut best_nearness = None;
    let mut ranked = Vec::new();
    let mut others = Vec::new();
    for &bytes in declaration.entries {
        let Some((key, program)) = Entry::claims(bytes) else {
            continue;
        };
        if key == request.key {
            ranked.push((Rank::Exact, Embedded::Whole(bytes)));
        } else if program == digest
            && let Ok((target, reach)) = Entry::target_and_reach(bytes)
        {
            others.push((target, reach, Embedded::Whole(bytes)));
        }
    }
    for &bytes in declaration.packs {
        if Pack::is_of(bytes, digest)
            && let Some(pack) = Pack::at_start_of(bytes)
        {
            for (place, member) in pack.members.into_iter().enumerate() {
                others.push((member.target, member.reach, Embedded::Packed(bytes, place)));
            }
        }
    }
    for (target, reach, embedded) in others {
        match request.rank(&target, &reach) {
            Ok(rank) => ranked.push((rank, embedded)),
            Err(difference) => {
                let nearness = Some(vendor::nearness(&target, &reach, &request.device));
                if nearness > best_nearness {
                    best_nearness = nearness;
                    miss = difference;
                }
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    for (rank, embedded) in ranked {
        match rank {
            Rank::Intermediate(_) => candidates.intermediate.push(embedded),
            _ => candidates.ready.push(embedded),
        }
    }
    if candidates.ready.is_empty() {
        candidates.miss = Some(miss);
    }
    candidates
}

pub fn load(request: &Request, embedded: Embedded) -> Result<(Built, Entry), Miss> {
    let entry = embedded.open()?;
    Ok((request.build_fixed(&entry)?, entry))
}

/// Makes an entry for this very device from an intermediate one, and builds that.
pub fn assemble_and_load(request: &Request, embedded: Embedded) -> Result<(Built, Entry), Miss> {
    let intermediate = embedded.open()?;
    let identity = &request.device.identity;
    let mut guard = request.crash_guard(Risk::LoadingFixed(intermediate.payload_checksum));
    guard.run(|| {
        let payload = request.vendor.finishing.complete(&intermediate, identity)?;
        let mut header = Header {
            target: Target::Device(identity.clone()),
            reach: Reach::Exact,
            ..intermediate.header.clone()
        };
        if let Target::Offline(target) = &intermediate.header.target {
            header.assembled_from = Some(target.clone());
        }
        let entry = Entry::new(intermediate.program, header, payload)?;
        Ok((request.build_entry(&entry)?, entry))
    })
}
