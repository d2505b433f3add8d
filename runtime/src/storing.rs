//! Puts what was compiled into the cache. A failure here is never a load's failure.

use crate::binaries::Binaries;
use crate::request::Request;
use clbake_driver::finishing::Made;
use clbake_driver::{Built, CacheMode, CompileLock, DriverError, Questioned, Risk, Store};
use clbake_entry::{Entry, Miss};
use clbake_source::{Judgement, Spliced, summarise};
use std::fmt;

/// The most kernels that `load` stores unasked, on a driver that compiles each to hand out a binary.
const MAX_KERNELS_WHEN_SLOW: usize = 8;

/// Where an entry's binary comes from.
#[derive(Clone, Copy)]
pub enum Binary<'a> {
    Given(&'a [u8]),
    /// From the driver, unless that is known to kill the process.
    ReadIfSafe,
    /// From the driver, for a caller who has asked for it and has no other way.
    Read,
}

pub fn make_entry(
    request: &Request,
    built: &Built,
    source: Option<&Spliced>,
    judgement: Option<&Judgement>,
    log: &str,
    binary: Binary<'_>,
) -> Result<Entry, Miss> {
    let failed = |error: DriverError| Miss::NoBinary(error.to_string());
    let (resolved, quirks) = (&request.resolved, request.quirks());
    let identity = &request.device.identity;
    let mut header = request.header();
    header.kernels = summarise(
        &Questioned { built, quirks },
        source,
        &resolved.options,
        judgement,
    )
    .map_err(failed)?;
    header.types = judgement.map(|judgement| judgement.verdict.clone());
    header.log = log.into();
    let read = || built.binary(quirks).map_err(failed);
    let binary = match binary {
        Binary::Given(bytes) => bytes.into(),
        Binary::ReadIfSafe if quirks.reading_compiles && crashed_the_build(request) => {
            return Err(Miss::DiedStoring);
        }
        Binary::ReadIfSafe if quirks.reading_compiles => {
            request.crash_guard(Risk::Storing).run(read)?
        }
        Binary::ReadIfSafe | Binary::Read => read()?,
    };
    request
        .vendor
        .make_entry(resolved.digest, header, identity, binary)
}

fn crashed_the_build(request: &Request) -> bool {
    let platform = request.device.identity.get("platform");
    let has_crashed = |binaries: &Binaries| binaries.crashed_platforms.contains(&platform);
    let declared = request.resolved.declaration.map(|known| &known.binaries);
    let mut bundled = request.resolved.bundled();
    declared.is_some_and(has_crashed) || bundled.any(|(_, binaries)| has_crashed(binaries))
}

fn has_at_most(kernels: usize, request: &Request, built: &Built) -> bool {
    built
        .kernel_names(request.quirks())
        .is_ok_and(|names| names.len() <= kernels)
}

/// Whether a binary for a twin device costs less time and risk than compiling again.
pub fn is_worth_sharing(request: &Request, built: &Built) -> bool {
    if !request.quirks().reading_compiles {
        return true;
    }
    // A kernel that is never launched could kill every run, if no death were remembered.
    let is_guarded = request.crash_guard(Risk::Storing).remembers();
    has_at_most(
        if is_guarded { MAX_KERNELS_WHEN_SLOW } else { 1 },
        request,
        built,
    )
}

/// Why a program did not go into the cache.
pub enum NotStored {
    Miss(Miss),
    ReadOnly,
    TooSlow,
    CachedIsBetter,
}

impl fmt::Display for NotStored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Miss(miss) => return miss.fmt(f),
            Self::ReadOnly => "the cache is read-only",
            Self::TooSlow => "this driver compiles every kernel to hand out a binary; call `save`, or set CLBAKE_CACHE=always",
            Self::CachedIsBetter => "the cached binary has more finished code, and gets another chance",
        })
    }
}

/// The lock on one key, held while its entry is made and written.
pub struct Permit<'r> {
    request: &'r Request,
    store: &'r Store,
    _lock: CompileLock,
}

impl<'r> Permit<'r> {
    /// Finds out, before any time is spent on a binary, whether storing it can work. Waits for a
    /// racer that is at the same key.
    pub fn acquire(request: &'r Request) -> Result<Self, NotStored> {
        let store = request
            .store
            .as_ref()
            .map_err(|miss| NotStored::Miss(miss.clone()))?;
        if !store.is_writable() {
            return Err(NotStored::ReadOnly);
        }
        let warn = |miss: Miss| warn(request, &miss);
        request
            .crash_guard(Risk::LoadingCached)
            .check()
            .map_err(warn)?;
        let _lock = store.claim(request.key).map_err(warn)?;
        Ok(Self {
            request,
            store,
            _lock,
        })
    }

    /// Gives the permit up if making an entry would keep a caller waiting who did not ask for it.
    pub fn unless_slow(self, built: &Built) -> Result<Self, NotStored> {
        let is_quick = !self.request.quirks().reading_compiles
            || has_at_most(MAX_KERNELS_WHEN_SLOW, self.request, built);
        if is_quick || self.store.mode == CacheMode::Always {
            return Ok(self);
        }
        Err(NotStored::TooSlow)
    }

    /// Remembers that no entry could be made, so that later runs do not keep trying.
    pub fn note_failure(&self, miss: &Miss) -> NotStored {
        let mut guard = self.request.crash_guard(Risk::LoadingCached);
        match miss {
            Miss::CannotReload => guard.give_up(),
            Miss::DiedStoring => {}
            _ => guard.count_failure(),
        }
        warn(self.request, miss)
    }

    /// Writes the entry, and removes any other that was made at run time.
    pub fn write(&self, entry: &Entry, made: Made<'_>) -> Result<(), NotStored> {
        let finishing = self.request.vendor.finishing;
        let tag = finishing.tag(made);
        self.store
            .write(entry, &tag)
            .map_err(|miss| warn(self.request, &miss))?;
        for other in [Made::AfterMiss, Made::Saved].map(|made| finishing.tag(made)) {
            if other != tag {
                self.store.remove(entry.key, &other);
            }
        }
        Ok(())
    }
}

fn warn(request: &Request, miss: &Miss) -> NotStored {
    log::warn!(
        "`{}` is not stored in the cache: {miss}",
        request.resolved.name
    );
    NotStored::Miss(miss.clone())
}
