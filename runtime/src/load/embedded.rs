//! The entries in the executable.

use crate::binaries::Binaries;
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

/// The binaries that were built of this very program.
/// The error is `None` where nobody expects any.
fn binaries_of(request: &Request) -> Result<Vec<&'static Binaries>, Option<Miss>> {
    let program = &request.resolved;
    if program.declaration.is_none() && program.bundles.is_empty() {
        return Err(request.requires_embedded.then_some(Miss::NoBundle));
    }
    // Nothing here reads an inventory, and it has to be linked in whenever its program is.
    std::hint::black_box((program.declaration, &program.bundles));
    if !request.uses_embedded {
        return Err(Some(Miss::EmbeddedOff));
    }
    request.variables.allow_stored_code()?;
    let mut found = Vec::new();
    let mut is_recorded = false;
    for (compiled, binaries) in program.bundled() {
        is_recorded = true;
        if compiled == program.digest {
            found.push(binaries);
        }
    }
    if is_recorded && found.is_empty() {
        return Err(Some(Miss::StaleRecording));
    }
    match program.declaration {
        Some(declaration) if program.is_declared() => {
            found.push(&declaration.binaries);
        }
        _ if program.bundles.is_empty() => return Err(Some(Miss::OtherProgram)),
        _ if found.is_empty() => return Err(Some(Miss::NotBundled)),
        _ => {}
    }
    Ok(found)
}

/// Hashes no source, and decodes only whom each entry is for.
pub fn candidates(request: &Request) -> Candidates {
    let mut candidates = Candidates::default();
    let found = match binaries_of(request) {
        Ok(found) => found,
        Err(miss) => return Candidates { miss, ..candidates },
    };
    let mut miss = Miss::NotPrecompiled(found[0].why_none);
    let mut best_nearness = None;
    let mut ranked = Vec::new();
    let mut others = Vec::new();
    let digest = request.resolved.digest;
    for binaries in found {
        for &bytes in binaries.entries {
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
        for &bytes in binaries.packs {
            if Pack::is_of(bytes, digest)
                && let Some(pack) = Pack::at_start_of(bytes)
            {
                for (place, member) in pack.members.into_iter().enumerate() {
                    others.push((member.target, member.reach, Embedded::Packed(bytes, place)));
                }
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
        let entry = Entry::new(request.resolved.digest, header, payload)?;
        Ok((request.build_entry(&entry)?, entry))
    })
}
