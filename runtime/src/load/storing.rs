//! Puts what was compiled into the cache. A failure here is never a load's failure.

use super::Request;

use crate::on_device::OnDevice;
use clbake_driver::{
    Built, CacheMode, CompileLock, Compiled, DriverError, Entry, Miss, PLAIN, Risk, SAVED, Store,
    summarise,
};
use clbake_source::Spliced;

/// The most kernels that `load` stores unasked, on a driver that compiles each to hand out a binary.
const MAX_KERNELS_WHEN_SLOW: usize = 8;

/// Whether a binary for a twin device costs less time and risk than compiling again.
pub fn is_worth_sharing(request: &Request, built: &Built) -> bool {
    if !request.identity.vendor().reading_compiles() {
        return true;
    }
    // A kernel that is never launched could kill every run, if no death were remembered.
    let most = if request.crash_guard(Risk::Storing).remembers() {
        MAX_KERNELS_WHEN_SLOW
    } else {
        1
    };
    built.kernel_names().is_ok_and(|names| names.len() <= most)
}

pub fn is_slow(request: &Request, built: &Built) -> bool {
    request.identity.vendor().reading_compiles()
        && built
            .kernel_names()
            .is_ok_and(|names| names.len() > MAX_KERNELS_WHEN_SLOW)
}

/// Finds out, before any time is spent on a binary, whether storing it can work.
pub fn claim(request: &Request) -> Result<(&Store, CompileLock), String> {
    let store = request.store.as_ref().map_err(Miss::to_string)?;
    if !store.is_writable() {
        return Err("the cache is read-only".into());
    }
    let claim = request
        .crash_guard(Risk::LoadingCached)
        .check()
        .and_then(|()| store.claim(request.key));
    Ok((store, claim.map_err(|miss| warn(request, &miss))?))
}

fn warn(request: &Request, miss: &Miss) -> String {
    log::warn!(
        "`{}` is not stored in the cache: {miss}",
        request.resolved.name
    );
    miss.to_string()
}

/// `binary` is the program's own, where the caller has it already.
pub fn make_entry(
    request: &Request,
    built: &Built,
    source: Option<&Spliced>,
    log: &str,
    binary: Option<&[u8]>,
) -> Result<Entry, Miss> {
    let failed = |error: DriverError| Miss::NoBinary(error.to_string());
    let Request {
        resolved, identity, ..
    } = request;
    let kernels = summarise(built, source, &resolved.options).map_err(failed)?;
    let compiled = Compiled {
        name: &resolved.name,
        program: resolved.digest,
        identity,
        options: &resolved.options,
        local_sizes: None,
        kernels,
        log: log.into(),
    };
    let read = || built.binary().map_err(failed);
    let binary = match binary {
        Some(given) => given.into(),
        None if identity.vendor().reading_compiles() => {
            request.crash_guard(Risk::Storing).run(read)?
        }
        None => read()?,
    };
    compiled.into_entry(binary)
}

pub fn after_miss(
    request: &Request,
    claim: Result<(&Store, CompileLock), String>,
    is_slow: bool,
    make: impl FnOnce() -> Result<Entry, Miss>,
) -> (Option<Entry>, Result<(), String>) {
    let (store, _claim) = match claim {
        Ok(claimed) => claimed,
        Err(cause) => return (None, Err(cause)),
    };
    if is_slow && store.mode != CacheMode::Always {
        return (
            None,
            Err("this driver compiles every kernel to hand out a binary; call `save`, or set CLBAKE_CACHE=always"
                .into()),
        );
    }
    match make() {
        Ok(entry) => {
            let stored = write(request, store, &entry, PLAIN);
            (Some(entry), stored)
        }
        Err(miss) => {
            match miss {
                Miss::CannotReload => request.crash_guard(Risk::LoadingCached).give_up(),
                Miss::DiedStoring => {}
                _ => request.crash_guard(Risk::LoadingCached).count_failure(),
            }
            (None, Err(warn(request, &miss)))
        }
    }
}

/// Writes under one of the two tags that are made at run time, and removes what the other had.
fn write(request: &Request, store: &Store, entry: &Entry, tag: &str) -> Result<(), String> {
    store
        .write(entry, tag)
        .map_err(|miss| warn(request, &miss))?;
    store.remove(entry.key, if tag == PLAIN { SAVED } else { PLAIN });
    Ok(())
}

/// Returns whether the entry was stored.
pub fn save(loaded: &OnDevice) -> Result<bool, Miss> {
    let request = &loaded.request;
    let Ok((store, _claim)) = claim(request) else {
        return Ok(false);
    };
    let tag = if request.identity.vendor().finishes_local_sizes() {
        SAVED
    } else {
        PLAIN
    };
    match loaded.latest_entry() {
        Ok(entry) => Ok(write(request, store, &entry, tag).is_ok()),
        Err(Miss::DiedStoring) => Ok(false),
        Err(miss) => Err(miss),
    }
}
