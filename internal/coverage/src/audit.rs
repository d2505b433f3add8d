//! The one answer to "what does this build cover, and why not?". A build under `require`,
//! `bake --check`, `verify` and `inspect` all print it. [`Gap::is_failure`] decides for all of them.

use crate::inventory::{Holding, Inventory};
use crate::limits::Limits;
use crate::names::{is_ptx, settles, stands_in_for};
use crate::reason::Reason;
use crate::requested::RequestedTargets;
use std::collections::BTreeSet;

/// More programs than this are counted, not named.
const MAX_NAMED: usize = 5;

#[derive(Default)]
pub struct Audit {
    pub rows: Vec<Row>,
}

/// One combination of one program.
pub struct Row {
    pub package: String,
    pub name: String,
    /// Empty if the program has no other combination.
    pub defines: String,
    /// The ids that it has entries for, expected or not.
    pub made: Vec<String>,
    pub expected: Vec<String>,
    /// Those of `expected` that have no entry or one that falls short, excused or not.
    pub gaps: Vec<Gap>,
}

pub struct Gap {
    pub id: String,
    /// As messages name it.
    pub target: String,
    pub reason: Reason,
    /// The id of other code that serves the target's devices.
    pub stand_in: Option<String>,
}

impl Gap {
    /// Whether it has no entry at all, and no excuse.
    pub fn lacks_code(&self) -> bool {
        !self.reason.is_excuse() && !self.reason.has_entry()
    }

    /// Whether its devices would compile the source, and nobody has said that they may.
    pub fn is_failure(&self) -> bool {
        // A program trusts what it embeds, so nothing makes up for a damaged entry.
        self.reason == Reason::Lost || !self.reason.is_excuse() && self.stand_in.is_none()
    }
}

impl Row {
    /// With its package's name, where that is known.
    pub fn program(&self) -> String {
        match &*self.package {
            "" => self.name.clone(),
            package => format!("{package}::{}", self.name),
        }
    }

    /// `name`, and the defines that tell this combination from the others.
    pub fn describe(&self, name: &str) -> String {
        match &*self.defines {
            "" => format!("`{name}`"),
            defines => format!("`{name}` with {defines}"),
        }
    }

    /// The targets of the chosen gaps, for each reason.
    pub fn causes(&self, is_chosen: impl Fn(&Gap) -> bool) -> Vec<(&Reason, Vec<&str>)> {
        let mut causes: Vec<(&Reason, Vec<&str>)> = Vec::new();
        for gap in self.gaps.iter().filter(|gap| is_chosen(gap)) {
            match causes.iter_mut().find(|(known, _)| **known == gap.reason) {
                Some((_, targets)) => targets.push(&gap.target),
                None => causes.push((&gap.reason, vec![&gap.target])),
            }
        }
        causes
    }
}

impl Audit {
    /// Holds a program to the single targets in `expected`, and to all that is recorded for it.
    pub fn add(&mut self, inventory: &Inventory, expected: &[String]) {
        let mut seen = BTreeSet::new();
        let mut all: Vec<(&String, &String)> = expected.iter().map(|id| (id, id)).collect();
        all.extend(inventory.recorded.iter().map(|(id, shown)| (id, shown)));
        all.retain(|(id, _)| seen.insert(*id));
        let is_bare = all.is_empty()
            && inventory
                .combinations
                .iter()
                .all(|holding| holding.made.is_empty());
        for holding in inventory
            .combinations
            .iter()
            .filter(|one| !one.is_passed_over)
        {
            let mut all = all.clone();
            all.retain(|(id, _)| inventory.reason(holding, id) != Reason::OtherVendor);
            let has_siblings = holding
                .reasons
                .iter()
                .any(|(reason, _)| *reason == Reason::OtherVendor);
            // Nothing is asked of it, and other combinations speak for the program.
            if has_siblings && all.is_empty() && holding.made.is_empty() && !is_bare {
                continue;
            }
            let mut gaps = Vec::new();
            for &(id, shown) in &all {
                let reason = match holding.made.iter().find(|(made, _)| settles(made, id)) {
                    Some((_, limits)) => match shortcoming(limits, &inventory.requested, id) {
                        Some(_) if inventory.requested.accepts_gap(id) => Reason::Accepted,
                        Some(reason) => reason,
                        None => continue,
                    },
                    None => {
                        let reason = inventory.reason(holding, id);
                        unless_mistyped(reason, inventory, holding, id, expected)
                    }
                };
                gaps.push(Gap {
                    id: id.clone(),
                    target: shown.clone(),
                    reason,
                    stand_in: stand_in(holding, &inventory.requested, id),
                });
            }
            self.rows.push(Row {
                package: inventory.package.clone(),
                name: inventory.name.clone(),
                defines: holding.defines.clone(),
                made: holding.made.iter().map(|(id, _)| id.clone()).collect(),
                expected: all.iter().map(|(id, _)| id.to_string()).collect(),
                gaps,
            });
        }
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.rows.iter().flat_map(|row| &row.gaps)
    }

