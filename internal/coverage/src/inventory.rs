//! What one program has code for, and why not for the rest. Every declared program embeds its own,
//! so that a built file can be judged with no driver, no compiler and no sources.

use crate::known_names::UnknownName;
use crate::limits::{EntryLimits, Limits};
use crate::names::{VENDOR_NAMES, describe, settles};
use crate::outcome::{BuildRecord, CompilerOutcome};
use crate::reason::{Reason, gist};
use crate::record::Coverage;
use crate::requested::RequestedTargets;
use crate::stale::StaleEntries;
use crate::subject::{Subject, kind_of_device};
use clbake_data::wire::{Wire, put_slice, take_slice};
use clbake_data::{Digest, Failure, wire_struct};
use clbake_syntax::Spec;
use clbake_syntax::out_dir::{encode_with_checksum, strip_checksum};

/// Followed by a length and that many sealed bytes: [`FORMAT`], [`VERSION`], then an [`Inventory`].
pub const INVENTORY_MAGIC: [u8; 8] = *b"\x8aclbake\n";
/// Format 1 is that of clbake 0.1, which did not write its version.
const FORMAT: u32 = 2;
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Empty where only the program's entries are known.
    pub package: String,
    pub name: String,
    pub requested: RequestedTargets,
    /// What records of baked entries hold it to: each id, and its name in messages.
    pub recorded: Vec<(String, String)>,
    /// Why its build asked no compiler at all.
    pub why_not_compiled: Option<String>,
    /// How many `tune` lists.
    pub candidates: usize,
    /// Those that are meant to compile.
    pub combinations: Vec<Holding>,
}
wire_struct!(Inventory {
    package,
    name,
    requested,
    recorded,
    why_not_compiled,
    candidates,
    combinations
});

/// What one combination of defines has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    /// The defines that tell it from the others, as messages show them.
    pub defines: String,
    pub digest: Digest,
    /// Its entries, by the ids of their devices and targets.
    pub made: Vec<(String, Limits)>,
    /// Each with the ids or vendors that it holds for. The first that names a target counts.
    pub reasons: Vec<(Reason, Vec<String>)>,
    /// The excuses that may come of a typo, each with what to say of it.
    pub doubts: Vec<(Reason, String)>,
    /// Whether it is a candidate of `tune` with no entry, and its rivals speak for the program.
    pub is_passed_over: bool,
}
wire_struct!(Holding {
    defines,
    digest,
    made,
    reasons,
    doubts,
    is_passed_over
});

/// All that is known of a program when it is built or baked.
pub struct Evidence<'a> {
    pub package: &'a str,
    pub name: &'a str,
    pub spec: &'a Spec,
    pub requested: &'a RequestedTargets,
    /// This and `made` have an item for each combination, and so has `outcomes` unless it is empty.
    pub digests: &'a [Digest],
    pub made: &'a [EntryLimits],
    pub outcomes: &'a [Vec<CompilerOutcome>],
    /// The candidates of `tune` that reach an `#error` on every device.
    pub stopped: &'a [usize],
    pub records: &'a [Coverage],
    pub why_not_compiled: Option<&'a str>,
}

/// The version of clbake that wrote an inventory. Only that version can read it.
#[derive(Debug, PartialEq, Eq)]
pub struct OtherVersion(pub String);

impl Inventory {
    pub fn take(evidence: &Evidence<'_>) -> Self {
        let mut recorded = Vec::new();
        for (id, target) in evidence.records.iter().flat_map(Coverage::members) {
            recorded.push((id.clone(), describe(id, target)));
        }
        let complete = evidence.spec.incomplete..evidence.digests.len();
        Self {
            package: evidence.package.into(),
            name: evidence.name.into(),
            requested: evidence.requested.clone(),
            recorded,
            why_not_compiled: evidence.why_not_compiled.map(String::from),
            candidates: evidence.spec.candidates.len(),
            combinations: complete.map(|index| evidence.holding(index)).collect(),
        }
    }

