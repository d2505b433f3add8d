//! The routes that need no compiler.

use super::Request;
use crate::recipe::EmbeddedProgram;
use clbake_driver::{Built, Entry, Miss, PLAIN, SAVED};

/// The names under which each route's failures are remembered.
pub const EMBEDDED: &str = "embedded";
pub const CACHED: &str = "cached";
pub const GIVEN: &str = "given";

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
        Ok((self.build_entry(&entry, EMBEDDED)?, entry))
    }

    /// The tags that an entry for this request can have, the most finished first.
    fn tags(&self) -> Vec<String> {
        if !self.identity.vendor().finishes_local_sizes() {
            return vec![PLAIN.into()];
        }
        let by_a_build = self
            .resolved
            .declaration
            .map(|declaration| declaration.local_sizes().tag());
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

    pub fn load_cached(&self) -> Result<(Built, Entry), Miss> {
        let (entry, tag) = self.find_cached()?;
        let built = self.build_entry(&entry, CACHED).inspect_err(|_| {
            self.store
                .iter()
                .for_each(|store| store.remove(self.key, &tag))
        })?;
        Ok((built, entry))
    }

    /// The only way from an entry to a driver.
    pub fn build_entry(&self, entry: &Entry, route: &str) -> Result<Built, Miss> {
        entry.fits(&self.identity)?;
        // SAFETY: the entry fits.
        let load = || unsafe { self.identity.vendor().load(entry, &self.target) };
        match &self.store {
            Ok(store) => store
                .trial(self.identity.key(entry.program), route)
                .run(entry, load),
            Err(_) => load(),
        }
    }
}
