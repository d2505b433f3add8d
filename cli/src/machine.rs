//! This machine's devices, reached through workers as a build reaches them.

use crate::Result;
use crate::interrupt::Interrupt;
use crate::packages::Combination;
use crate::shell::Shell;
use clbake_build::__private::{Device, Drivers, Pool, Task, time_limit, verdict_of_failure};
use clbake_syntax::{BuildRecord, DeviceOutcome, Judgement, Verdict, judge};
use tempfile::TempDir;

pub struct Machine {
    pub devices: Vec<Device>,
    pub pool: Pool,
    scratch: TempDir,
    interrupt: Interrupt,
}

/// A combination on a device.
pub type Question<'a> = (Combination<'a>, &'a Device);

impl Machine {
    pub fn discover(shell: &Shell) -> Result<Self> {
        let interrupt =
            Interrupt::hold_back().map_err(|error| format!("cannot handle signals: {error}"))?;
        let scratch = tempfile::tempdir()
            .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        let mut pool = Pool::new(scratch.path().join("workers"), time_limit(None)?)?;
        pool.cancelled = interrupt.requested.clone();
        let discovery = pool.discover(&Drivers::installed());
        let machine = Self {
            devices: discovery.devices,
            pool,
            scratch,
            interrupt,
        };
        machine.end_if_interrupted();
        for problem in &discovery.problems {
            shell.warning(problem);
        }
        Ok(machine)
    }

    /// As [`Pool::map`], but an interrupt ends the process, once its workers have ended.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let results = self.pool.map(items, work);
        self.end_if_interrupted();
        results
    }

    fn end_if_interrupted(&self) {
        self.interrupt
            .obey(|| drop(std::fs::remove_dir_all(&self.scratch)));
    }

    /// Each combination on each device that its program wants.
    pub fn questions<'a>(&'a self, combinations: &[Combination<'a>]) -> Vec<Question<'a>> {
        let on_devices = |combination: Combination<'a>| {
            self.devices
                .iter()
                .filter(move |device| combination.wants(&device.identity))
                .map(move |device| (combination, device))
        };
        combinations.iter().copied().flat_map(on_devices).collect()
    }

    /// For each question, the entry's bytes (none with `verdict_only`), or why there are none.
    pub fn compile(
        &self,
        shell: &Shell,
        questions: &[Question<'_>],
        verdict_only: bool,
    ) -> Vec<std::result::Result<Vec<u8>, Verdict>> {
        let bar = shell.progress("Compiling", Some(questions.len()));
        self.map(questions, |(combination, device)| {
            bar.set_message(combination.record.name.clone());
            let result = self.pool.compile(
                &Task::new(combination.record, combination.tree, combination.index),
                device,
                verdict_only,
            );
            bar.inc(1);
            result
                .map(|output| output.bytes.into())
                .map_err(verdict_of_failure)
        })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.end_if_interrupted();
    }
}

/// Judges as a build does, and shows the result.
pub fn judge_all(
    shell: &Shell,
    records: impl Iterator<Item = BuildRecord>,
    verdicts: &[(Combination<'_>, DeviceOutcome)],
) -> Judgement {
    let mut all = Judgement::default();
    for mut record in records {
        let outcomes_of = |index: usize| {
            let own = verdicts.iter().filter(|(combination, _)| {
                combination.index == index && combination.record.spec == record.spec
            });
            own.map(|(_, outcome)| outcome.clone()).collect()
        };
        record.outcomes = (0..record.analysis.digests.len())
            .map(outcomes_of)
            .collect();
        let Judgement { errors, warnings } = judge(&record, |_| false);
        all.errors.extend(errors);
        all.warnings.extend(warnings);
    }
    all.warnings
        .iter()
        .for_each(|warning| shell.warning(warning));
    all.errors.iter().for_each(|error| shell.error(error));
    all
}
