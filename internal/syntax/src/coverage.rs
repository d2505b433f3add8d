//! The devices and targets that a folder of baked entries is meant to serve.
//!
//! It outlives the entries, so that one that goes stale or is deleted leaves a gap that shows.

mod record;

use crate::baked::{BakedFile, Folder};
use crate::outcome::{BuildRecord, Verdict};
use crate::spec::Spec;
use clbake_entry::{Entry, Header, Identity, OfflineTarget, Reach, Target};
use clbake_source::{Digest, Hasher};
use std::collections::{BTreeMap, BTreeSet};

/// NVIDIA's PTX is not listed by users: it comes with the oldest cubin, whose number it has.
const PTX: &str = "nvidia:compute_";
const CUBIN: &str = "nvidia:sm_";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// By [`id_of`]. A device has only the parts that name it, and that programs choose by.
    /// A vendor's bare name says that all of its targets were asked for.
    members: BTreeMap<String, Target>,
    /// The devices whose entries are marked as portable.
    portable: BTreeSet<String>,
    /// By the fingerprint of a [`Subject`], then by target.
    omissions: BTreeMap<String, BTreeMap<String, Omission>>,
    /// Whether the folder has a record.
    pub is_recorded: bool,
    /// Where the record has a merge that nobody resolved. Both of its sides were read.
    pub conflict: Option<String>,
}

/// A compiler's word that a target gets no entry of one program, for as long as that stays the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub program: String,
    /// `None` if the target lacks an extension that the program requires.
    pub cause: Option<String>,
}

impl Omission {
    pub fn verdict(&self) -> Verdict {
        match &self.cause {
            Some(cause) => Verdict::LeftOut(cause.clone()),
            None => Verdict::Unwanted,
        }
    }
}

/// One combination of one program.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub spec: &'a Spec,
    pub combination: usize,
    pub digest: Digest,
}

impl<'a> Subject<'a> {
    pub fn of(program: &'a BuildRecord, combination: usize) -> Self {
        Self {
            spec: &program.spec,
            combination,
            digest: program.analysis.digests[combination],
        }
    }

    pub fn fingerprint(&self) -> String {
        Hasher::new("clbake omission")
            .value(&self.digest)
            .value(&self.spec.requires_of(self.combination))
            .finish()
            .short()
    }

    /// Whether it is meant to compile, and its `devices` and `requires` allow this target.
    pub fn is_meant_for(&self, target: &Target) -> bool {
        if self.combination < self.spec.incomplete {
            return false;
        }
        match target {
            Target::Device(device) => self.spec.wants(self.combination, device),
            Target::Offline(target) => self.spec.names_kind_of(&kind_of_device(&target.vendor)),
        }
    }
}

/// What the field `devices` sees of an offline vendor's devices.
pub fn kind_of_device(vendor: &str) -> Identity {
    let (company, platform) = match vendor {
        "nvidia" => ("NVIDIA Corporation", "NVIDIA CUDA"),
        "amd" => (
            "Advanced Micro Devices, Inc.",
            "AMD Accelerated Parallel Processing",
        ),
        "intel" => ("Intel(R) Corporation", "Intel(R) OpenCL"),
        other => (other, other),
    };
    let parts = [("type", "gpu"), ("vendor", company), ("platform", platform)];
    Identity {
        parts: parts
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    }
}

/// How the record and `cargo clbake drop` name it. Frozen: it is in users' records.
pub fn id_of(target: &Target) -> String {
    match target {
        Target::Device(identity) => Hasher::new("clbake device")
            .value(identity)
            .finish()
            .short(),
        Target::Offline(target) => target.to_string(),
    }
}

/// The name in a list of targets that makes `bake` produce this one.
pub fn listed_as(id: &str) -> String {
    id.replace(PTX, CUBIN)
}

/// Whether dropping `name` drops `id`.
pub fn goes_with(id: &str, name: &str) -> bool {
    id == name || listed_as(id) == name || id.split(':').next() == Some(name)
}

