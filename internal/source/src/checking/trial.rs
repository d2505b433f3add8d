//! Settles each kernel that the first compile has not confirmed, by further compiles.

use crate::Judgement;
use crate::checking::claims::{Claims, FailedClaim};
use crate::checking::subject::CheckedKernel;
use crate::signatures::reader::{Reading, by_name};
use crate::{Assumptions, BranchProbe, Spliced};
use clbake_data::{Finding, LocalElement, TypeVerdict};
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

/// Kernels that are still unconfirmed after this many compiles are refused.
const MAX_PROBES: usize = 64;
/// A log may be cut short, so the size that it spells can take more than one try.
const MAX_SIZE_GUESSES: usize = 3;
const MAX_QUOTED_CHARS: usize = 200;

const TYPE_REMEDY: &str =
    "make the signature the same on every device, or choose it with `variants` and `requires`";
const LAYOUT_REMEDY: &str = "state the layout in the source, with padding fields or `__attribute__((aligned(N)))` on the field";

/// What a compiler made of a text whose code nobody needs.
pub enum Probed {
    /// With the names of the kernels, if the compiler tells them.
    Passed(Option<Vec<String>>),
    /// With the log.
    Rejected(String),
    Broken,
}

/// A program, as it was read for the typical device.
pub struct ReadProgram<'p> {
    pub program: &'p Spliced,
    pub assumptions: Assumptions,
    pub typical: Reading,
}

/// `kernels` are those that the compiler found. `first_failures` are from the compile with the
/// typical reading's claims, unless that passed. Gives `None` if the compiler broke down.
pub fn settle_kernels(
    read: &ReadProgram<'_>,
    kernels: &[String],
    first_failures: Option<HashMap<String, Vec<FailedClaim>>>,
    probe: &mut dyn FnMut(&str) -> Probed,
) -> Option<Judgement> {
    let on_device = OnceCell::new();
    let mut trial = Trial {
        read,
        probe,
        on_device: &on_device,
        open: HashMap::new(),
        confirmed: Vec::new(),
        findings: BTreeMap::new(),
        probes: 0,
    };
    trial.open_cases(kernels, first_failures.is_none())?;
    trial.withdraw(first_failures.unwrap_or_default())?;
    trial.settle(kernels)?;
    Some(trial.into_judgement())
}

/// A kernel that is not confirmed yet.
struct Case<'r> {
    subject: CheckedKernel<'r>,
    /// Whether the reading under the device's own branches is still to be tried.
    has_second_reading: bool,
    size_guesses: usize,
}

struct Trial<'r, 'f> {
    read: &'r ReadProgram<'r>,
    probe: &'f mut dyn FnMut(&str) -> Probed,
    /// The reading under the branches that the compiler takes, once it was asked for them.
    on_device: &'r OnceCell<Reading>,
    open: HashMap<String, Case<'r>>,
    confirmed: Vec<CheckedKernel<'r>>,
    findings: BTreeMap<String, Finding>,
    probes: usize,
}

