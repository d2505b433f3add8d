//! What the build script found out about a program.

use crate::{Limits, RequestedTargets};
use clbake_data::{Failure, wire_struct};
use clbake_syntax::{Precompile, SourceAnalysis, Spec};
use std::path::PathBuf;

/// An accepted program has its entry's name in `OUT_DIR`, unless the entry is baked or was not wanted.
pub type Verdict = Result<Option<String>, Failure>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilerOutcome {
    pub compiler: String,
    /// The id of its device or target.
    pub target: String,
    /// The platform's name, if the compiler is a live driver.
    pub platform: Option<String>,
    /// Whether its device is a CPU and nothing else.
    pub is_cpu: bool,
    pub verdict: Verdict,
    /// Those of its entry, if it has one.
    pub limits: Limits,
}
wire_struct!(CompilerOutcome {
    compiler,
    target,
    platform,
    is_cpu,
    verdict,
    limits
});

#[derive(Clone, Debug)]
pub struct BuildRecord {
    pub name: String,
    pub spec: Spec,
    /// The package's folder, as its build script was given it.
    pub root: PathBuf,
    pub mode: Precompile,
    /// Whether the package is someone else's, whose build no driver may break.
    pub foreign: bool,
    pub requested: RequestedTargets,
    pub analysis: SourceAnalysis,
    /// For each combination of defines, the compilers that were asked.
    pub outcomes: Vec<Vec<CompilerOutcome>>,
    /// The names in `OUT_DIR` of the packs that stand for some of its entries, built or baked.
    pub packs: Vec<String>,
}
wire_struct!(BuildRecord {
    name,
    spec,
    root,
    mode,
    foreign,
    requested,
    analysis,
    outcomes,
    packs
});

impl BuildRecord {
    /// Whether a combination is meant to compile, and no compiler has said whether it does.
    /// One that a target left out counts as judged: it may be that vendor's code, which clang misreads.
    pub fn is_unjudged(&self, combination: usize) -> bool {
        let is_verdict = |outcome: &CompilerOutcome| {
            matches!(
                outcome.verdict,
                Ok(_) | Err(Failure::Rejected(_) | Failure::LeftOut(_) | Failure::Unwanted)
            )
        };
        let siblings = self.spec.siblings(combination);
        let mut outcomes = siblings.iter().flat_map(|sibling| &self.outcomes[*sibling]);
        combination >= self.spec.incomplete
            && !self.analysis.stopped.contains(&combination)
            && self.spec.vendor_indices[combination].is_none()
            && !outcomes.any(is_verdict)
    }

    pub fn unjudged(&self) -> impl Iterator<Item = usize> {
        (0..self.outcomes.len()).filter(|combination| self.is_unjudged(*combination))
    }

    /// The compilers that gave neither an entry nor a verdict, where that gap is not accepted.
    pub fn failures(&self) -> impl Iterator<Item = &CompilerOutcome> {
        self.outcomes.iter().flatten().filter(|outcome| {
            outcome
                .verdict
                .as_ref()
                .is_err_and(Failure::is_the_compilers)
                && !self.requested.accepts_gap(&outcome.target)
        })
    }

    /// The platforms whose driver crashed on any combination.
    pub fn crashed_platforms(&self) -> Vec<&str> {
        let mut platforms = Vec::new();
        for outcome in self.outcomes.iter().flatten() {
            if let (Err(Failure::Crashed(_)), Some(platform)) =
                (&outcome.verdict, &outcome.platform)
            {
                platforms.push(&**platform);
            }
        }
        platforms.sort();
        platforms.dedup();
        platforms
    }
}
