//! How devices and targets are named in records and messages, and which stands in for which.

use clbake_entry::Target;

/// Those that have offline targets, in the order of tables.
pub const VENDOR_NAMES: [&str; 3] = ["nvidia", "amd", "intel"];

/// NVIDIA's PTX is not listed by users: it comes with the oldest cubin, whose number it has.
const PTX: &str = "nvidia:compute_";
const CUBIN: &str = "nvidia:sm_";

/// How the record and `cargo clbake drop` name it. Frozen: it is in users' records.
pub fn id_of(target: &Target) -> String {
    match target {
        Target::Device(identity) => identity.id(),
        Target::Offline(target) => target.to_string(),
    }
}

/// A device or target as messages name it.
pub fn describe(id: &str, target: &Target) -> String {
    match target {
        Target::Device(device) => format!("{device} [{id}]"),
        Target::Offline(_) => id.into(),
    }
}

/// `None` for a device.
pub fn vendor_of(id: &str) -> Option<&str> {
    match id.split_once(':') {
        Some((vendor, _)) => Some(vendor),
        None => VENDOR_NAMES.contains(&id).then_some(id),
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

pub fn is_ptx(id: &str) -> bool {
    id.starts_with(PTX)
}

fn number_after(prefix: &str, id: &str) -> Option<u32> {
    id.strip_prefix(prefix)?.parse().ok()
}

/// Whether `made` is all that `wanted` would be: older PTX serves every device that newer PTX does.
pub fn settles(made: &str, wanted: &str) -> bool {
    match (number_after(PTX, made), number_after(PTX, wanted)) {
        (Some(made), Some(wanted)) => made <= wanted,
        _ => made == wanted,
    }
}

/// Whether the cards of the target `wanted` also run `made`: an earlier cubin of their major
/// version, or any earlier PTX.
pub fn stands_in_for(made: &str, wanted: &str) -> bool {
    let Some(card) = number_after(CUBIN, wanted) else {
        return false;
    };
    number_after(PTX, made).is_some_and(|code| code <= card)
        || number_after(CUBIN, made).is_some_and(|code| code <= card && code / 10 == card / 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_is_served_by_older_ptx_and_dropped_with_its_cubin() {
        assert!(settles("nvidia:compute_50", "nvidia:compute_100"));
        assert!(!settles("nvidia:compute_86", "nvidia:compute_50"));
        assert!(!settles("nvidia:sm_50", "nvidia:sm_52"));
        assert!(goes_with("nvidia:compute_50", "nvidia:sm_50"));
        assert!(goes_with("nvidia:compute_50", "nvidia"));
        assert!(!goes_with("nvidia", "nvidia:sm_50"));
        assert!(!goes_with("amd:gfx1030", "amd:gfx103"));
    }

    #[test]
    fn a_card_runs_earlier_ptx_and_earlier_cubins_of_its_major_version() {
        assert!(stands_in_for("nvidia:compute_86", "nvidia:sm_120"));
        assert!(!stands_in_for("nvidia:compute_86", "nvidia:sm_80"));
        assert!(stands_in_for("nvidia:sm_80", "nvidia:sm_89"));
        assert!(!stands_in_for("nvidia:sm_89", "nvidia:sm_86"));
        assert!(!stands_in_for("nvidia:sm_89", "nvidia:sm_90"));
    }
}
