//! Packs each large program's entries for one vendor together, for the macro to embed instead of them.

mod delta;
mod lz4;
mod writing;

use crate::error::Error;
use crate::out_dir::OutDir;
use crate::precompiling::Precompiler;
use clbake_coverage::BuildRecord;
use clbake_data::{Digest, Hasher};
use clbake_entry::{Entry, Miss, Target};
use clbake_syntax::out_dir::{append_checksum, strip_checksum};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Of a vendor's entries in all. Below it, a pack would save next to nothing.
const LEAST_BYTES: u64 = 64 << 10;

enum EntrySource<'a> {
    /// With its name in `OUT_DIR`, which tells the program, the target and the compiler.
    Built(&'a str),
    Baked(&'a Entry),
}

/// The entries of one combination for one vendor.
struct Siblings<'a> {
    record: usize,
    program: Digest,
    sources: Vec<EntrySource<'a>>,
}

pub fn pack_entries(
    records: &mut [BuildRecord],
    precompiler: &Precompiler<'_>,
) -> Result<(), Error> {
    let out = precompiler.destination.out;
    let mut all = Vec::new();
    for (place, record) in records.iter().enumerate() {
        all.extend(siblings_in(place, record, precompiler));
    }
    all.retain(|siblings| siblings.sources.len() > 1 && siblings.size(out) >= LEAST_BYTES);
    let mut names = BTreeSet::new();
    let missing: Vec<&Siblings<'_>> = all
        .iter()
        .filter(|siblings| names.insert(siblings.name()) && !siblings.keep_earlier_pack(out))
        .collect();
    if !missing.is_empty() {
        let written = precompiler
            .pool()?
            .map(&missing, |siblings| siblings.pack(out));
        written.into_iter().collect::<Result<(), Error>>()?;
    }
    let mut packs = Vec::new();
    for siblings in all.iter().filter(|siblings| out.is_kept(&siblings.name())) {
        packs.push((siblings.record, siblings.name()));
    }
    for (record, name) in packs {
        records[record].packs.push(name);
    }
    Ok(())
}

/// In the order of the list of targets, where siblings stand together.
fn siblings_in<'a>(
    place: usize,
    record: &'a BuildRecord,
    precompiler: &Precompiler<'a>,
) -> Vec<Siblings<'a>> {
    let mut by_vendor = BTreeMap::<(Digest, String), Vec<EntrySource<'a>>>::new();
    let mut seen = BTreeSet::new();
    let mut add = |program: Digest, target: &str, source: EntrySource<'a>| {
        // PTX is like no machine code, and is smaller by itself.
        if let Some((vendor, architecture)) = target.split_once(':')
            && !architecture.starts_with("compute_")
            && seen.insert((program, target.to_owned()))
        {
            by_vendor
                .entry((program, vendor.into()))
                .or_default()
                .push(source);
        }
    };
    for (program, outcomes) in record.analysis.digests.iter().zip(&record.outcomes) {
        for outcome in outcomes.iter().filter(|outcome| outcome.platform.is_none()) {
            if let Ok(Some(name)) = &outcome.verdict {
                add(*program, &outcome.target, EntrySource::Built(name));
            }
        }
        let mut baked = Vec::new();
        for entry in precompiler.destination.baked.of(*program) {
            if let Target::Offline(target) = &entry.header.target {
                baked.push((target, entry));
            }
        }
        baked.sort_by_key(|(target, _)| *target);
        for (target, entry) in baked {
            add(*program, &target.to_string(), EntrySource::Baked(entry));
        }
    }
    let siblings = |((program, _), sources)| Siblings {
        record: place,
        program,
        sources,
    };
    by_vendor.into_iter().map(siblings).collect()
}

impl Siblings<'_> {
    fn size(&self, out: &OutDir) -> u64 {
        let size_of = |source: &EntrySource<'_>| match source {
            EntrySource::Built(name) => out
                .folder
                .join(name)
                .metadata()
                .map_or(0, |file| file.len()),
            EntrySource::Baked(entry) => entry.bytes().len() as u64,
        };
        self.sources.iter().map(size_of).sum()
    }

    fn name(&self) -> String {
        let mut hasher = Hasher::new("clbake pack");
        for source in &self.sources {
            hasher = match source {
                EntrySource::Built(name) => hasher.bytes(name.as_bytes()),
                EntrySource::Baked(entry) => hasher.bytes(entry.prefix()),
            };
        }
        format!("{}.pack", hasher.finish())
    }

    /// Returns whether there is a sound one.
    fn keep_earlier_pack(&self, out: &OutDir) -> bool {
        let name = self.name();
        let is_sound =
            fs::read(out.folder.join(&name)).is_ok_and(|bytes| strip_checksum(&bytes).is_some());
        is_sound && out.keep(&name)
    }

    fn pack(&self, out: &OutDir) -> Result<(), Error> {
        let open = |source: &EntrySource<'_>| match source {
            EntrySource::Built(name) => Entry::open(&out.folder.join(name)),
            EntrySource::Baked(entry) => Ok(Entry::clone(entry)),
        };
        let entries: Result<Vec<Entry>, Miss> = self.sources.iter().map(open).collect();
        match entries.and_then(|entries| writing::write_pack(self.program, &entries)) {
            Ok(pack) => out.put_bytes(&self.name(), &append_checksum(pack)),
            // The macro then takes them one by one, and deals with the damaged.
            Err(_) => Ok(()),
        }
    }
}