    /// Of a program whose compilers were asked. `baked` gives a combination's baked entries.
    pub fn of_record(
        package: &str,
        record: &BuildRecord,
        records: &[Coverage],
        baked: impl Fn(usize) -> EntryLimits,
    ) -> Self {
        let mut made = Vec::new();
        for (combination, outcomes) in record.outcomes.iter().enumerate() {
            let mut entries = baked(combination);
            for outcome in outcomes {
                if outcome.verdict.is_ok() {
                    entries.insert(outcome.target.clone(), outcome.limits.clone());
                }
            }
            made.push(entries);
        }
        Self::take(&Evidence {
            package,
            name: &record.name,
            spec: &record.spec,
            requested: &record.requested,
            digests: &record.analysis.digests,
            made: &made,
            outcomes: &record.outcomes,
            stopped: &record.analysis.stopped,
            records,
            why_not_compiled: None,
        })
    }

    /// Gives the true cause for targets that were baked, and that no compiler has since judged.
    pub fn note_stale(&mut self, stale: &StaleEntries) {
        for holding in &mut self.combinations {
            let mut lost = stale.targets.clone();
            lost.retain(|id| !holding.made.iter().any(|(made, _)| settles(made, id)));
            lost.retain(|id| {
                let stated = holding.stated_reason(id);
                matches!(
                    stated,
                    None | Some(Reason::Compiler(Failure::NoCompiler(_)))
                )
            });
            if !lost.is_empty() {
                holding.reasons.insert(0, (stale.reason(), lost));
            }
        }
    }

    /// For places that only the macro can name.
    pub fn reword_rejections(&mut self, reword: impl Fn(&str) -> String) {
        let reasons = self.combinations.iter_mut();
        for (reason, _) in reasons.flat_map(|holding| &mut holding.reasons) {
            if let Reason::Compiler(Failure::Rejected(log)) = reason {
                log.text = gist(&reword(&log.text));
            }
        }
    }

    /// As an executable holds it.
    pub fn embedded(&self) -> Vec<u8> {
        let mut bytes = INVENTORY_MAGIC.to_vec();
        put_slice(
            &encode_with_checksum(&((FORMAT, VERSION.to_owned()), self.clone())),
            &mut bytes,
        );
        bytes
    }

    /// The one at the start of `bytes`, which may go on after it.
    pub fn at_start_of(bytes: &[u8]) -> Option<Result<Self, OtherVersion>> {
        let mut rest = bytes.strip_prefix(&INVENTORY_MAGIC)?;
        let mut body = strip_checksum(take_slice(&mut rest)?)?;
        let version = match u32::take(&mut body)? {
            FORMAT.. => String::take(&mut body)?,
            _ => "0.1".into(),
        };
        match &*version {
            VERSION => Self::from_bytes(body).map(Ok),
            _ => Some(Err(OtherVersion(version))),
        }
    }

    /// Why `holding` has no entry for this device or target.
    pub(crate) fn reason(&self, holding: &Holding, id: &str) -> Reason {
        let is_in = |ids: &[String]| ids.iter().any(|known| known == id);
        let is_recorded = self.recorded.iter().any(|(known, _)| known == id);
        match (holding.stated_reason(id), &self.why_not_compiled) {
            (Some(reason), _) if reason.is_excuse() || *reason == Reason::Lost => reason.clone(),
            _ if self.requested.accepts_gap(id) => Reason::Accepted,
            (Some(reason), _) => reason.clone(),
            _ if self.package.is_empty() => Reason::NoEntry,
            _ if is_in(&self.requested.unknown) => Reason::Unknown,
            _ if is_recorded => Reason::NotBaked,
            (None, Some(cause)) => Reason::NotCompiled(cause.clone()),
            _ if is_in(&self.requested.listed) => Reason::NotBaked,
            _ => Reason::NotListed,
        }
    }
}

impl Holding {
    fn stated_reason(&self, id: &str) -> Option<&Reason> {
        let names_it = |name: &String| settles(name, id) || id.split(':').next() == Some(name);
        let mut stated = self.reasons.iter();
        let (reason, _) = stated.find(|(_, names)| names.iter().any(names_it))?;
        Some(reason)
    }

