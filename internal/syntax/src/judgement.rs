//! Which outcomes of a build are errors, and which are warnings.

use crate::known_names::UnknownName;
use crate::outcome::{BuildRecord, CompilerOutcome, Verdict};
use clbake_entry::extensions::PREFIXES;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Complaints {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The targets that `requires` excuses, each with whether that leaves the program none at all.
    pub unwanted: Vec<(String, bool)>,
}

#[derive(Clone, Copy)]
enum Complaint<'a> {
    /// An error in the source, and how many more that compiler found, if they are not shown.
    Rejection(&'a str, usize),
    NoBinary(&'a str),
    NoCompiler(&'a str),
    /// The target lacks an extension that it requires; with whether every target does.
    Unwanted(bool),
}

impl Complaint<'_> {
    /// Compilers word one fault in several ways. Where that is only a warning, its line tells it.
    fn has_cause_of(self, other: Self, is_fatal: bool) -> bool {
        match (self, other) {
            (Self::Rejection(own, _), Self::Rejection(other, _)) => {
                own == other
                    || !is_fatal && line_of(own).is_some() && line_of(own) == line_of(other)
            }
            (Self::NoBinary(own), Self::NoBinary(other))
            | (Self::NoCompiler(own), Self::NoCompiler(other)) => own == other,
            (Self::Unwanted(own), Self::Unwanted(other)) => own == other,
            _ => false,
        }
    }
}

/// The line of source that an error quotes, with its number.
fn line_of(error: &str) -> Option<&str> {
    error
        .lines()
        .skip_while(|line| !line.contains("--> "))
        .nth(2)
}

/// One complaint, with all who made it.
struct SharedComplaint<'a> {
    complaint: Complaint<'a>,
    is_fatal: bool,
    combinations: BTreeSet<usize>,
    compilers: Vec<&'a str>,
}

/// With `needs_compilers`, a missing one is an error. `is_baked` tells whether a combination has a
/// baked entry.
pub fn judge(
    record: &BuildRecord,
    needs_compilers: bool,
    is_baked: impl Fn(usize) -> bool,
) -> Complaints {
    let mut findings: Vec<SharedComplaint<'_>> = Vec::new();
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
        let has_no_taker = all_outcomes().all(|outcome| outcome.verdict == Verdict::Unwanted);
        for CompilerOutcome {
            compiler,
            target,
            verdict,
            ..
        } in outcomes
        {
            let mut add = |complaint, is_fatal| {
                let is_same = |known: &SharedComplaint<'_>| {
                    known.is_fatal == is_fatal && known.complaint.has_cause_of(complaint, is_fatal)
                };
                let index = findings.iter().position(is_same).unwrap_or(findings.len());
                if index == findings.len() {
                    findings.push(SharedComplaint {
                        complaint,
                        is_fatal,
                        combinations: BTreeSet::new(),
                        compilers: Vec::new(),
                    });
                }
                let shared = &mut findings[index];
                shared.combinations.insert(combination);
                if !shared.compilers.contains(&&**compiler) {
                    shared.compilers.push(compiler);
                }
            };
            match verdict {
                Verdict::Unwanted => add(Complaint::Unwanted(has_no_taker), false),
                Verdict::Accepted(_) => {}
                Verdict::LeftOut(_) | Verdict::NoCompiler(_)
                    if record.promise.accepts_gap(target) => {}
                Verdict::Failed(cause) | Verdict::Crashed(cause) | Verdict::LeftOut(cause) => {
                    add(Complaint::NoBinary(cause), false)
                }
                Verdict::NoCompiler(help) => add(Complaint::NoCompiler(help), needs_compilers),
                Verdict::Rejected(errors) if rejection_is_fatal => {
                    for error in errors {
                        add(Complaint::Rejection(error, 0), true);
                    }
                }
                Verdict::Rejected(errors) => {
                    if let [first, more @ ..] = &errors[..] {
                        add(Complaint::Rejection(first, more.len()), false);
                    }
                }
            }
        }
    }
    let mut judgement = Complaints::default();
    judgement.warnings.clone_from(&record.analysis.warnings);
    judgement.warnings.extend(likely_typos(record));
    let mut suggests_gpus = is_rejected_only_by_cpus(record);
    for finding in findings {
        let mut message = finding.message(record);
        if matches!(finding.complaint, Complaint::Rejection(..))
            && std::mem::take(&mut suggests_gpus)
        {
            message += "\n  = help: if it is only for GPUs, add `devices: [gpu]`";
        }
        match finding.complaint {
            Complaint::Unwanted(is_total) => judgement.unwanted.push((message, is_total)),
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
    let BuildRecord { spec, promise, .. } = record;
    let is_vouched_for = |index: &usize| {
        let mut outcomes = record.outcomes[*index].iter();
        is_baked(*index) || outcomes.any(|outcome| may_speak_for_source(&outcome.verdict))
    };
    if record.foreign || spec.with_same_text(combination).iter().any(is_vouched_for) {
        return false;
    }
    let is_accepted = record.outcomes[combination].iter().all(|outcome| {
        !matches!(outcome.verdict, Verdict::Rejected(_)) || promise.accepts_gap(&outcome.target)
    });
    match spec.vendor_of(combination) {
        Some(vendor) => !is_accepted && !promise.accepts_gap(&vendor.name),
        None => !is_accepted || !spec.siblings(combination).iter().any(is_vouched_for),
    }
}

/// Of the unknown names that are near a known one. A name that got a device its entry is none.
fn likely_typos(record: &BuildRecord) -> BTreeSet<String> {
    let BuildRecord { spec, promise, .. } = record;
    if !promise.listed.is_empty() && promise.listed.iter().all(|id| promise.accepts_gap(id)) {
        return BTreeSet::new();
    }
    let (mut names, mut seen) = (
        Vec::from_iter(UnknownName::in_devices(spec)),
        BTreeSet::new(),
    );
    for (combination, outcomes) in record.outcomes.iter().enumerate() {
        let is_met = |outcome: &CompilerOutcome| matches!(outcome.verdict, Verdict::Accepted(_));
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
            .all(|outcome| outcome.is_cpu || !matches!(outcome.verdict, Verdict::Rejected(_)))
}

/// A driver that gave no verdict might have accepted it. A target that was never asked says nothing.
fn may_speak_for_source(verdict: &Verdict) -> bool {
    matches!(
        verdict,
        Verdict::Accepted(_) | Verdict::Failed(_) | Verdict::Crashed(_)
    )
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

impl SharedComplaint<'_> {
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
        match self.complaint {
            Complaint::Rejection(error, more) => {
                let mut message = format!("{error}\n  = note: {program} was rejected by {all}");
                if more > 0 {
                    message += &format!("; {more} more errors are not shown");
                }
                if let Some(extension) = missed_extension(error) {
                    message += &format!(
                        "\n  = help: if it is only for devices with that extension, add `requires: [\"{extension}\"]`"
                    );
                }
                message
            }
            Complaint::NoBinary(cause) => {
                format!("{program} was not precompiled for {all}: {cause}")
            }
            Complaint::NoCompiler(help) => format!("there is no compiler for {all}: {help}"),
            Complaint::Unwanted(_) => format!(
                "{program} gets no entry for {all}: it requires {}, and no device there has that",
                listed(&record.spec.requires_of(first))
            ),
        }
    }
}
