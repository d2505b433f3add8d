//! What tuning has found, as the disk cache keeps it. `runtime/TUNING-RECORD.md` has the format.

use super::report::Standing;
use crate::Builder;
use crate::builder::{Candidate, describe_candidate};
use crate::request::Request;
use clbake_data::wire::Wire;
use clbake_data::{Hasher, checksum};
use clbake_driver::{CrashGuard, Risk};
use std::time::Duration;

const FORMAT: u32 = 1;
/// A winner's check is remembered for so many sizes of the output.
const MAX_SIZES: usize = 64;

#[derive(Debug, PartialEq)]
pub struct TuningRecord {
    /// One for each candidate.
    pub standings: Vec<Standing>,
    /// The fastest that has agreed with the reference.
    pub winner: Option<usize>,
    /// The output's bytes at each of the winner's checks.
    sizes: Vec<u64>,
}

impl TuningRecord {
    pub fn new(candidates: usize) -> Self {
        Self {
            standings: vec![Standing::Untried; candidates],
            winner: None,
            sizes: Vec::new(),
        }
    }

    /// The shortest counts, since whatever disturbs a launch makes it longer.
    pub fn add_time(&mut self, index: usize, time: Duration) {
        self.standings[index] = match self.standings[index] {
            Standing::Timed(earlier) => Standing::Timed(earlier.min(time)),
            _ => Standing::Timed(time),
        };
    }

    /// Forgets all but the deaths of other candidates.
    fn start_anew_with(&mut self, reference: usize) {
        for (index, standing) in self.standings.iter_mut().enumerate() {
            if index == reference || *standing != Standing::Died {
                *standing = Standing::Untried;
            }
        }
        self.winner = None;
    }

    /// Whether every candidate has had its turn.
    pub fn is_complete(&self) -> bool {
        self.winner.is_some() && !self.standings.contains(&Standing::Untried)
    }

    /// Takes the reference's time out, if the times are those of another size of the output.
    pub fn leave_size(&mut self, size: u64, reference: usize) -> Option<Standing> {
        let is_other = self.sizes.first() != Some(&size);
        is_other.then(|| std::mem::replace(&mut self.standings[reference], Standing::Untried))
    }

    /// Changes the others' times as the reference's has changed, so that they compare with new ones.
    pub fn rescale(&mut self, reference: usize, earlier: &Standing) {
        let ratio = match (&self.standings[reference], earlier) {
            (Standing::Timed(now), Standing::Timed(then)) => now.div_duration_f64(*then),
            _ => f64::NAN,
        };
        for (index, standing) in self.standings.iter_mut().enumerate() {
            if let Standing::Timed(time) = standing
                && index != reference
            {
                let scaled = Duration::try_from_secs_f64(time.as_secs_f64() * ratio);
                *standing = scaled.map_or(Standing::Untried, Standing::Timed);
            }
        }
    }

    /// Those that are still in the race, the fastest first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut timed: Vec<(Duration, usize)> = Vec::new();
        for (index, standing) in self.standings.iter().enumerate() {
            if let Standing::Timed(time) = standing {
                timed.insert(
                    timed.partition_point(|(other, _)| other <= time),
                    (*time, index),
                );
            }
        }
        timed.into_iter().map(|(_, index)| index).collect()
    }

    pub fn is_checked(&self, index: usize, size: u64) -> bool {
        self.winner == Some(index) && self.sizes.contains(&size)
    }

    pub fn set_winner(&mut self, index: usize, size: u64) {
        if self.winner.replace(index) != Some(index) {
            self.sizes.clear();
        }
        self.sizes.retain(|known| *known != size);
        self.sizes.insert(0, size);
        self.sizes.truncate(MAX_SIZES);
    }

    /// If nothing is left to do. A tile that is right at one size can be wrong at another.
    pub fn winner_for(&self, size: u64) -> Option<usize> {
        let fastest = *self.ranking().first()?;
        (self.is_checked(fastest, size) && self.is_complete()).then_some(fastest)
    }

    /// Frozen: users' caches hold it.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = (FORMAT, self.standings.len()).to_bytes();
        for standing in &self.standings {
            match standing {
                Standing::Untried => 0u8.put(&mut bytes),
                Standing::Timed(time) => (1u8, time.as_nanos() as u64).put(&mut bytes),
                Standing::DroppedOut(cause) => (2u8, cause.clone()).put(&mut bytes),
                Standing::Disagreed => 3u8.put(&mut bytes),
                Standing::Died => 4u8.put(&mut bytes),
            }
        }
        self.winner.put(&mut bytes);
        self.sizes.put(&mut bytes);
        bytes
    }

    fn from_bytes(mut bytes: &[u8], candidates: usize) -> Option<Self> {
        let input = &mut bytes;
        if Wire::take(input) != Some((FORMAT, candidates)) {
            return None;
        }
        let mut record = Self::new(candidates);
        for standing in &mut record.standings {
            *standing = match u8::take(input)? {
                0 => Standing::Untried,
                1 => Standing::Timed(Duration::from_nanos(Wire::take(input)?)),
                2 => Standing::DroppedOut(Wire::take(input)?),
                3 => Standing::Disagreed,
                4 => Standing::Died,
                _ => return None,
            };
        }
        (record.winner, record.sizes) = Wire::from_bytes(input)?;
        Some(record)
    }
}

