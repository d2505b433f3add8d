//! Each candidate's time, or why it lost.

use super::record::TuningRecord;
use crate::builder::{Candidate, describe_candidate};
use std::fmt;
use std::time::Duration;

/// What became of one candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// The budget ended before its turn, or nothing was tuned.
    Untried,
    /// The shortest time of one call of the closure. Only the winner is sure to be right.
    Timed(Duration),
    /// It reaches an `#error`, exceeds a limit of the device, or failed to launch.
    DroppedOut(String),
    /// Its result is not the reference's.
    Disagreed,
    /// A process ended while it was being tried.
    Died,
}

/// What [`Tuner::report`](crate::Tuner::report) gives. Its `Display` has a line for each candidate.
#[derive(Clone, Debug, Default)]
pub struct TuningReport {
    candidates: Vec<(String, Standing)>,
    winner: Option<usize>,
    is_remembered: bool,
}

impl TuningReport {
    pub(super) fn new(candidates: &[Candidate]) -> Self {
        let untried = |candidate| (describe_candidate(candidate), Standing::Untried);
        Self {
            candidates: candidates.iter().map(untried).collect(),
            ..Self::default()
        }
    }

    pub(super) fn fill(
        &mut self,
        record: &TuningRecord,
        winner: Option<usize>,
        is_remembered: bool,
    ) {
        for ((_, own), standing) in self.candidates.iter_mut().zip(&record.standings) {
            own.clone_from(standing);
        }
        (self.winner, self.is_remembered) = (winner, is_remembered);
    }

    /// In their declared order, each with its tuned defines, such as `ROWS=4, WIDTH=32`.
    pub fn candidates(&self) -> &[(String, Standing)] {
        &self.candidates
    }

    /// The tuned defines of the one that was chosen. `None` after an error, and with tuning turned off.
    pub fn winner(&self) -> Option<&str> {
        Some(&self.candidates[self.winner?].0)
    }

    /// Whether all of this came from the cache, and nothing was run.
    pub fn is_remembered(&self) -> bool {
        self.is_remembered
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untried => f.write_str("not tried"),
            Self::Timed(time) => write!(f, "{time:.2?}"),
            Self::DroppedOut(cause) => {
                let lines = Vec::from_iter(cause.lines().take(2));
                write!(f, "dropped out: {}", lines.join("; "))
            }
            Self::Disagreed => f.write_str("its result is not the reference's"),
            Self::Died => f.write_str("a process ended while it was being tried"),
        }
    }
}

impl fmt::Display for TuningReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .candidates
            .iter()
            .map(|(defines, _)| defines.len())
            .fold(0, usize::max);
        for (index, (defines, standing)) in self.candidates.iter().enumerate() {
            let start = if index == 0 { "" } else { "\n" };
            let mark = if self.winner == Some(index) {
                ", the winner"
            } else {
                ""
            };
            write!(f, "{start}{defines:width$}   {standing}{mark}")?;
        }
        Ok(())
    }
}