/// Older PTX serves every device that newer PTX does.
fn stands_in_for(made: &str, wanted: &str) -> bool {
    let ptx = |id: &str| id.strip_prefix(PTX)?.parse::<u32>().ok();
    match (ptx(made), ptx(wanted)) {
        (Some(made), Some(wanted)) => made <= wanted,
        _ => made == wanted,
    }
}

fn is_bare(target: &Target) -> bool {
    matches!(target, Target::Offline(target) if target.architecture.is_empty())
}

impl Coverage {
    /// What the folder's record says. Entries that are there count too: see [`Self::add_files`].
    pub fn recorded_in(folder: &Folder) -> Result<Self, String> {
        record::read(folder)
    }

    pub fn to_text(&self) -> String {
        record::write(self)
    }

    pub fn add(&mut self, target: &Target) {
        let kept = match target {
            Target::Device(identity) => Target::Device(record::abridge(identity)),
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

    /// Stale or not. A damaged one cannot say what it was for.
    pub fn add_files<'a>(&mut self, files: impl IntoIterator<Item = &'a BakedFile>) {
        for file in files {
            if let Ok(entry) = Entry::open(&file.path) {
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
        omission.cause = omission.cause.as_deref().map(record::first_line);
        let targets = self.omissions.entry(subject.fingerprint()).or_default();
        targets.insert(id.into(), omission);
    }

    /// Forgets those of programs that have changed. One that is switched off cannot be told.
    pub fn forget_old_omissions(&mut self, current: &[Subject<'_>], disabled: &[String]) {
        let current: BTreeSet<String> = current.iter().map(Subject::fingerprint).collect();
        self.omissions.retain(|fingerprint, targets| {
            current.contains(fingerprint)
                || targets
                    .values()
                    .any(|omission| disabled.contains(&omission.program))
        });
    }

    /// The members that `subject` should have an entry for, and that are not among the ids in `made`.
    pub fn gaps(&self, subject: Subject<'_>, made: &BTreeSet<String>) -> Vec<(&String, &Target)> {
        let mut settled: Vec<&String> = made.iter().collect();
        settled.extend(self.omissions_of(subject).map(|(id, _)| id));
        let mut gaps = Vec::new();
        for (id, target) in self.members() {
            let is_settled = settled.iter().any(|made| stands_in_for(made, id));
            if !is_settled && subject.is_meant_for(target) {
                gaps.push((id, target));
            }
        }
        gaps
    }
}

/// The commands that close these gaps in `folder`, a line for each way.
pub fn how_to_close(gaps: &[(&String, &Target)], folder: &Folder) -> String {
    let (mut ids, mut targets) = (BTreeSet::new(), BTreeSet::new());
    let mut has_device = false;
    for &(id, target) in gaps {
        ids.insert(id.as_str());
        if target.identity().is_some() {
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
            "\n  = help: run `CLBAKE_TARGETS={targets} cargo clbake bake {flags}` where a compiler knows them"
        );
    }
    let ids = Vec::from_iter(ids).join(" ");
    help + &format!("\n  = help: to cover less on purpose, run `cargo clbake drop {flags} {ids}`")
}

/// A member as messages name it.
pub fn describe(id: &str, target: &Target) -> String {
    match target {
        Target::Device(device) => format!("{device} [{id}]"),
        Target::Offline(_) => id.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_is_served_by_older_ptx_and_dropped_with_its_cubin() {
        assert!(stands_in_for("nvidia:compute_50", "nvidia:compute_100"));
        assert!(!stands_in_for("nvidia:compute_86", "nvidia:compute_50"));
        assert!(!stands_in_for("nvidia:sm_50", "nvidia:sm_52"));
        assert!(goes_with("nvidia:compute_50", "nvidia:sm_50"));
        assert!(goes_with("nvidia:compute_50", "nvidia"));
        assert!(!goes_with("nvidia", "nvidia:sm_50"));
        assert!(!goes_with("amd:gfx1030", "amd:gfx103"));
    }
}
