//! What is owed of the candidates of `tune`: a target is covered if it has one that it can launch.

use crate::inventory::{Evidence, Holding};
use crate::outcome::{BuildRecord, CompilerOutcome};
use crate::reason::Reason;
use crate::record::Omission;
use crate::subject::Subject;
use clbake_data::Failure;
use std::collections::BTreeSet;

impl CompilerOutcome {
    fn is_dropout(&self) -> bool {
        match &self.verdict {
            Err(Failure::Rejected(log)) => log.is_dropout(),
            Err(Failure::LeftOut(cause)) => cause == Omission::DROPOUT,
            _ => false,
        }
    }

    /// Whether it needs no warning where a rival tells of the target.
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
    /// A candidate that only lacks an entry may be newer than the bake, so it is owed.
    fn is_known_to_drop_out(&self, subject: Subject<'_>, id: &str) -> bool {
        let combination = subject.combination;
        let mut outcomes = self.outcomes.get(combination).into_iter().flatten();
        let mut omissions = self
            .records
            .iter()
            .flat_map(|record| record.omissions_of(subject));
        let entry = self.made[combination].get(id);
        self.stopped.contains(&combination)
            || entry.is_some_and(|limits| limits.unlaunchable.is_some())
            || outcomes.any(|outcome| outcome.target == id && outcome.is_dropout())
            || omissions.any(|(omitted, omission)| omitted == id && omission.is_dropout())
    }

    pub(crate) fn excuse_if_dropped_out(&self, subject: Subject<'_>, holding: &mut Holding) {
        let combination = subject.combination;
        let mut rivals = self
            .spec
            .rivals(combination)
            .filter(|rival| *rival != combination);
        let mut covered: BTreeSet<&String> = BTreeSet::new();
        for (id, limits) in rivals.clone().flat_map(|rival| &self.made[rival]) {
            covered.extend(limits.unlaunchable.is_none().then_some(id));
        }
        let rivals_targets = covered.len();
        covered.retain(|id| self.is_known_to_drop_out(subject, id));
        holding.is_passed_over = holding.made.is_empty()
            && covered.len() == rivals_targets
            && rivals.any(|rival| !self.made[rival].is_empty());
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
