//! Gets a compiler's verdict on a program's signatures: with no compile of its own when all is well.

use crate::checking::claims::{Claims, Failure, Subject};
use crate::checking::verdict::{Finding, LocalElement, Verdict};
use crate::signatures::reader::{Reading, by_name};
use crate::{Assumptions, BranchProbe, Signatures, Spliced};
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// Kernels that are still unconfirmed after this many compiles are refused.
const MAX_PROBES: usize = 64;
/// A log may be cut short, so the size that it spells can take more than one try.
const MAX_SIZE_GUESSES: usize = 3;
const MAX_QUOTED_CHARS: usize = 200;

const TYPE_REMEDY: &str =
    "make the signature the same on every device, or choose it with `variants` and `requires`";
const LAYOUT_REMEDY: &str = "state the layout in the source, with padding fields or `__attribute__((aligned(N)))` on the field";

/// How the compile that made the program went.
#[derive(Clone, Copy)]
pub enum FirstCompile<'l> {
    /// It was of [`TypeCheck::text`].
    Passed,
    /// [`TypeCheck::text`] gave this log, and then the program alone compiled.
    Failed(&'l str),
    /// It was of the program alone.
    Unchecked,
}

/// What a compiler made of a text, given the program's options without `-Werror`.
pub enum Probed {
    /// With the names of the kernels, if the compiler tells them.
    Passed(Option<Vec<String>>),
    /// With the log.
    Rejected(String),
    /// The compiler gave no answer.
    Broken,
}

pub struct Judgement {
    /// Each kernel as the compiler confirmed it, or else as it was read.
    pub signatures: Signatures,
    pub verdict: Verdict,
}

pub struct TypeCheck<'p> {
    program: &'p Spliced,
    assumptions: Assumptions,
    typical: Reading,
    claims: Claims,
}

impl<'p> TypeCheck<'p> {
    pub fn new(program: &'p Spliced, options: &[String], required_extensions: &[String]) -> Self {
        let assumptions = Assumptions::new(options, required_extensions);
        // A program that cannot be read has no typed launch.
        let typical = Reading::typical(program, &assumptions).unwrap_or_default();
        let kernels = typical.signatures.kernels.iter();
        let subjects: Vec<Subject<'_>> = kernels
            .filter_map(|kernel| Subject::new(&typical, kernel))
            .collect();
        let claims = Claims::new(&subjects.iter().collect::<Vec<_>>(), true);
        Self {
            program,
            assumptions,
            typical,
            claims,
        }
    }

    /// The program with its claims: it compiles to the same code, unless the compiler disagrees.
    pub fn text(&self) -> String {
        format!("{}{}", self.program.text(), self.claims.text)
    }

    /// Whether `log`, of a failed compile of [`Self::text`], may be the claims' fault.
    pub fn has_claims(&self) -> bool {
        !self.claims.text.is_empty()
    }

    /// The signatures as they were read, which nothing has confirmed.
    pub fn signatures(&self) -> &Signatures {
        &self.typical.signatures
    }

    /// `kernels` are those that the compiler found. `None` if it broke down.
    pub fn judge(
        &self,
        first: FirstCompile<'_>,
        kernels: &[String],
        probe: &mut dyn FnMut(&str) -> Probed,
    ) -> Option<Judgement> {
        let on_device = OnceCell::new();
        let mut trial = Trial {
            check: self,
            probe,
            on_device: &on_device,
            open: BTreeMap::new(),
            confirmed: Vec::new(),
            findings: BTreeMap::new(),
            probes: 0,
        };
        trial.open_cases(first, kernels)?;
        if let FirstCompile::Failed(log) = first {
            trial.withdraw(self.claims.failures(log))?;
        }
        let names: Vec<String> = trial.open.keys().cloned().collect();
        trial.settle(&names)?;
        Some(trial.into_judgement())
    }
}

/// A kernel that is not confirmed yet.
struct Case<'r> {
    subject: Subject<'r>,
    /// Whether the reading under the device's own branches is still to be tried.
    has_second_reading: bool,
    size_guesses: usize,
}

struct Trial<'r, 'f> {
    check: &'r TypeCheck<'r>,
    probe: &'f mut dyn FnMut(&str) -> Probed,
    /// The reading under the branches that the compiler takes, once it was asked for them.
    on_device: &'r OnceCell<Reading>,
    open: BTreeMap<String, Case<'r>>,
    confirmed: Vec<Subject<'r>>,
    findings: BTreeMap<String, Finding>,
    probes: usize,
}

impl<'r> Trial<'r, '_> {
    fn open_cases(&mut self, first: FirstCompile<'_>, kernels: &[String]) -> Option<()> {
        let typical = &self.check.typical;
        let read = by_name(&typical.signatures);
        for name in kernels {
            let subject = read
                .get(&**name)
                .and_then(|kernel| Subject::new(typical, kernel));
            match subject {
                Some(subject) if matches!(first, FirstCompile::Passed) => {
                    self.confirmed.push(subject)
                }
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

    fn open_case(&mut self, subject: Subject<'r>, has_second_reading: bool) {
        let name = subject.kernel.name.clone();
        let case = Case {
            subject,
            has_second_reading,
            size_guesses: 0,
        };
        self.open.insert(name, case);
    }

    /// The outer `None` means that the compiler broke down.
    fn subject_on_device(&mut self, name: &str) -> Option<Option<Subject<'r>>> {
        if self.on_device.get().is_none() {
            let TypeCheck {
                program,
                assumptions,
                ..
            } = self.check;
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
        Some(kernel.and_then(|kernel| Subject::new(reading, kernel)))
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
            let subjects: Vec<&Subject<'_>> =
                names.iter().map(|name| &self.open[name].subject).collect();
            let claims = Claims::new(&subjects, false);
            let log = match (self.probe)(&format!("{}{}", self.check.program.text(), claims.text)) {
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
                failures.insert(names[0].clone(), vec![Failure::Type(complaint)]);
            }
            self.withdraw(failures)?;
        }
    }

    /// Moves each blamed kernel on: to the size that the log spells, to its second reading, or to a refusal.
    fn withdraw(&mut self, failures: BTreeMap<String, Vec<Failure>>) -> Option<()> {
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
                    self.find(&name, complaint, TYPE_REMEDY);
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
            .check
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
        let mut reading = self.check.typical.clone();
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
        let verdict = Verdict {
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
    fn take_sizes_from(&mut self, failures: &[Failure]) -> bool {
        let mut sizes: BTreeMap<usize, usize> = BTreeMap::new();
        for failure in failures {
            if let Failure::SizeBit { arg, bit } = failure {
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
fn first_complaint(failures: &[Failure]) -> (&str, &'static str) {
    for failure in failures {
        match failure {
            Failure::Type(complaint) => return (complaint, TYPE_REMEDY),
            Failure::Layout(complaint) => return (complaint, LAYOUT_REMEDY),
            Failure::SizeBit { .. } => {}
        }
    }
    (
        "it does not tell the size of a `local` argument's elements",
        TYPE_REMEDY,
    )
}
