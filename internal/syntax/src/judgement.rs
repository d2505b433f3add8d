//! Which outcomes of a build are errors, and which are warnings.

use crate::mode::Precompile;
use crate::outcome::{BuildRecord, CompilerOutcome, Verdict};

/// More compilers than this are counted, not named.
const MAX_NAMED: usize = 3;

#[derive(Default)]
pub struct Judgement {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Complaint<'a> {
    /// An error in the source.
    Rejection(&'a str),
    /// Why there is no binary of this combination.
    NoBinary(usize, &'a str),
    NoCompiler(&'a str),
}

/// One complaint, with all who made it.
struct Finding<'a> {
    complaint: Complaint<'a>,
    is_fatal: bool,
    /// The first that has it.
    combination: usize,
    compilers: Vec<&'a str>,
}

/// A rejection is an error only if nothing speaks for the source: no compiler, and no baked entry.
pub fn judge(record: &BuildRecord, is_baked: impl Fn(usize) -> bool) -> Judgement {
    let mut findings: Vec<Finding<'_>> = Vec::new();
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let all_reject = !outcomes
            .iter()
            .any(|outcome| may_speak_for_source(&outcome.verdict));
        if all_reject && combination < record.spec.incomplete {
            continue;
        }
        let rejection_is_fatal = all_reject && !record.foreign && !is_baked(combination);
        for CompilerOutcome {
            compiler,
            target,
            verdict,
            ..
        } in outcomes
        {
            let mut add = |complaint, is_fatal| {
                let is_same = |known: &&mut Finding<'_>| {
                    known.complaint == complaint && known.is_fatal == is_fatal
                };
                match findings.iter_mut().find(is_same) {
                    Some(known) if known.compilers.contains(&&**compiler) => {}
                    Some(known) => known.compilers.push(compiler),
                    None => findings.push(Finding {
                        complaint,
                        is_fatal,
                        combination,
                        compilers: vec![compiler],
                    }),
                }
            };
            match verdict {
                Verdict::Accepted(_) | Verdict::Unwanted => {}
                Verdict::LeftOut(_) | Verdict::NoCompiler(_)
                    if record.promise.accepts_gap(target) => {}
                Verdict::Failed(cause) | Verdict::Crashed(cause) | Verdict::LeftOut(cause) => {
                    add(Complaint::NoBinary(combination, cause), false)
                }
                Verdict::NoCompiler(help) => add(
                    Complaint::NoCompiler(help),
                    record.mode == Precompile::Require,
                ),
                Verdict::Rejected(errors) => {
                    for error in errors {
                        add(Complaint::Rejection(error), rejection_is_fatal);
                    }
                }
            }
        }
    }
    let mut judgement = Judgement::default();
    for finding in findings {
        let list = if finding.is_fatal {
            &mut judgement.errors
        } else {
            &mut judgement.warnings
        };
        list.push(finding.message(record));
    }
    judgement
}

/// A driver that gave no verdict might have accepted it. A target that was never asked says nothing.
fn may_speak_for_source(verdict: &Verdict) -> bool {
    matches!(
        verdict,
        Verdict::Accepted(_) | Verdict::Failed(_) | Verdict::Crashed(_)
    )
}

impl Finding<'_> {
    fn message(&self, record: &BuildRecord) -> String {
        let program = record.spec.describe(&record.name, self.combination);
        let all = self.compilers.join(" and ");
        let some = match self.compilers.len() {
            ..=MAX_NAMED => all.clone(),
            count => format!(
                "{} and {} more",
                self.compilers[..MAX_NAMED].join(", "),
                count - MAX_NAMED
            ),
        };
        match self.complaint {
            Complaint::Rejection(error) => {
                format!("{error}\n  = note: {program} was rejected by {some}")
            }
            Complaint::NoBinary(_, cause) => {
                format!("{program} was not precompiled for {some}: {cause}")
            }
            Complaint::NoCompiler(help) => format!("there is no compiler for {all}: {help}"),
        }
    }
}
