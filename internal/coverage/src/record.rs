//! The devices and targets that a folder of baked entries is meant to serve.
//!
//! It outlives the entries, so that one that goes stale or is deleted leaves a gap that shows.

use crate::baked::{BakedFile, Folder};
use crate::names::{goes_with, id_of, listed_as, vendor_of};
use crate::outcome::Verdict;
use crate::subject::Subject;
use crate::words;
use clbake_data::Failure;
use clbake_entry::{Header, OfflineTarget, Reach, Target};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// By [`id_of`]. A device has only the parts that name it, and that programs choose by.
    /// A vendor's bare name says that all of its targets were asked for.
    pub(crate) members: BTreeMap<String, Target>,
    /// The devices whose entries are marked as portable.
    pub(crate) portable: BTreeSet<String>,
    /// By the fingerprint of a [`Subject`], then by target.
    pub(crate) omissions: BTreeMap<String, BTreeMap<String, Omission>>,
    /// Whether the folder has a record.
    pub is_recorded: bool,
    /// Where the record has a merge that nobody resolved. Both of its sides were read.
    pub conflict: Option<String>,
    /// A warning of the lines in which an earlier version recorded a transient failure. They count for
    /// nothing, and are not written again.
    pub transient_failures: Option<String>,
}

/// A compiler's word that a target gets no entry of one program, for as long as that stays the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub program: String,
    /// `None` if the target lacks an extension that the program requires.
    pub cause: Option<String>,
}

impl Omission {
    /// The cause for a candidate of `tune`. Frozen: users' records hold it.
    pub const DROPOUT: &str = "it is a candidate that drops out";

    /// It excuses a target only if that has another candidate.
    pub fn is_dropout(&self) -> bool {
        self.cause.as_deref() == Some(Self::DROPOUT)
    }

    pub fn verdict(&self) -> Verdict {
        match &self.cause {
            Some(cause) => Err(Failure::LeftOut(cause.clone())),
            None => Err(Failure::Unwanted),
        }
    }
}

fn is_bare(target: &Target) -> bool {
    matches!(target, Target::Offline(target) if target.architecture.is_empty())
}

impl Coverage {
    pub fn add(&mut self, target: &Target) {
        let kept = match target {
            Target::Device(identity) => Target::Device(words::abridge(identity)),
            Target::Offline(_) => target.clone(),
        };
        self.members.insert(id_of(target), kept);
    }

    pub fn add_entry(&mut self, header: &Header) {
        self.add(&header.target);
        if matches!(header.reach, Reach::Portable(_)) {
            self.portable.insert(id_of(&header.target));
        }
    }

    /// Stale or not. A damaged one cannot say what it was for, and a user's own does not count.
    pub fn add_files<'a>(&mut self, files: impl IntoIterator<Item = &'a BakedFile>) {
        for file in files {
            if let Some(entry) = file.own_entry() {
                self.add_entry(&entry.header);
            }
        }
    }

    /// Forgets all that [`goes_with`] the name.
    pub fn remove(&mut self, name: &str) {
        self.members.retain(|id, _| !goes_with(id, name));
        self.portable.remove(name);
        for targets in self.omissions.values_mut() {
            targets.retain(|id, _| !goes_with(id, name));
        }
        self.omissions.retain(|_, targets| !targets.is_empty());
    }

    /// For a record that excuses as it says, and holds nobody to anything.
    pub fn forget_members(&mut self) {
        self.members.clear();
    }

    /// Each device and single target, with its id.
    pub fn members(&self) -> impl Iterator<Item = (&String, &Target)> {
        self.members.iter().filter(|(_, target)| !is_bare(target))
    }

    pub fn has(&self, target: &Target) -> bool {
        self.members.contains_key(&id_of(target))
    }

    /// Whether a vendor's bare name was baked. With no record, any entry of that vendor says so.
    pub fn has_whole_vendor(&self, vendor: &OfflineTarget) -> bool {
        let vendor = Target::Offline(vendor.clone());
        if self.is_recorded {
            return self.has(&vendor);
        }
        self.members().any(|(_, member)| vendor.includes(member))
    }

    pub fn is_portable(&self, target: &Target) -> bool {
        self.portable.contains(&id_of(target))
    }

    /// With each target's id.
    pub fn omissions_of(&self, subject: Subject<'_>) -> impl Iterator<Item = (&String, &Omission)> {
        self.omissions
            .get(&subject.fingerprint())
            .into_iter()
            .flatten()
    }

    pub fn omit(&mut self, subject: Subject<'_>, id: &str, mut omission: Omission) {
        omission.cause = omission.cause.as_deref().map(words::first_line);
        omission.program = words::one_word(&omission.program);
        let targets = self.omissions.entry(subject.fingerprint()).or_default();
        targets.insert(id.into(), omission);
    }

    /// For when the target's compiler has since said otherwise.
    pub fn forget_omission(&mut self, subject: Subject<'_>, id: &str) {
        if let Some(targets) = self.omissions.get_mut(&subject.fingerprint()) {
            targets.remove(id);
        }
        self.omissions.retain(|_, targets| !targets.is_empty());
    }

    /// Forgets those of programs that have changed. One that is switched off cannot be told.
    pub fn forget_old_omissions(&mut self, current: &[Subject<'_>], disabled: &[String]) {
        let current: BTreeSet<String> = current.iter().map(Subject::fingerprint).collect();
        self.omissions.retain(|fingerprint, targets| {
            current.contains(fingerprint)
                || targets.values().any(|omission| {
                    disabled
                        .iter()
                        .any(|name| words::one_word(name) == omission.program)
                })
        });
    }
}

/// The commands that close the gaps with these ids in `folder`, a line for each way.
pub fn how_to_close(gaps: &BTreeSet<String>, folder: &Folder) -> String {
    let mut targets = BTreeSet::new();
    let mut has_device = false;
    for id in gaps {
        if vendor_of(id).is_none() {
            has_device = true;
        } else {
            targets.insert(listed_as(id));
        }
    }
    let flags = &folder.flags;
    let mut help = String::new();
    if has_device {
        help += &format!(
            "\n  = help: run `cargo clbake bake {flags}` on each device's machine, or import from there"
        );
    }
    if !targets.is_empty() {
        let targets = Vec::from_iter(targets).join(",");
        help += &format!(
            "\n  = help: run `CLBAKE_TARGETS={targets} cargo clbake bake {flags} --no-devices` where a compiler knows them"
        );
    }
    let ids = Vec::from_iter(gaps.iter().cloned()).join(" ");
    help + &format!("\n  = help: to cover less on purpose, run `cargo clbake drop {flags} {ids}`")
}
