//! What the build script found out about a program, and what follows from it.

use crate::{Precompile, SourceAnalysis, Spec};
use clbake_source::{wire_enum, wire_struct};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With the entry's name in `OUT_DIR`, unless it is baked or was not wanted.
    Accepted(Option<String>),
    /// With each error in rustc's style.
    Rejected(Vec<String>),
    /// The driver gave neither a binary nor a verdict on the source.
    Failed(String),
}
wire_enum!(Verdict { 0 => Accepted(entry), 1 => Rejected(errors), 2 => Failed(cause) });

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceOutcome {
    pub device: String,
    pub verdict: Verdict,
}
wire_struct!(DeviceOutcome { device, verdict });

#[derive(Clone, Debug)]
pub struct BuildRecord {
    pub name: String,
    pub spec: Spec,
    /// Tells this package's records from those of one whose variables were merely inherited.
    pub root: PathBuf,
    pub mode: Precompile,
    /// Whether the package is someone else's, whose build no driver may break.
    pub foreign: bool,
    pub analysis: SourceAnalysis,
    /// For each combination of defines, the devices that were asked.
    pub outcomes: Vec<Vec<DeviceOutcome>>,
}
wire_struct!(BuildRecord {
    name,
    spec,
    root,
    mode,
    foreign,
    analysis,
    outcomes
});

#[derive(Default)]
pub struct Judgement {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// A rejection is an error only if nothing speaks for the source: no device, and no baked entry.
pub fn judge(record: &BuildRecord, is_baked: impl Fn(usize) -> bool) -> Judgement {
    let mut judgement = Judgement::default();
    // Each distinct error once, under the first combination that has it: whether it is fatal, and who found it.
    let mut found: Vec<(&str, bool, usize, Vec<&str>)> = Vec::new();
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let all_reject = outcomes
            .iter()
            .all(|outcome| matches!(outcome.verdict, Verdict::Rejected(_)));
        if all_reject && combination < record.spec.incomplete {
            continue;
        }
        let fatal = all_reject && !record.foreign && !is_baked(combination);
        for DeviceOutcome { device, verdict } in outcomes {
            match verdict {
                Verdict::Accepted(_) => {}
                Verdict::Failed(cause) => {
                    let program = record.spec.describe(&record.name, combination);
                    judgement.warnings.push(format!(
                        "{program} was not precompiled for {device}: {cause}"
                    ));
                }
                Verdict::Rejected(errors) => {
                    for error in errors {
                        match found
                            .iter_mut()
                            .find(|known| (known.0, known.1) == (error, fatal))
                        {
                            Some((.., devices)) if devices.contains(&&**device) => {}
                            Some((.., devices)) => devices.push(device),
                            None => found.push((error, fatal, combination, vec![device])),
                        }
                    }
                }
            }
        }
    }
    for (error, fatal, combination, devices) in found {
        let program = record.spec.describe(&record.name, combination);
        let message = format!(
            "{error}\n  = note: {program} was rejected by {}",
            devices.join(" and ")
        );
        if fatal {
            judgement.errors.push(message)
        } else {
            judgement.warnings.push(message)
        }
    }
    judgement
}