    /// Whether it is a candidate of `tune` that some target does without.
    pub fn has_dropped_out(&self) -> bool {
        self.reasons
            .iter()
            .any(|(reason, _)| *reason == Reason::DroppedOut)
    }

    fn add_reason(&mut self, reason: Reason, id: &str) {
        match self.reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, ids)) => ids.push(id.into()),
            None => self.reasons.push((reason, vec![id.into()])),
        }
    }

    /// Keeps only the entries that are really there.
    pub fn keep_entries(&mut self, is_there: impl Fn(&str) -> bool) {
        let lost = self.made.extract_if(.., |(id, _)| !is_there(id));
        let lost = lost.map(|(id, _)| id).collect();
        self.reasons.insert(0, (Reason::Lost, lost));
    }
}

impl Evidence<'_> {
    /// With the excuses before the other reasons.
    fn holding(&self, combination: usize) -> Holding {
        let subject = Subject {
            spec: self.spec,
            combination,
            digest: self.digests[combination],
        };
        let mut holding = Holding {
            defines: self.spec.varying_defines(combination),
            digest: subject.digest,
            made: self.made[combination].clone().into_iter().collect(),
            reasons: Vec::new(),
            doubts: Vec::new(),
            is_passed_over: false,
        };
        for (excuse, name) in [
            (Reason::Devices, UnknownName::in_devices(self.spec)),
            (
                Reason::Requires,
                UnknownName::in_requires(self.spec, combination),
            ),
        ] {
            holding
                .doubts
                .extend(name.map(|name| (excuse, name.to_string())));
        }
        for vendor in VENDOR_NAMES {
            if !self
                .spec
                .is_for_device(combination, &kind_of_device(vendor))
            {
                holding.add_reason(Reason::OtherVendor, vendor);
            } else if !self.spec.names_kind_of(&kind_of_device(vendor)) {
                holding.add_reason(Reason::Devices, vendor);
            }
        }
        for record in self.records {
            for (id, target) in record.members() {
                let Some(device) = target.identity() else {
                    continue;
                };
                if !self.spec.is_for_device(combination, device) {
                    holding.add_reason(Reason::OtherVendor, id);
                } else if !self.spec.names_kind_of(device) {
                    holding.add_reason(Reason::Devices, id);
                } else if !subject.is_meant_for(target) {
                    holding.add_reason(Reason::Requires, id);
                }
            }
            for (id, omission) in record.omissions_of(subject) {
                match &omission.cause {
                    Some(_) if omission.is_dropout() => {}
                    Some(cause) => holding.add_reason(Reason::Recorded(gist(cause)), id),
                    None => holding.add_reason(Reason::Requires, id),
                }
            }
        }
        for outcome in self.outcomes.get(combination).into_iter().flatten() {
            if let Err(failure) = &outcome.verdict {
                holding.add_reason(Reason::of(failure), &outcome.target);
            }
        }
        self.excuse_if_dropped_out(subject, &mut holding);
        self.excuse_if_inherited(combination, &mut holding);
        holding
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_bytes_read_back_and_damaged_ones_are_not_taken() {
        let inventory = Inventory {
            name: "blur".into(),
            ..Inventory::default()
        };
        let bytes = inventory.embedded();
        let followed = [&bytes[..], b"more"].concat();
        assert_eq!(Inventory::at_start_of(&followed), Some(Ok(inventory)));
        for index in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[index] ^= 0x41;
            assert_eq!(Inventory::at_start_of(&damaged), None);
            assert_eq!(Inventory::at_start_of(&bytes[..index]), None);
        }
        let mut other = INVENTORY_MAGIC.to_vec();
        put_slice(
            &encode_with_checksum(&(FORMAT, String::from("9.9.9"))),
            &mut other,
        );
        let version = OtherVersion("9.9.9".into());
        assert_eq!(Inventory::at_start_of(&other), Some(Err(version)));
    }
}
