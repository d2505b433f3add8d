//! The routes that need no compiler.

use super::Request;
use crate::recipe::EmbeddedProgram;
use clbake_driver::{Built, CrashGuard, Entry, Miss, PLAIN, Risk, SAVED};

impl Request {
    pub fn has_binary(&self) -> bool {
        self.resolved
            .declaration
            .is_some_and(|declaration| self.find_embedded(declaration).is_ok())
            || self.find_cached().is_ok()
    }

    fn find_embedded(&self, declaration: &EmbeddedProgram) -> Result<Entry, Miss> {
        let claims = || {
            declaration
                .entries
                .iter()
                .filter_map(|bytes| Some((*bytes, Entry::claims(bytes)?)))
        };
        if let Some((bytes, _)) = claims().find(|(_, (key, _))| *key == self.key) {
            return Entry::embedded(bytes);
        }
        let mut miss = if declaration.digests.contains(&self.resolved.digest.bytes) {
            Miss::NotPrecompiled(declaration.why_none)
        } else {
            Miss::OtherProgram
        };
        let mut best_agreement = 0;
        for (bytes, _) in claims().filter(|(_, (_, program))| *program == self.resolved.digest) {
            let entry = Entry::embedded(bytes)?;
            let Err(difference) = entry.fits(&self.identity) else {
                return Ok(entry);
            };
            // The nearest entry tells the user most.
            let agreement = 1 + entry.header.identity.nearness(&self.identity);
            if agreement > best_agreement {
                (miss, best_agreement) = (difference, agreement);
            }
        }
        Err(miss)
    }

    pub fn load_embedded(&self, declaration: &EmbeddedProgram) -> Result<(Built, Entry), Miss> {
        let entry = self.find_embedded(declaration)?;
        Ok((self.build_fixed(&entry)?, entry))
    }

    /// The tags that an entry for this request can have, the most finished first.
    fn tags(&self) -> Vec<String> {
        if !self.identity.vendor().finishes_local_sizes() {
            return vec![PLAIN.into()];
        }
        let by_a_build = self
            .resolved
            .declaration
            .and_then(|declaration| declaration.local_sizes(self.resolved.digest))
            .map(|sizes| sizes.tag());
        [Some(SAVED.into()), by_a_build, Some(PLAIN.into())]
            .into_iter()
            .flatten()
            .collect()
    }

    fn find_cached(&self) -> Result<(Entry, String), Miss> {
        let store = self.store.as_ref().map_err(Miss::clone)?;
        let mut miss = Miss::Absent;
        for tag in self.tags() {
            match store.read(self.key, &tag) {
                Ok(entry) => return Ok((entry, tag)),
                Err(cause) if miss == Miss::Absent => miss = cause,
                Err(_) => {}
            }
        }
        Err(miss)
    }

    /// `is_second_suspect` says that an embedded binary was passed over for a death.
    pub fn load_cached(&self, is_second_suspect: bool) -> Result<(Built, Entry), Miss> {
        let (entry, tag) = self.find_cached()?;
        if !self.resolved.can_compile(&self.target) {
            return Ok((self.build_entry(&entry)?, entry));
        }
        let mut guard = self.crash_guard(Risk::LoadingCached);
        if is_second_suspect {
            guard.forgive_no_death();
        }
        let built = guard.run(|| self.build_entry(&entry));
        if let (Err(_), Ok(store)) = (&built, &self.store) {
            store.remove(self.key, &tag);
        }
        Ok((built?, entry))
    }

    /// For an entry that cannot be replaced, of a program that can be compiled instead.
    pub fn build_fixed(&self, entry: &Entry) -> Result<Built, Miss> {
        let risk = Risk::LoadingFixed(entry.payload_checksum);
        self.crash_guard(risk).run(|| self.build_entry(entry))
    }

    pub fn crash_guard(&self, risk: Risk) -> CrashGuard {
        match &self.store {
            Ok(store) => store.crash_guard(self.key, risk),
            Err(_) => CrashGuard::forgetful(risk),
        }
    }

    pub fn build_entry(&self, entry: &Entry) -> Result<Built, Miss> {
        entry.fits(&self.identity)?;
        // SAFETY: the entry fits.
        unsafe { self.identity.vendor().load(entry, &self.target) }
    }
}
