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
    /// Likewise, and its process died.
    Crashed(String),
}
wire_enum!(Verdict { 0 => Accepted(entry), 1 => Rejected(errors), 2 => Failed(cause), 3 => Crashed(cause) });

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilerOutcome {
    pub compiler: String,
    /// The platform's name, if the compiler is a live driver.
    pub platform: Option<String>,
    pub verdict: Verdict,
}
wire_struct!(CompilerOutcome {
    compiler,
    platform,
    verdict
});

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
    /// For each combination of defines, the compilers that were asked.
    pub outcomes: Vec<Vec<CompilerOutcome>>,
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

impl BuildRecord {
    /// Whether a combination is meant to compile, and no compiler has said whether it does.
    pub fn is_unjudged(&self, combination: usize) -> bool {
        let is_verdict = |outcome: &CompilerOutcome| {
            matches!(outcome.verdict, Verdict::Accepted(_) | Verdict::Rejected(_))
        };
        combination >= self.spec.incomplete && !self.outcomes[combination].iter().any(is_verdict)
    }

    pub fn unjudged(&self) -> impl Iterator<Item = usize> {
        (0..self.outcomes.len()).filter(|combination| self.is_unjudged(*combination))
    }

    /// The platforms whose driver crashed on any combination.
    pub fn crashed_platforms(&self) -> Vec<&str> {
        let mut platforms = Vec::new();
        for outcome in self.outcomes.iter().flatten() {
            if let (Verdict::Crashed(_), Some(platform)) = (&outcome.verdict, &outcome.platform) {
                platforms.push(&**platform);
            }
        }
        platforms.sort();
        platforms.dedup();
        platforms
    }
}

/// One error, with all who found it.
struct Rejection<'a> {
    error: &'a str,
    is_fatal: bool,
    /// The first that has it.
    combination: usize,
    compilers: Vec<&'a str>,
}

/// A rejection is an error only if nothing speaks for the source: no compiler, and no baked entry.
pub fn judge(record: &BuildRecord, is_baked: impl Fn(usize) -> bool) -> Judgement {
    let mut judgement = Judgement::default();
    let mut rejections: Vec<Rejection<'_>> = Vec::new();
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let all_reject = outcomes
            .iter()
            .all(|outcome| matches!(outcome.verdict, Verdict::Rejected(_)));
        if all_reject && combination < record.spec.incomplete {
            continue;
        }
        let is_fatal = all_reject && !record.foreign && !is_baked(combination);
        for CompilerOutcome {
            compiler, verdict, ..
        } in outcomes
        {
            match verdict {
                Verdict::Accepted(_) => {}
                Verdict::Failed(cause) | Verdict::Crashed(cause) => {
                    let program = record.spec.describe(&record.name, combination);
                    judgement.warnings.push(format!(
                        "{program} was not precompiled for {compiler}: {cause}"
                    ));
                }
                Verdict::Rejected(errors) => {
                    for error in errors {
                        let compilers = vec![&**compiler];
                        add(
                            &mut rejections,
                            Rejection {
                                error,
                                is_fatal,
                                combination,
                                compilers,
                            },
                        );
                    }
                }
            }
        }
    }
    for Rejection {
        error,
        is_fatal,
        combination,
        compilers,
    } in rejections
    {
        let program = record.spec.describe(&record.name, combination);
        let message = format!(
            "{error}\n  = note: {program} was rejected by {}",
            compilers.join(" and ")
        );
        if is_fatal {
            judgement.errors.push(message);
        } else {
            judgement.warnings.push(message);
        }
    }
    judgement
}

fn add<'a>(rejections: &mut Vec<Rejection<'a>>, new: Rejection<'a>) {
    let is_same =
        |known: &&mut Rejection<'_>| known.error == new.error && known.is_fatal == new.is_fatal;
    match rejections.iter_mut().find(is_same) {
        Some(known) if known.compilers.contains(&new.compilers[0]) => {}
        Some(known) => known.compilers.extend(new.compilers),
        None => rejections.push(new),
    }
}
