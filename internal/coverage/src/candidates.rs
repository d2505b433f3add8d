//! What is owed of the candidates of `tune`: a target is covered if it has one that it can launch.

use crate::inventory::{Evidence, Holding};
use crate::outcome::{BuildRecord, CompilerOutcome};
use crate::reason::Reason;
use clbake_data::Failure;
use std::collections::BTreeSet;

impl CompilerOutcome {
    fn is_dropout(&self) -> bool {
        matches!(&self.verdict, Err(Failure::Rejected(log)) if log.is_dropout())
    }

    /// Whether it says nothing against a candidate but that the target does without it.
    fn is_excusable(&self) -> bool {
        self.is_dropout() || matches!(self.verdict, Err(Failure::NoCompiler(_)))
    }

    pub fn is_launchable(&self) -> bool {
        self.verdict.is_ok() && self.limits.unlaunchable.is_none()
    }
}

impl BuildRecord {
    /// Whether a rival serves the outcome's target, or else an earlier one tells the same of it.
    pub(crate) fn passes_over(&self, combination: usize, outcome: &CompilerOutcome) -> bool {
        outcome.is_excusable()
            && self.spec.rivals(combination).any(|rival| {
                let mut own = self.outcomes[rival]
                    .iter()
                    .filter(|other| other.target == outcome.target);
                own.any(|other| {
                    other.verdict.is_ok() || rival < combination && other.is_excusable()
                })
            })
    }

    /// Whether a candidate dropped out, and a rival is accepted anywhere or baked.
    pub(crate) fn has_survivor(
        &self,
        combination: usize,
        outcome: &CompilerOutcome,
        is_baked: impl Fn(usize) -> bool,
    ) -> bool {
        let survives = |rival: usize| {
            is_baked(rival)
                || self.outcomes[rival]
                    .iter()
                    .any(|other| other.verdict.is_ok())
        };
        outcome.is_dropout() && self.spec.rivals(combination).any(survives)
    }
}

impl Evidence<'_> {
    pub(crate) fn excuse_if_dropped_out(&self, combination: usize, holding: &mut Holding) {
        let mut rivals = self
            .spec
            .rivals(combination)
            .filter(|rival| *rival != combination);
        let mut covered: BTreeSet<&String> = BTreeSet::new();
        for (id, limits) in rivals.clone().flat_map(|rival| &self.made[rival]) {
            covered.extend(limits.unlaunchable.is_none().then_some(id));
        }
        for outcome in self.outcomes.get(combination).into_iter().flatten() {
            if outcome.verdict.is_err() && !outcome.is_excusable() {
                covered.remove(&outcome.target);
            }
        }
        holding.is_passed_over =
            holding.made.is_empty() && rivals.any(|rival| !self.made[rival].is_empty());
        holding
            .made
            .retain(|(id, limits)| limits.unlaunchable.is_none() || !covered.contains(id));
        covered.retain(|id| holding.made.iter().all(|(made, _)| made != *id));
        if !covered.is_empty() {
            holding.reasons.insert(
                0,
                (Reason::DroppedOut, covered.into_iter().cloned().collect()),
            );
        }
    }
}