    /// A line for each cause of the chosen gaps, with all the programs that share it.
    pub fn explain(&self, is_chosen: impl Fn(&Gap) -> bool) -> Vec<String> {
        let mut shared: Vec<(String, Vec<String>)> = Vec::new();
        for row in &self.rows {
            for (reason, targets) in row.causes(&is_chosen) {
                let code = if reason.has_entry() {
                    "unfit code"
                } else {
                    "no code"
                };
                let cause = format!("{code} for {}: {reason}", targets.join(", "));
                let program = row.describe(&row.program());
                match shared.iter_mut().find(|(known, _)| *known == cause) {
                    Some((_, programs)) => programs.push(program),
                    None => shared.push((cause, vec![program])),
                }
            }
        }
        let mut lines = Vec::new();
        for (cause, programs) in shared {
            lines.push(match programs.len() {
                1 => format!("{} has {cause}", programs[0]),
                ..=MAX_NAMED => format!("{} have {cause}", programs.join(" and ")),
                count => format!(
                    "{} and {} more have {cause}",
                    programs[..MAX_NAMED].join(", "),
                    count - MAX_NAMED
                ),
            });
        }
        lines
    }

    /// One for all programs and vendors, if a vendor's name gave less than its usual targets.
    pub fn warning_of_unknown_targets(&self) -> Option<String> {
        let (mut by_source, mut by_ptx) = (Vec::new(), Vec::new());
        for gap in self.gaps().filter(|gap| gap.reason == Reason::Unknown) {
            let list = match gap.stand_in {
                Some(_) => &mut by_ptx,
                None => &mut by_source,
            };
            if !list.contains(&&*gap.id) {
                list.push(&*gap.id);
            }
        }
        let mut parts = Vec::new();
        for (ids, fate) in [
            (by_source, "will compile the source"),
            (by_ptx, "will start from PTX"),
        ] {
            if !ids.is_empty() {
                parts.push(format!("{}, whose devices {fate}", ids.join(", ")));
            }
        }
        if parts.is_empty() {
            return None;
        }
        Some(format!(
            "no compiler here knows {}. `cargo clbake targets` shows the compilers; to do without a target, \
            name it in `accepted-gaps`",
            parts.join("; nor ")
        ))
    }
}

/// An excuse does not count if a name that may be a typo leaves the program no expected target.
fn unless_mistyped(
    excuse: Reason,
    inventory: &Inventory,
    holding: &Holding,
    id: &str,
    expected: &[String],
) -> Reason {
    let Some(doubt) = holding.doubts.iter().find(|(reason, _)| *reason == excuse) else {
        return excuse;
    };
    let has_a_target = inventory.combinations.iter().any(|other| {
        other.doubts.contains(doubt) && other.made.iter().any(|(made, _)| expected.contains(made))
    });
    if has_a_target || !expected.iter().any(|listed| listed == id) {
        excuse
    } else if inventory.requested.accepts_gap(id) {
        Reason::Accepted
    } else {
        Reason::UnknownName(doubt.1.clone())
    }
}

fn shortcoming(limits: &Limits, requested: &RequestedTargets, id: &str) -> Option<Reason> {
    if let Some(cause) = &limits.unlaunchable {
        return Some(Reason::Unlaunchable(cause.clone()));
    }
    let complaint = requested.oldest_drivers.complaint(id, &limits.least_driver);
    complaint.map(Reason::NewerDriver)
}

/// The code that the target's cards take, if it serves them: the nearest cubin, or else PTX.
fn stand_in(holding: &Holding, requested: &RequestedTargets, id: &str) -> Option<String> {
    let fitting = holding.made.iter().filter(|(made, limits)| {
        let too_old = requested.oldest_drivers.unmet_by(id, &limits.least_driver);
        stands_in_for(made, id) && too_old.is_none()
    });
    let (made, limits) = fitting.max_by_key(|(made, _)| (!is_ptx(made), made))?;
    limits.unlaunchable.is_none().then(|| made.clone())
}