impl<'r> Trial<'r, '_> {
    fn open_cases(&mut self, kernels: &[String], first_passed: bool) -> Option<()> {
        let typical = &self.read.typical;
        let read = by_name(&typical.signatures);
        for name in kernels {
            let subject = read
                .get(&**name)
                .and_then(|kernel| CheckedKernel::new(typical, kernel));
            match subject {
                Some(subject) if first_passed => self.confirmed.push(subject),
                Some(subject) => self.open_case(subject, true),
                None if typical.signatures.depends_on_device => {
                    if let Some(subject) = self.subject_on_device(name)? {
                        self.open_case(subject, false);
                    }
                }
                None => {}
            }
        }
        Some(())
    }

    fn open_case(&mut self, subject: CheckedKernel<'r>, has_second_reading: bool) {
        let name = subject.kernel.name.clone();
        let case = Case {
            subject,
            has_second_reading,
            size_guesses: 0,
        };
        self.open.insert(name, case);
    }

    /// The outer `None` means that the compiler broke down.
    fn subject_on_device(&mut self, name: &str) -> Option<Option<CheckedKernel<'r>>> {
        if self.on_device.get().is_none() {
            let ReadProgram {
                program,
                assumptions,
                ..
            } = self.read;
            let branches = BranchProbe::new(program);
            let taken = match (self.probe)(branches.source()) {
                Probed::Passed(Some(names)) => branches.taken(&names),
                Probed::Passed(None) | Probed::Rejected(_) => None,
                Probed::Broken => return None,
            };
            let reading =
                taken.and_then(|taken| Reading::as_reported(program, assumptions, &taken).ok());
            let _ = self.on_device.set(reading.unwrap_or_default());
        }
        let reading = self.on_device.get()?;
        let kernel = reading
            .signatures
            .kernels
            .iter()
            .find(|kernel| kernel.name == name);
        Some(kernel.and_then(|kernel| CheckedKernel::new(reading, kernel)))
    }

    /// Compiles the claims of these kernels until each is confirmed or refused.
    fn settle(&mut self, names: &[String]) -> Option<()> {
        loop {
            let mut names = names.to_vec();
            names.retain(|name| self.open.contains_key(name));
            if names.is_empty() {
                return Some(());
            }
            if self.probes == MAX_PROBES {
                for name in &names {
                    self.refuse(
                        name,
                        "too many signatures failed for it to be asked about this one",
                        TYPE_REMEDY,
                    );
                }
                return Some(());
            }
            self.probes += 1;
            let subjects: Vec<&CheckedKernel<'_>> =
                names.iter().map(|name| &self.open[name].subject).collect();
            let claims = Claims::new(&subjects, false);
            let log = match (self.probe)(&format!("{}{}", self.read.program.text(), claims.text)) {
                Probed::Passed(_) => {
                    for name in &names {
                        self.confirmed
                            .extend(self.open.remove(name).map(|case| case.subject));
                    }
                    return Some(());
                }
                Probed::Rejected(log) => log,
                Probed::Broken => return None,
            };
            let mut failures = claims.failures(&log);
            if failures.is_empty() && names.len() > 1 {
                let (front, back) = names.split_at(names.len() / 2);
                self.settle(front)?;
                return self.settle(back);
            }
            if failures.is_empty() {
                let quoted: String = log.trim().chars().take(MAX_QUOTED_CHARS).collect();
                let complaint = format!("it rejects the signature's assertions, saying {quoted:?}");
                failures.insert(names[0].clone(), vec![FailedClaim::Type(complaint)]);
            }
            self.withdraw(failures)?;
        }
    }

    /// Moves each blamed kernel on: to the size that the log spells, to its second reading, or to a refusal.
    fn withdraw(&mut self, failures: HashMap<String, Vec<FailedClaim>>) -> Option<()> {
        for (name, failures) in failures {
            let Some(case) = self.open.get_mut(&name) else {
                continue;
            };
            if case.take_sizes_from(&failures) {
                continue;
            }
            let (complaint, remedy) = first_complaint(&failures);
            let mut second = None;
            if case.has_second_reading {
                let first = case.subject.kernel;
                second = self.subject_on_device(&name)?;
                second.take_if(|second| {
                    second.kernel.declaration == first.declaration
                        && second.kernel.args == first.args
                });
            }
            match second {
                Some(second) => {
                    if second.kernel.args != self.open[&name].subject.kernel.args {
                        let changed = self.open[&name].subject.argument_changed_in(&second);
                        self.find(&name, changed.as_deref().unwrap_or(complaint), TYPE_REMEDY);
                    }
                    self.open_case(second, false);
                }
                None => self.refuse(&name, complaint, remedy),
            }
        }
        Some(())
    }

    /// Only a kernel's first complaint is kept: it is about the types that the host has.
    fn find(&mut self, name: &str, complaint: &str, remedy: &str) -> &mut Finding {
        let place = self
            .read
            .program
            .place_of_line(self.open[name].subject.written.line, 0);
        let (file, line, text) = place
            .map(|place| (place.file, place.line, place.text))
            .unwrap_or_default();
        self.findings.entry(name.into()).or_insert_with(|| Finding {
            kernel: name.into(),
            refuses: false,
            message: format!(
                "the compiler disagrees with clbake about `{name}`: {complaint}; {remedy}"
            ),
            file,
            line,
            line_text: text.chars().take(MAX_QUOTED_CHARS).collect(),
        })
    }

    fn refuse(&mut self, name: &str, complaint: &str, remedy: &str) {
        self.find(name, complaint, remedy).refuses = true;
        self.open.remove(name);
    }

    fn into_judgement(self) -> Judgement {
        let mut reading = self.read.typical.clone();
        if let Some(on_device) = self.on_device.get() {
            reading.learn_types_from(on_device);
        }
        let mut signatures = reading.signatures;
        let mut kernels = BTreeMap::new();
        for kernel in signatures.kernels {
            kernels.insert(kernel.name.clone(), kernel);
        }
        let mut local_elements = Vec::new();
        for subject in self.confirmed {
            let name = &subject.kernel.name;
            kernels.insert(name.clone(), subject.kernel.clone());
            for (arg, bytes) in subject.local_elements {
                let kernel = name.clone();
                local_elements.push(LocalElement { kernel, arg, bytes });
            }
        }
        signatures.kernels = kernels.into_values().collect();
        signatures.drop_unused_types();
        let verdict = TypeVerdict {
            findings: self.findings.into_values().collect(),
            local_elements,
        };
        Judgement {
            signatures,
            verdict,
        }
    }
}

impl Case<'_> {
    /// Returns whether the failures spell a size that is worth claiming.
    fn take_sizes_from(&mut self, failures: &[FailedClaim]) -> bool {
        let mut sizes: BTreeMap<usize, usize> = BTreeMap::new();
        for failure in failures {
            if let FailedClaim::SizeBit { arg, bit } = failure {
                *sizes.entry(*arg).or_default() |= 1 << bit;
            }
        }
        let allowed = MAX_SIZE_GUESSES * self.subject.local_elements.len();
        if sizes.is_empty() || self.size_guesses >= allowed {
            return false;
        }
        self.size_guesses += 1;
        self.subject.local_elements.extend(sizes);
        true
    }
}

/// What is wrong, and the remedy.
fn first_complaint(failures: &[FailedClaim]) -> (&str, &'static str) {
    for failure in failures {
        match failure {
            FailedClaim::Type(complaint) => return (complaint, TYPE_REMEDY),
            FailedClaim::Layout(complaint) => return (complaint, LAYOUT_REMEDY),
            FailedClaim::SizeBit { .. } => {}
        }
    }
    (
        "it does not tell the size of a `local` argument's elements",
        TYPE_REMEDY,
    )
}
