//! Times candidates in rounds that drop the slower half, and checks the fastest against the reference.

use super::Tunable;
use super::record::{RecordPlace, TuningRecord};
use super::report::Standing;
use crate::builder::{Candidate, describe_candidate};
use crate::gpu::TrialStream;
use crate::{Builder, Error, ErrorKind, Gpu};
use std::time::{Duration, Instant};

/// One launch that is much shorter often misleads, so it is repeated until they add up to this.
const ENOUGH_TIME: Duration = Duration::from_micros(100);
const MAX_REPEATS: usize = 8;

pub struct Comparison<'a, T> {
    pub read: &'a dyn Fn(&Gpu) -> Result<Vec<T>, Error>,
    pub agrees: &'a dyn Fn(&[T], &[T]) -> bool,
}

pub struct CandidateSearch<'a, K, T> {
    pub trial: TrialStream,
    pub program: &'a Builder,
    pub candidates: &'a [Candidate],
    pub place: &'a RecordPlace,
    pub record: TuningRecord,
    pub loaded: Vec<Option<K>>,
    pub run: &'a mut dyn FnMut(&Gpu, &K) -> Result<(), Error>,
    pub judge: Comparison<'a, T>,
    pub deadline: Option<Instant>,
}

impl<K: Tunable, T> CandidateSearch<'_, K, T> {
    /// `size` is that of the output, in bytes.
    pub fn find_best(&mut self, size: u64, has_no_budget: bool) -> Result<usize, Error> {
        let at_first = (self.judge.read)(&self.trial.gpu)?;
        let (reference, time) = self.run_reference()?;
        if time.is_none() {
            return Ok(reference);
        }
        let expected = (self.judge.read)(&self.trial.gpu)?;
        if (self.judge.agrees)(&expected, &at_first) {
            let name = self.program.name();
            log::warn!(
                "`{name}` is not tuned: its output had the result already, so a candidate that writes nothing would pass"
            );
            return Ok(reference);
        }
        drop(at_first);
        let winner = self
            .time_all(reference, size, has_no_budget)
            .and_then(|()| self.check_fastest(reference, &expected, size));
        self.place.write(&self.record);
        winner
    }

    /// Fails unless every candidate that runs agrees with the reference, which it returns.
    pub fn check_all(&mut self) -> Result<usize, Error> {
        let (reference, time) = self.run_reference()?;
        self.record.add_time(reference, time.unwrap_or_default());
        let expected = (self.judge.read)(&self.trial.gpu)?;
        let mut wrong = Vec::new();
        for index in reference + 1..self.candidates.len() {
            if let Some(time) = self.time_if_right(index, &expected)? {
                self.record.add_time(index, time);
            }
            if self.record.standings[index] == Standing::Disagreed {
                wrong.push(describe_candidate(&self.candidates[index]));
            }
        }
        if wrong.is_empty() {
            return Ok(reference);
        }
        Err(Error::input(format!(
            "these candidates of `{}` disagree with the reference, {}:\n  {}",
            self.program.name(),
            describe_candidate(&self.candidates[reference]),
            wrong.join("\n  ")
        )))
    }

    /// Runs the first candidate that does not drop out. It has no time if its last trial was cut short.
    fn run_reference(&mut self) -> Result<(usize, Option<Duration>), Error> {
        let mut first = None;
        for index in 0..self.candidates.len() {
            // One that could not be launched at an earlier size may be the only one that can at this.
            if !matches!(
                self.record.standings[index],
                Standing::Disagreed | Standing::Died
            ) {
                match self.call(index) {
                    Ok(time) => return Ok((index, Some(time))),
                    Err(error) if error.is_dropout() => first = first.or(Some((index, error))),
                    Err(error) => {
                        self.place.write(&self.record);
                        return Err(error);
                    }
                }
            }
            // Ctrl-C must not make a judge of the next candidate, which may be wrong.
            if self.record.standings[index] == Standing::Died
                && self.place.crash_guard(index).has_one_death()
            {
                return Ok((index, None));
            }
        }
        let (index, error) = first.unwrap_or((0, died()));
        Err(self.program.all_dropped_out(&self.candidates[index], error))
    }

    fn time_all(&mut self, reference: usize, size: u64, has_no_budget: bool) -> Result<(), Error> {
        if has_no_budget || self.record.is_complete() {
            return Ok(());
        }
        let earlier = self.record.leave_size(size, reference);
        // Its first call, which may have woken the device or compiled, does not count.
        let measured = self.measure(reference, 1);
        if let Some(earlier) = earlier {
            self.record.rescale(reference, &earlier);
        }
        measured?;
        let mut untried = Vec::from_iter(0..self.candidates.len());
        untried.retain(|index| self.record.standings[*index] == Standing::Untried);
        let calls = if self.place.first_launch_may_compile() {
            2
        } else {
            1
        };
        for (count, index) in untried.into_iter().enumerate() {
            // Each run tries at least one, so that a slow job is tuned in the end.
            if count > 0 && self.is_late() {
                return Ok(());
            }
            self.measure(index, calls)?;
        }
        let mut kept = self.record.ranking().len() / 2;
        while kept > 1 {
            for index in self.record.ranking().into_iter().take(kept) {
                if self.is_late() {
                    return Ok(());
                }
                self.measure(index, 1)?;
            }
            kept = kept.div_ceil(2);
        }
        Ok(())
    }

    fn measure(&mut self, index: usize, least_calls: usize) -> Result<(), Error> {
        let (mut total, mut calls) = (Duration::ZERO, 0);
        while calls < least_calls || total < ENOUGH_TIME && calls < MAX_REPEATS {
            let Some(time) = unless_dropout(self.call(index))? else {
                break;
            };
            self.record.add_time(index, time);
            (total, calls) = (total + time, calls + 1);
        }
        Ok(())
    }

    fn check_fastest(
        &mut self,
        reference: usize,
        expected: &[T],
        size: u64,
    ) -> Result<usize, Error> {
        for (count, index) in self.record.ranking().into_iter().enumerate() {
            let is_known = index == reference || self.record.is_checked(index, size);
            if !is_known && count > 0 && self.is_late() {
                // The record still has a faster one to check, so a later run goes on.
                continue;
            }
            if is_known || self.time_if_right(index, expected)?.is_some() {
                self.record.set_winner(index, size);
                return Ok(index);
            }
        }
        Ok(reference)
    }

    fn time_if_right(&mut self, index: usize, expected: &[T]) -> Result<Option<Duration>, Error> {
        let time = unless_dropout(self.call(index))?;
        if time.is_some() && !(self.judge.agrees)(expected, &(self.judge.read)(&self.trial.gpu)?) {
            self.record.standings[index] = Standing::Disagreed;
            return Ok(None);
        }
        Ok(time)
    }

    fn is_late(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs a candidate once, and notes if it dropped out.
    fn call(&mut self, index: usize) -> Result<Duration, Error> {
        let Ok(called) = self
            .place
            .crash_guard(index)
            .run(|| Ok(self.load_and_run(index)))
        else {
            self.note_death(index);
            return Err(died());
        };
        // A fault in a kernel can cost the process its context, which is as bad as dying.
        if called.is_err()
            && let Err(error) = self.trial.restore()
        {
            self.note_death(index);
            return Err(error);
        }
        if let Err(error) = &called
            && error.is_dropout()
        {
            self.record.standings[index] = Standing::DroppedOut(error.to_string());
        }
        called
    }

    fn note_death(&mut self, index: usize) {
        self.record.standings[index] = Standing::Died;
        // Now, since the next candidate may kill this process.
        self.place.write(&self.record);
    }

    fn load_and_run(&mut self, index: usize) -> Result<Duration, Error> {
        // Before the load, which would be blamed for what an earlier candidate did to the device.
        self.trial.restore()?;
        let (kernels, has_state) = self.kernels(index)?;
        let time = self.trial.run(&mut |gpu| (self.run)(gpu, &kernels));
        // Only a new program has the first values of its variables.
        self.loaded[index] = (!has_state).then_some(kernels);
        time
    }

    /// With whether their program has variables.
    fn kernels(&mut self, index: usize) -> Result<(K, bool), Error> {
        if let Some(kernels) = self.loaded[index].take() {
            return Ok((kernels, false));
        }
        let requests = |builder: &Builder| builder.requests(&self.trial.gpu);
        let program = self
            .program
            .load_candidate(&self.candidates[index], &requests)?;
        let has_variables = program
            .devices()
            .iter()
            .any(|one| one.built.has_variables());
        Ok((K::of(&program)?, has_variables))
    }

    pub fn take_kernels(&mut self, index: usize) -> Result<K, Error> {
        Ok(self.kernels(index)?.0)
    }
}

fn unless_dropout(called: Result<Duration, Error>) -> Result<Option<Duration>, Error> {
    match called {
        Err(error) if error.is_dropout() => Ok(None),
        called => called.map(Some),
    }
}

fn died() -> Error {
    Error::new(ErrorKind::Driver, Standing::Died.to_string()).dropout()
}