/// The record of one call, for one program on one device.
pub struct RecordPlace {
    /// That of the first candidate, whose key covers the text, the other defines and the device.
    request: Request,
    tag: String,
    candidates: usize,
    /// Set for a test, which must run every candidate each time, and change no user's record.
    pub is_forgetful: bool,
}

impl RecordPlace {
    /// Frozen: the tag names users' records. `call` has the place of the call, and its key.
    pub fn new(
        request: Request,
        program: &Builder,
        candidates: &[Candidate],
        mut call: Hasher,
    ) -> Self {
        for candidate in candidates {
            call = call.value(&describe_candidate(candidate));
        }
        for size in program.local_sizes_for(request.resolved.gpu_vendor) {
            let sides = Vec::from_iter(size.sides.iter().map(ToString::to_string));
            call = call.value(&size.kernel).value(&sides);
        }
        Self {
            request,
            tag: format!("tuning-{}", call.finish().short()),
            candidates: candidates.len(),
            is_forgetful: false,
        }
    }

    pub fn read(&self) -> Option<TuningRecord> {
        let store = self.request.store.as_ref().ok()?;
        let bytes = store.read_record(self.request.key, &self.tag)?;
        let mut record = TuningRecord::from_bytes(&bytes, self.candidates)?;
        // The reference gets a second chance, once its pause is over.
        let is_in = |standing: &Standing| !matches!(standing, Standing::DroppedOut(_));
        if let Some(reference) = record.standings.iter().position(is_in)
            && record.standings[reference] == Standing::Died
            && let mut guard = self.crash_guard(reference)
            && guard.has_one_death()
            && guard.check().is_ok()
        {
            record.start_anew_with(reference);
        }
        Some(record)
    }

    pub fn write(&self, record: &TuningRecord) {
        if let Ok(store) = &self.request.store
            && store.is_writable()
            && !self.is_forgetful
            && let Err(miss) = store.write_record(self.request.key, &self.tag, &record.to_bytes())
        {
            log::warn!(
                "the tuning of `{}` is not stored in the cache: {miss}",
                self.request.resolved.name
            );
        }
    }

    pub fn crash_guard(&self, candidate: usize) -> CrashGuard {
        let name = format!("{} {candidate}", self.tag);
        let risk = Risk::Trying(checksum(name.as_bytes()));
        if self.is_forgetful {
            return CrashGuard::forgetful(risk);
        }
        self.request.crash_guard(risk)
    }

    pub fn first_launch_may_compile(&self) -> bool {
        let quirks = self.request.quirks();
        quirks.creating_compiles || quirks.launches_add_code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_of_another_size_change_as_the_references_does() {
        let mut record = TuningRecord::new(3);
        record.add_time(0, Duration::from_secs(8));
        record.add_time(1, Duration::from_secs(4));
        record.set_winner(1, 4096);
        assert_eq!(record.leave_size(4096, 0), None);
        let earlier = record.leave_size(64, 0).unwrap();
        record.add_time(0, Duration::from_secs(2));
        record.rescale(0, &earlier);
        assert_eq!(record.standings[1], Standing::Timed(Duration::from_secs(1)));
        record.rescale(0, &Standing::Untried);
        assert_eq!(record.ranking(), [0]);
    }

    #[test]
    fn a_record_of_format_1_opens_and_no_part_of_one_does() {
        let stored = b"\x01\0\0\0\x05\0\0\0\0\0\0\0\
            \0\x01\x2a\0\0\0\0\0\0\0\x02\x02\0\0\0\0\0\0\0no\x03\x04\
            \x01\x01\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0";
        let record = TuningRecord {
            standings: vec![
                Standing::Untried,
                Standing::Timed(Duration::from_nanos(42)),
                Standing::DroppedOut("no".into()),
                Standing::Disagreed,
                Standing::Died,
            ],
            winner: Some(1),
            sizes: vec![64],
        };
        assert_eq!(record.to_bytes(), stored);
        assert_eq!(TuningRecord::from_bytes(stored, 5), Some(record));
        for length in 0..stored.len() {
            assert_eq!(TuningRecord::from_bytes(&stored[..length], 5), None);
        }
    }
}
