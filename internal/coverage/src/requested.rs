//! The offline targets that a build was asked for, and the gaps that its user accepts.

use crate::names::goes_with;
use crate::oldest_drivers::OldestDrivers;
use clbake_data::wire_struct;

/// Of one program. Every name is a single target's id, except in `accepted`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestedTargets {
    /// All that the list stands for.
    pub listed: Vec<String>,
    /// Those of `listed` that were named one by one.
    pub named: Vec<String>,
    /// Those of `listed` that came with a vendor's name, and that no compiler knew.
    pub unknown: Vec<String>,
    /// The targets and vendors that the program may lack.
    pub accepted: Vec<String>,
    pub oldest_drivers: OldestDrivers,
}
wire_struct!(RequestedTargets {
    listed,
    named,
    unknown,
    accepted,
    oldest_drivers
});

impl RequestedTargets {
    pub fn accepts_gap(&self, id: &str) -> bool {
        self.accepted.iter().any(|name| goes_with(id, name))
    }
}

/// One item of `accepted-gaps`: `TARGET`, or `PROGRAM on TARGET`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AcceptedGap {
    /// The start of a path such as `package::module::variant`. `None` stands for every program.
    pub program: Option<String>,
    pub target: String,
}

impl AcceptedGap {
    /// `None` if it has neither form. Whether there is such a target is not checked.
    pub fn parse(text: &str) -> Option<Self> {
        let (program, target) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [target] => (None, target),
            [program, "on", target] => (Some(program.to_string()), target),
            _ => return None,
        };
        let target = target.to_ascii_lowercase();
        Some(Self { program, target })
    }

    /// The targets that `gaps` accept for the program of this package and name.
    pub fn targets_for(gaps: &[Self], package: &str, name: &str) -> Vec<String> {
        // Rust spells a package's hyphens as underscores.
        let as_path = |text: &str| format!("{text}::").replace('-', "_");
        let path = as_path(&format!("{package}::{name}"));
        let mut targets = Vec::new();
        for Self { program, target } in gaps {
            if program
                .as_ref()
                .is_none_or(|program| path.starts_with(&as_path(program)))
            {
                targets.push(target.clone());
            }
        }
        targets
    }
}

impl std::fmt::Display for AcceptedGap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(program) = &self.program {
            write!(f, "{program} on ")?;
        }
        f.write_str(&self.target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_accepted_for_every_program_a_package_or_a_module() {
        let gaps = [
            "Intel:skl",
            "pix_lib on amd",
            "pix-lib::blur  on nvidia",
            "pix-lib::blu on intel",
            "other on intel",
        ]
        .map(|text| AcceptedGap::parse(text).unwrap());
        assert_eq!(
            AcceptedGap::targets_for(&gaps, "pix-lib", "blur::half"),
            ["intel:skl", "amd", "nvidia"]
        );
        for wrong in ["", "blur amd", "blur on", "blur on amd intel"] {
            assert_eq!(AcceptedGap::parse(wrong), None);
        }
    }
}
