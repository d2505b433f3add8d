//! Holds a program to the limits on its size, and sees early where its headers will pass them.
//!
//! Headers that each include the next twice reach the limits only after a minute of copying. So once a
//! header has many copies, a forecast walks the program from its start, as splicing does. It writes
//! only a sample of each header's copies, and counts every other as large as the smallest of those.

use crate::Defines;
use crate::includes::finder::FoundFile;
use crate::includes::splice::prelude;
use crate::includes::splice::state::{Purpose, Splicer};
use crate::macros::definition::Macro;
use clbake_data::Diagnostic;
use std::collections::HashMap;

const MAX_SPLICED_BYTES: usize = 256 << 20;
const MAX_DIRECTIVES: usize = 2_000_000;
/// A forecast is due when a header has more copies than this, and the program is no longer small.
const MANY_COPIES: usize = 32;
const SMALL_DIRECTIVES: usize = 4096;
const SMALL_BYTES: usize = 1 << 20;
/// The sample is this many copies, and then each whose number is a power of two.
const FIRST_SAMPLES: usize = 4;

#[derive(Clone, Copy, Default)]
struct CopySize {
    directives: usize,
    bytes: usize,
}

impl CopySize {
    fn is_too_large(self) -> bool {
        self.directives > MAX_DIRECTIVES || self.bytes > MAX_SPLICED_BYTES
    }
}

#[derive(Default)]
struct Sample {
    copies: usize,
    /// With all that the copy includes.
    smallest: Option<CopySize>,
}

#[derive(Default)]
pub struct Forecast {
    total: CopySize,
    /// By a header's name, and by how many of its own copies lie around it.
    samples: HashMap<(String, usize), Sample>,
}

fn too_large() -> String {
    format!(
        "the includes add up to more than {} MB or {MAX_DIRECTIVES} directives",
        MAX_SPLICED_BYTES >> 20
    )
}

impl Splicer<'_> {
    pub fn count_directive(&mut self) -> Result<(), Diagnostic> {
        self.directives += 1;
        if self.directives > MAX_DIRECTIVES || self.out.text().len() > MAX_SPLICED_BYTES {
            return Err(Diagnostic::error(too_large()));
        }
        Ok(())
    }

    /// Writes a copy of a header, unless a forecast forbids or replaces it.
    pub fn header(&mut self, found: FoundFile) -> Result<(), Diagnostic> {
        // Such copies have a limit of their own, and must not make the smallest look larger.
        if self.forecast.is_some() && !self.conditions.reachability.is_unexpected() {
            return self.sample(found);
        }
        let is_small = self.directives < SMALL_DIRECTIVES && self.out.text().len() < SMALL_BYTES;
        if !is_small && self.copies_of(&found.file) > MANY_COPIES {
            for defines in std::mem::take(&mut self.to_forecast) {
                self.forecast(defines)?;
            }
        }
        self.file(found)
    }

    fn forecast(&mut self, defines: &Defines) -> Result<(), Diagnostic> {
        // The files that are gathered make up the digest, so a forecast that passes leaves no trace.
        let mut finder = self.finder.clone();
        let mut splicer = Splicer::new(&mut finder, Purpose::Splicing, &[]);
        splicer.forecast = Some(Forecast::default());
        let walked = splicer.program(prelude(defines));
        // Any other error may come of a copy that was left out. The real walk will tell.
        if let (Err((_, refusal)), Some(forecast)) = (walked, splicer.forecast)
            && forecast.total.is_too_large()
        {
            *self.finder = finder;
            return Err(refusal);
        }
        Ok(())
    }

    fn sample(&mut self, found: FoundFile) -> Result<(), Diagnostic> {
        let file = found.file.clone();
        let outline = self.outline(&file);
        let guards = self.guards(&file, &outline);
        let group = self.conditions.macros.uncertain_group();
        let (mut depth, mut has_own_limit) = (0, false);
        for visit in &self.visits {
            if visit.found.file.name == file.name {
                depth += 1;
                // Splicing cuts short a recursion that only the device can end.
                has_own_limit |= visit.group != group;
            }
        }
        // A recursion ends by a counter, which other headers may step.
        let may_be_counter = depth == 0 && self.visits.iter().any(|visit| visit.is_recursive);

        let key = (file.name.clone(), depth);
        let forecast = self.forecast.get_or_insert_default();
        let before = forecast.total;
        let sample = forecast.samples.entry(key.clone()).or_default();
        sample.copies += 1;
        let is_sampled = sample.copies <= FIRST_SAMPLES || sample.copies.is_power_of_two();
        if let Some(smallest) = sample.smallest
            && !is_sampled
            && !may_be_counter
            && !has_own_limit
        {
            self.add_to_forecast(&found, smallest)?;
            self.directives += smallest.directives;
            for guard in guards {
                self.conditions.record(&guard, Macro::parse(&[]));
            }
            return Ok(());
        }

        let own = CopySize {
            directives: outline.directives.len(),
            bytes: file.text.len(),
        };
        self.add_to_forecast(&found, own)?;
        self.file(found)?;
        let forecast = self.forecast.get_or_insert_default();
        let size = CopySize {
            directives: forecast.total.directives - before.directives,
            bytes: forecast.total.bytes - before.bytes,
        };
        let sample = forecast.samples.entry(key).or_default();
        let smallest = sample.smallest.get_or_insert(size);
        smallest.directives = smallest.directives.min(size.directives);
        smallest.bytes = smallest.bytes.min(size.bytes);
        Ok(())
    }

    fn add_to_forecast(&mut self, header: &FoundFile, size: CopySize) -> Result<(), Diagnostic> {
        let total = &mut self.forecast.get_or_insert_default().total;
        total.directives += size.directives;
        total.bytes += size.bytes;
        if !total.is_too_large() {
            return Ok(());
        }
        let outline = self.outline(&header.file);
        let remedy = if self.guards(&header.file, &outline).is_empty() {
            "give the headers include guards or `#pragma once`"
        } else {
            "include it once, outside the conditions that depend on the device"
        };
        Err(Diagnostic::error(format!(
            "{}: `{}` is included again and again; {remedy}",
            too_large(),
            header.file.name
        )))
    }
}
