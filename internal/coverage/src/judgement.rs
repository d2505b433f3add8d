//! Which outcomes of a build are errors, and which are warnings.

use crate::known_names::UnknownName;
use crate::outcome::{BuildRecord, CompilerOutcome, Verdict};
use clbake_data::Failure;
use clbake_entry::extensions::PREFIXES;
use std::collections::BTreeSet;
use std::mem::discriminant;

#[derive(Default)]
pub struct Complaints {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The targets that `requires` excuses, each with whether that leaves the program none at all.
    pub unwanted: Vec<(String, bool)>,
}

/// The line of source that an error quotes, with its number.
fn line_of(error: &str) -> Option<&str> {
    error
        .lines()
        .skip_while(|line| !line.contains("--> "))
        .nth(2)
}

/// One cause of failure, with all the compilers and combinations that share it.
struct SharedFailure<'a> {
    failure: &'a Failure,
    /// One error in the source, or the failure's own words.
    cause: String,
    /// How many more errors the compiler found, if they are not shown.
    more: usize,
    /// Whether it is an error. For a target that lacks a required extension: whether every target does.
    is_fatal: bool,
    combinations: BTreeSet<usize>,
    compilers: Vec<&'a str>,
}

impl SharedFailure<'_> {
    fn is_error_in_source(&self) -> bool {
        self.is_fatal && matches!(self.failure, Failure::Rejected(_))
    }

    fn is_only_inherited(&self, record: &BuildRecord) -> bool {
        let mut combinations = self.combinations.iter();
        combinations.all(|combination| record.spec.is_inherited(*combination))
    }

    /// Compilers word one fault in several ways. Where that is only a warning, its line tells it.
    fn has_cause(&self, cause: &str, is_fatal: bool) -> bool {
        let is_same_line = || line_of(cause).is_some() && line_of(cause) == line_of(&self.cause);
        self.is_fatal == is_fatal && (self.cause == cause || !is_fatal && is_same_line())
    }
}

/// With `needs_compilers`, a missing one is an error. `is_baked` tells whether a combination has a
/// baked entry.
pub fn judge(
    record: &BuildRecord,
    needs_compilers: bool,
    is_baked: impl Fn(usize) -> bool,
) -> Complaints {
    let mut findings: Vec<SharedFailure<'_>> = Vec::new();
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let siblings = record.spec.siblings(combination);
        let all_outcomes = || {
            siblings
                .iter()
                .flat_map(|sibling| &record.outcomes[*sibling])
        };
        let all_reject = !outcomes
            .iter()
            .any(|outcome| may_speak_for_source(&outcome.verdict));
        if all_reject && combination < record.spec.incomplete {
            continue;
        }
        let rejection_is_fatal = is_fatal_if_rejected(record, combination, &is_baked);
        let has_no_taker = all_outcomes().all(|outcome| outcome.verdict == Err(Failure::Unwanted));
        for outcome in outcomes {
            let Err(failure) = &outcome.verdict else {
                continue;
            };
            let (mut causes, is_fatal) = match failure {
                Failure::LeftOut(_) | Failure::NoCompiler(_)
                    if record.requested.accepts_gap(&outcome.target) =>
                {
                    continue;
                }
                // The vendor's own combinations tell of it, unless they are baked.
                Failure::NoCompiler(_) if record.spec.is_inherited(combination) => continue,
                _ if record.passes_over(combination, outcome) => continue,
                Failure::Rejected(log) => {
                    let has_survivor = record.has_survivor(combination, outcome, &is_baked);
                    (log.errors(), rejection_is_fatal && !has_survivor)
                }
                Failure::Unwanted => (vec![String::new()], has_no_taker),
                Failure::NoCompiler(help) => (vec![help.clone()], needs_compilers),
                Failure::Declined(cause)
                | Failure::Broke(cause)
                | Failure::Crashed(cause)
                | Failure::LeftOut(cause) => (vec![cause.clone()], false),
            };
            let more = if is_fatal {
                0
            } else {
                causes.drain(1..).count()
            };
            for cause in causes {
                let is_same = |known: &SharedFailure<'_>| {
                    discriminant(known.failure) == discriminant(failure)
                        && known.has_cause(&cause, is_fatal)
                };
                let index = findings.iter().position(is_same).unwrap_or(findings.len());
                if index == findings.len() {
                    findings.push(SharedFailure {
                        failure,
                        cause,
                        more,
                        is_fatal,
                        combinations: BTreeSet::new(),
                        compilers: Vec::new(),
                    });
                }
                let shared = &mut findings[index];
                shared.combinations.insert(combination);
                if !shared.compilers.contains(&&*outcome.compiler) {
                    shared.compilers.push(&outcome.compiler);
                }
            }
        }
    }
    // A mistake in the source is in the inherited combinations too, and is told once.
    if findings.iter().any(SharedFailure::is_error_in_source) {
        findings.retain(|finding| finding.is_fatal || !finding.is_only_inherited(record));
    }
    let mut judgement = Complaints::default();
    judgement.warnings.clone_from(&record.analysis.warnings);
    judgement.warnings.extend(likely_typos(record));
    let mut suggests_gpus = is_rejected_only_by_cpus(record);
    for finding in findings {
        let mut message = finding.message(record);
        if matches!(finding.failure, Failure::Rejected(_)) && std::mem::take(&mut suggests_gpus) {
            message += "\n  = help: if it is only for GPUs, add `devices: [gpu]`";
        }
        match finding.failure {
            Failure::Unwanted => judgement.unwanted.push((message, finding.is_fatal)),
            _ if finding.is_fatal => judgement.errors.push(message),
            _ => judgement.warnings.push(message),
        }
    }
    judgement
}

