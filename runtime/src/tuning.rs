//! Chooses the fastest candidate of a program's `tune`, on the device at hand.

mod record;
mod report;
mod search;

pub use report::{Standing, TuningReport};

use crate::gpu::TrialStream;
use crate::{Builder, Error, Gpu, Output, OutputOf, Program, TuningKey};
use clbake_data::Hasher;
use clbake_driver::notes;
use clbake_entry::{parse_choice, variable};
use record::{RecordPlace, TuningRecord};
use search::{CandidateSearch, Comparison};
use std::panic::Location;
use std::time::{Duration, Instant};

const VARIABLE: &str = "CLBAKE_TUNE";

/// The `Kernels` of a program that has the field `tune`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the `Kernels` of a tuned program",
    note = "give its `cl_program!` a field such as `tune: {{ WIDTH: [32, 64] }}`"
)]
pub trait Tunable: Sized {
    #[doc(hidden)]
    fn of(program: &Program) -> Result<Self, Error>;
}

/// Times the candidates of a program's `tune` on one device, and remembers the fastest that is right.
///
/// ```no_run
/// use clbake::{Gpu, Grid, Tuner};
/// clbake::cl_program! { mod ramp {
///     sources: [inline("kernel void fill(global int *out) {
///         for (int i = 0; i < STEP; i++) out[get_global_id(0) * STEP + i] = 7;
///     }")],
///     tune: { STEP: [1, 4, 16] },
/// } }
///
/// # fn main() -> Result<(), clbake::Error> {
/// let gpu = Gpu::open()?;
/// let out = &gpu.zeros::<i32>(4096)?;
/// // SAFETY: the grid covers the buffer exactly.
/// let run = |gpu: &Gpu, kernels: &ramp::Kernels| unsafe {
///     let grid = Grid::new([4096 / kernels.constants().STEP as usize]);
///     kernels.fill.launch(gpu, grid, ramp::FillArgs { out })
/// };
/// let kernels = Tuner::new(&gpu, ramp::PROGRAM).key(4096).best(out, run)?;
/// run(&gpu, &kernels)?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Tuner<'g> {
    gpu: &'g Gpu,
    program: Builder,
    key: Vec<(u8, Box<[u8]>)>,
    budget: Duration,
    report: TuningReport,
}

#[derive(Clone, Copy, PartialEq)]
enum TuneMode {
    On,
    Off,
    Again,
    /// Under `cargo clbake test`.
    CheckAll,
}

impl<'g> Tuner<'g> {
    /// `program` is a `PROGRAM`, or a [`Builder`] made from one. A tuned define that it sets is not tuned.
    pub fn new(gpu: &'g Gpu, program: impl Into<Builder>) -> Self {
        Self {
            gpu,
            program: program.into(),
            key: Vec::new(),
            budget: Duration::from_secs(1),
            report: TuningReport::default(),
        }
    }

    /// Adds to what the winner is remembered by: a number or an array of them, such as the problem's size.
    pub fn key(mut self, key: impl TuningKey) -> Self {
        self.key.extend(key.frames());
        self
    }

    /// After this time, one second by default, no more candidates are timed. A later run goes on with the rest.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = budget;
        self
    }

    /// The kernels of the fastest candidate that leaves the same bytes in `dst` as the reference does.
    ///
    /// `run` does the work once, with the `Gpu` and the kernels that it is given. It is called many times,
    /// or not at all if the winner is remembered. What its typed launches and copies on that `Gpu` write
    /// is restored before each call and at the end. Anything else that it does is not.
    #[track_caller]
    pub fn best<K: Tunable, R>(
        &mut self,
        dst: &impl Output,
        run: impl FnMut(&Gpu, &K) -> Result<R, Error>,
    ) -> Result<K, Error> {
        let judge = Comparison {
            read: &|gpu| TrialStream::bytes_of(gpu, dst),
            agrees: &|reference, candidate| reference == candidate,
        };
        self.choose(dst, judge, run)
    }

    /// As [`best`](Self::best), but `agrees` compares the reference's values with a candidate's, in that
    /// order. Use it where candidates round differently, as sums of floats do.
    #[track_caller]
    pub fn best_by<K: Tunable, R, T>(
        &mut self,
        dst: &impl OutputOf<T>,
        run: impl FnMut(&Gpu, &K) -> Result<R, Error>,
        agrees: impl Fn(&[T], &[T]) -> bool,
    ) -> Result<K, Error> {
        let judge = Comparison {
            read: &|gpu| TrialStream::elements_of(gpu, dst),
            agrees: &agrees,
        };
        self.choose(dst, judge, run)
    }

    /// Each candidate's time or why it lost, as of the last call of [`best`](Self::best).
    pub fn report(&self) -> &TuningReport {
        &self.report
    }

    #[track_caller]
    fn choose<K: Tunable, R, T>(
        &mut self,
        dst: &dyn Output,
        judge: Comparison<'_, T>,
        mut run: impl FnMut(&Gpu, &K) -> Result<R, Error>,
    ) -> Result<K, Error> {
        let (started, gpu, program) = (Instant::now(), self.gpu, &self.program);
        let candidates = program.candidates();
        let Some(first) = candidates.first() else {
            let message = format!("cannot tune `{}`: it has no field `tune`", program.name());
            return Err(Error::input(message));
        };
        self.report = TuningReport::new(&candidates);
        let request = program.with_candidate(first).requests(gpu)?.swap_remove(0);
        let mode = match mode()? {
            TuneMode::Off => return K::of(&program.load(gpu)?),
            _ if notes::folder_for(&request.device.identity).is_some() => TuneMode::CheckAll,
            mode => mode,
        };
        let call = Location::caller();
        let mut identity = Hasher::new("clbake tuning").bytes(call.file().as_bytes());
        identity = identity
            .value(&(call.line(), call.column()))
            .value(&self.key);
        let mut place = RecordPlace::new(request, program, &candidates, identity);
        place.is_forgetful = mode == TuneMode::CheckAll;
        let size = TrialStream::size_of(gpu, dst)? as u64;
        let known = place.read().filter(|_| mode == TuneMode::On);

        if let Some(record) = &known
            && let Some(winner) = record.winner_for(size)
            && let Ok(loaded) = program.with_candidate(&candidates[winner]).load(gpu)
        {
            self.report.fill(record, Some(winner), true);
            return K::of(&loaded);
        }
        let mut search = CandidateSearch {
            trial: TrialStream::new(gpu, dst)?,
            program,
            candidates: &candidates,
            place: &place,
            record: known.unwrap_or_else(|| TuningRecord::new(candidates.len())),
            loaded: candidates.iter().map(|_| None).collect(),
            run: &mut |gpu, kernels| run(gpu, kernels).map(drop),
            judge,
            deadline: started.checked_add(self.budget),
        };
        let winner = match mode {
            TuneMode::CheckAll => search.check_all(),
            _ => search.find_best(size, self.budget.is_zero()),
        };
        self.report
            .fill(&search.record, winner.as_ref().ok().copied(), false);
        log::info!("tuned `{}` on {gpu}:\n{}", program.name(), self.report);
        let restored = search.trial.restore();
        search.take_kernels(winner.and_then(|winner| restored.map(|()| winner))?)
    }
}

fn mode() -> Result<TuneMode, Error> {
    let modes = [
        ("on", TuneMode::On),
        ("off", TuneMode::Off),
        ("again", TuneMode::Again),
    ];
    let chosen = variable(None, VARIABLE, |text| parse_choice(text, &modes));
    Ok(chosen.map_err(Error::input)?.unwrap_or(TuneMode::On))
}
