//! The entries in the disk cache.

use crate::request::Request;
use clbake_driver::finishing::Made;
use clbake_driver::{Built, Risk};
use clbake_entry::{Entry, Miss};

/// The tags that an entry for this request can have, the most finished first.
fn tags(request: &Request) -> Vec<String> {
    let finishing = request.vendor.finishing;
    let mut tags = vec![finishing.tag(Made::Saved)];
    if let Some(declaration) = request.resolved.declaration
        && let Some(sizes) = declaration.local_sizes(request.resolved.selected())
    {
        tags.push(finishing.tag(Made::ByBuild(&sizes)));
    }
    tags.push(finishing.tag(Made::AfterMiss));
    tags.dedup();
    tags
}

/// The entry and its tag.
pub fn find(request: &Request) -> Result<(Entry, String), Miss> {
    let store = request.store.as_ref().map_err(Miss::clone)?;
    let mut miss = Miss::Absent;
    for tag in tags(request) {
        match store.read(request.key, &tag) {
            Ok(entry) if entry.header.assembled_from.is_some() && !request.uses_embedded => {
                miss = Miss::EmbeddedOff
            }
            Ok(entry) => return Ok((entry, tag)),
            Err(cause) if miss == Miss::Absent => miss = cause,
            Err(_) => {}
        }
    }
    Err(miss)
}

/// Whether the cache has a sound entry with more code than a miss would store.
pub fn has_finished_entry(request: &Request) -> bool {
    let after_miss = request.vendor.finishing.tag(Made::AfterMiss);
    find(request).is_ok_and(|(_, tag)| tag != after_miss)
}

/// `is_second_suspect` says that an embedded binary was passed over for a death.
pub fn load(request: &Request, is_second_suspect: bool) -> Result<(Built, Entry), Miss> {
    let (entry, tag) = find(request)?;
    if !request.can_compile() {
        return Ok((request.build_entry(&entry)?, entry));
    }
    let mut guard = request.crash_guard(Risk::LoadingCached);
    if is_second_suspect {
        guard.forgive_no_death();
    }
    let built = guard.run(|| request.build_entry(&entry));
    // One failure may be Ctrl-C or a shortage, and a large entry would not be stored again.
    if built.is_err()
        && guard.keeps_failing()
        && let Ok(store) = &request.store
    {
        store.remove(request.key, &tag);
    }
    Ok((built?, entry))
}