/// A rejection is an error if nothing speaks for the text that was rejected: no compiler, and no
/// baked entry. A vendor's defines make a text of its own, and the user may accept its loss.
fn is_fatal_if_rejected(
    record: &BuildRecord,
    combination: usize,
    is_baked: impl Fn(usize) -> bool,
) -> bool {
    let BuildRecord {
        spec, requested, ..
    } = record;
    let is_vouched_for = |index: &usize| {
        let mut outcomes = record.outcomes[*index].iter();
        is_baked(*index) || outcomes.any(|outcome| may_speak_for_source(&outcome.verdict))
    };
    if record.foreign
        || spec.is_inherited(combination)
        || spec.with_same_text(combination).iter().any(is_vouched_for)
    {
        return false;
    }
    let is_accepted = record.outcomes[combination].iter().all(|outcome| {
        !matches!(outcome.verdict, Err(Failure::Rejected(_)))
            || requested.accepts_gap(&outcome.target)
    });
    match spec.vendor_of(combination) {
        Some(vendor) => !is_accepted && !requested.accepts_gap(&vendor.name),
        None => !is_accepted || !spec.siblings(combination).iter().any(is_vouched_for),
    }
}

/// Of the unknown names that are near a known one. A name that got a device its entry is none.
fn likely_typos(record: &BuildRecord) -> BTreeSet<String> {
    let BuildRecord {
        spec, requested, ..
    } = record;
    if !requested.listed.is_empty() && requested.listed.iter().all(|id| requested.accepts_gap(id)) {
        return BTreeSet::new();
    }
    let (mut names, mut seen) = (
        Vec::from_iter(UnknownName::in_devices(spec)),
        BTreeSet::new(),
    );
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let is_met = |outcome: &CompilerOutcome| outcome.verdict.is_ok();
        if !outcomes.iter().any(is_met) && seen.insert(spec.requires_of(combination)) {
            names.extend(UnknownName::in_requires(spec, combination));
        }
    }
    names.retain(|name| name.near.is_some());
    let warning = |name| format!("in `{}`, {name}", record.name);
    names.iter().map(warning).collect()
}

/// False for a program whose `devices` asks for CPUs.
fn is_rejected_only_by_cpus(record: &BuildRecord) -> bool {
    let mut outcomes = record.outcomes.iter().flatten();
    !record.spec.devices.iter().any(|name| name == "cpu")
        && outcomes
            .all(|outcome| outcome.is_cpu || !matches!(outcome.verdict, Err(Failure::Rejected(_))))
}

/// A driver that gave no verdict might have accepted it. A target that was never asked says nothing.
fn may_speak_for_source(verdict: &Verdict) -> bool {
    verdict.as_ref().err().is_none_or(Failure::is_the_compilers)
}

/// `a, b and c`.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match &names[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// The extension that a compiler's message misses.
fn missed_extension(error: &str) -> Option<&str> {
    let message = error.lines().next()?;
    if message.contains("__opencl_c_fp64") || message.contains("Double type is not supported") {
        return Some("cl_khr_fp64");
    }
    let mut words = message.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.find(|word| PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}

impl SharedFailure<'_> {
    fn message(&self, record: &BuildRecord) -> String {
        let first = self.combinations.first().copied().unwrap_or_default();
        let mut program = record.spec.describe(&record.name, first);
        if self.combinations.len() > 1 {
            program += &format!(
                ", like {} more of its combinations,",
                self.combinations.len() - 1
            );
        }
        let all = listed(&self.compilers);
        let Self { cause, more, .. } = self;
        match self.failure {
            Failure::Rejected(_) => {
                let mut message = format!("{cause}\n  = note: {program} was rejected by {all}");
                if *more > 0 {
                    message += &format!("; {more} more errors are not shown");
                }
                if self.is_only_inherited(record) {
                    message += "\n  = note: `vendors` replaces that value, so only a `.define` can choose it there";
                } else if let Some(extension) = missed_extension(cause) {
                    message += &format!(
                        "\n  = help: if it is only for devices with that extension, add `requires: [\"{extension}\"]`"
                    );
                }
                message
            }
            Failure::NoCompiler(_) => format!("there is no compiler for {all}: {cause}"),
            Failure::Unwanted => format!(
                "{program} gets no entry for {all}: it requires {}, and no device there has that",
                listed(&record.spec.requires_of(first))
            ),
            _ => format!("{program} was not precompiled for {all}: {cause}"),
        }
    }
}
