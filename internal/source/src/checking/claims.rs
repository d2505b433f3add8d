//! The text that follows a program, and compiles only if the compiler agrees with a reading of it.
//!
//! It holds typedefs and prototypes alone, so it makes no code and no kernel, and it turns warnings
//! off. Each kernel is declared again with the tokens that were read, which fails unless the compiler
//! had the same parameters. A second prototype with those parameters asserts what each of them is, by
//! arrays whose length is negative otherwise. Each struct is asserted once, field by field.
//!
//! Only a compile that passes confirms anything. A log just tells which claims to withdraw: each has
//! a label in its text and as its file name, since drivers show one or the other.

use crate::checking::conditions::{Line, PRELUDE, TypeWalk, described, has_type};
use crate::checking::subject::CheckedKernel;
use crate::preprocessing::branches::NO_WARNINGS;
use crate::signatures::reader::Reading;
use crate::signatures::wording::WrittenArg;
use crate::tokens::lexer::Lexer;
use crate::{Arg, Type};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

const LABEL: &str = "clbake_claim_";
/// No device has room for an element of a larger size in `local` memory.
const SIZE_BITS: usize = 24;

/// What it means that a claim failed.
#[derive(Clone)]
pub enum FailedClaim {
    Type(String),
    Layout(String),
    /// The element of this `local` argument has another size than was claimed, with this bit set.
    SizeBit {
        arg: usize,
        bit: usize,
    },
}

pub struct Claims {
    pub text: String,
    /// By its number: each claim's meaning, and the index of its group.
    claims: Vec<(FailedClaim, usize)>,
    /// The kernels that stand or fall with each group of claims.
    groups: Vec<Vec<String>>,
}

impl Claims {
    /// With `may_be_absent`, a kernel under a device's own `#if` is claimed only if that condition
    /// holds at the end of the program. Otherwise the claim is that there is no such kernel.
    pub fn new(subjects: &[&CheckedKernel<'_>], may_be_absent: bool) -> Self {
        let mut claims = Self {
            text: String::new(),
            claims: Vec::new(),
            groups: Vec::new(),
        };
        if subjects.is_empty() {
            return claims;
        }
        let mut head = format!("\n#line 1 \"{LABEL}\"\n{NO_WARNINGS}");
        let mut markers = Vec::new();
        for (index, subject) in subjects.iter().enumerate() {
            let conditions = &subject.written.conditions;
            if may_be_absent && !conditions.is_empty() {
                let condition = conditions.join(" || ");
                let _ = writeln!(head, "#if {condition}\n#define CLBAKE_HAS_{index}\n#endif");
                markers.push(Some(format!("defined(CLBAKE_HAS_{index})")));
            } else {
                markers.push(None);
            }
        }
        claims.types(subjects, &markers);
        for (subject, marker) in subjects.iter().zip(&markers) {
            claims.kernel(subject, marker.as_deref());
        }
        let body = format!("{PRELUDE}{}", claims.text);
        claims.text = head + &reset(subjects, &body) + &body;
        claims
    }

    pub fn are_mentioned_in(log: &str) -> bool {
        log.contains(LABEL)
    }

    /// For each kernel that `log` blames: the failures, in the order of the claims.
    pub fn failures(&self, log: &str) -> HashMap<String, Vec<FailedClaim>> {
        let mut numbers = BTreeSet::new();
        let mut is_note = false;
        for line in log.lines() {
            // A note points at an earlier claim that is not at fault.
            is_note = line.contains("note:") || is_note && !line.contains("error");
            for after_label in line.split(LABEL).skip(1) {
                let digits = after_label.split('_').next().unwrap_or_default();
                if let Ok(number) = digits.parse::<usize>()
                    && number < self.claims.len()
                    && !is_note
                {
                    numbers.insert(number);
                }
            }
        }
        let mut failures: HashMap<String, Vec<FailedClaim>> = HashMap::new();
        for number in numbers {
            let (failure, group) = &self.claims[number];
            for kernel in &self.groups[*group] {
                failures
                    .entry(kernel.clone())
                    .or_default()
                    .push(failure.clone());
            }
        }
        failures
    }

    fn line(&mut self, text: &str) {
        self.text.push_str(text);
        self.text.push('\n');
    }

    /// Starts a line that belongs to the latest group, and returns its label.
    fn label(&mut self, failure: FailedClaim) -> String {
        let label = format!("{LABEL}{}_", self.claims.len());
        self.claims.push((failure, self.groups.len() - 1));
        self.line(&format!("#line 1 \"{label}\""));
        label
    }

    fn declaration(&mut self, text: &str, failure: FailedClaim) {
        let label = self.label(failure);
        self.line(&format!("/* {label} */ {text}"));
    }

    fn parameter(&mut self, condition: &str, failure: FailedClaim) {
        let label = self.label(failure);
        self.line(&format!(", char {label}[({condition}) ? 1 : -1]"));
    }

    /// The structs and enums behind the arguments, once for each name that arguments know them by.
    fn types(&mut self, subjects: &[&CheckedKernel<'_>], markers: &[Option<String>]) {
        let mut roots: BTreeMap<(String, String), (&Type, BTreeSet<usize>)> = BTreeMap::new();
        for (index, subject) in subjects.iter().enumerate() {
            for (arg, written) in subject.args() {
                let (ty, _) = arg.ty.innermost();
                if let Type::Aggregate(key) | Type::Enumeration(key) = ty {
                    let value = format!(
                        "(*({} *)0){}",
                        written.base,
                        "[0]".repeat(written.base_depth)
                    );
                    let root = roots
                        .entry((value, key.clone()))
                        .or_insert((ty, BTreeSet::new()));
                    root.1.insert(index);
                }
            }
        }
        for ((value, _), (ty, users)) in roots {
            let Some(first) = users.first() else { continue };
            let reading = subjects[*first].reading;
            let mut walk = TypeWalk::new(reading, format!("clbake_type_{}", self.groups.len()));
            walk.enter(&value, ty);
            let names = users.iter().map(|user| subjects[*user].kernel.name.clone());
            self.groups.push(names.collect());
            let conditions: Option<Vec<&str>> =
                users.iter().map(|user| markers[*user].as_deref()).collect();
            let condition = conditions.map_or("1".into(), |conditions| conditions.join(" || "));
            self.line(&format!("#if {condition}"));
            for line in walk.lines {
                match line {
                    Line::Typedef(text) => {
                        let complaint = format!("`{}` is another type", described(reading, ty));
                        self.declaration(&text, FailedClaim::Type(complaint));
                    }
                    Line::Statement(statement) => {
                        let label = self.label(if statement.is_about_layout {
                            FailedClaim::Layout(statement.complaint)
                        } else {
                            FailedClaim::Type(statement.complaint)
                        });
                        self.line(&format!(
                            "typedef char {label}[({}) ? 1 : -1];",
                            statement.condition
                        ));
                    }
                }
            }
            self.line("#endif");
        }
    }

    fn kernel(&mut self, subject: &CheckedKernel<'_>, marker: Option<&str>) {
        let name = &subject.kernel.name;
        self.groups.push(vec![name.clone()]);
        if let Some(marker) = marker {
            self.line(&format!(
                "#if !{marker}\n/* {LABEL} */ typedef int {name};\n#else"
            ));
        }
        let texts: Vec<&str> = subject.args().map(|(_, written)| &*written.text).collect();
        // In C, a struct that a parameter list is the first to name is another one in each list.
        let can_be_declared_again = !subject.args().any(|(_, written)| written.has_own_tag);
        if !texts.is_empty() {
            self.arguments(subject, &texts, can_be_declared_again);
        }
        if can_be_declared_again {
            let complaint = format!("its parameters are not `({})`", texts.join(", "));
            self.declare_again(subject, &texts, complaint);
            self.opaque_typedefs(subject, &texts);
        }
        if marker.is_some() {
            self.line("#endif");
        }
    }

    fn declare_again(
        &mut self,
        subject: &CheckedKernel<'_>,
        parameters: &[&str],
        complaint: String,
    ) {
        let inline = if subject.written.is_inline {
            "inline "
        } else {
            ""
        };
        let list = if parameters.is_empty() {
            "void".into()
        } else {
            parameters.join(", ")
        };
        let text = format!("{inline}__kernel void {}({list});", subject.kernel.name);
        self.declaration(&text, FailedClaim::Type(complaint));
    }

    /// No expression tells images and samplers apart, so the kernel is declared without their typedefs.
    fn opaque_typedefs(&mut self, subject: &CheckedKernel<'_>, texts: &[&str]) {
        let mut parameters = texts.to_vec();
        let mut wishes = Vec::new();
        for (index, (arg, written)) in subject.args().enumerate() {
            if matches!(arg.ty, Type::Image(_) | Type::Sampler)
                && written.base != arg.ty.to_string()
            {
                parameters[index] = &written.built_in;
                wishes.push(format!(
                    "the argument `{}` is not a `{}`",
                    arg.name, written.built_in
                ));
            }
        }
        if !wishes.is_empty() {
            self.declare_again(subject, &parameters, wishes.join(", or "));
        }
    }

    fn arguments(
        &mut self,
        subject: &CheckedKernel<'_>,
        texts: &[&str],
        can_be_declared_again: bool,
    ) {
        let other_parameters =
            FailedClaim::Type(format!("its parameters are not `({})`", texts.join(", ")));
        let start = format!(
            "void clbake_kernel_{}({}",
            self.groups.len(),
            texts.join(", ")
        );
        if !can_be_declared_again {
            self.line("#pragma clang diagnostic error \"-Wincompatible-pointer-types\"");
        }
        self.declaration(&start, other_parameters.clone());
        for (index, (arg, written)) in subject.args().enumerate() {
            let value = match &*arg.name {
                "" => format!(
                    "(*({} *)0){}",
                    written.base,
                    "[0]".repeat(written.base_depth)
                ),
                name => name.into(),
            };
            let (conditions, element) = argument(subject.reading, arg, written, &value);
            if !conditions.is_empty() {
                let ty = described(subject.reading, &arg.ty);
                let complaint = format!("the argument `{}` is not a `{ty}`", arg.name);
                self.parameter(&conditions.join(" && "), FailedClaim::Type(complaint));
            }
            if let Some(bytes) = subject.local_elements.get(&index) {
                self.local_element(index, &format!("sizeof({element})"), *bytes);
            }
        }
        if !can_be_declared_again {
            self.parameter(&format!("sizeof(({}, 0))", call(subject)), other_parameters);
        }
        self.line(");");
    }

    /// If the size is not `bytes`, the claims that fail spell what it is.
    fn local_element(&mut self, arg: usize, size: &str, bytes: usize) {
        for bit in 0..SIZE_BITS {
            let condition = format!("{size} == {bytes} || !({size} >> {bit} & 1)");
            self.parameter(&condition, FailedClaim::SizeBit { arg, bit });
        }
        let complaint = format!(
            "the elements of argument {} have no size that fits `local` memory",
            arg + 1
        );
        self.parameter(&format!("{size} == {bytes}"), FailedClaim::Type(complaint));
    }
}

/// The conditions on one argument, and an expression for what it points to. If it has no name, then
/// `value` is only the type at its core.
fn argument(
    reading: &Reading,
    arg: &Arg,
    written: &WrittenArg,
    value: &str,
) -> (Vec<String>, String) {
    let mut conditions = Vec::new();
    let (value, ty) = match &arg.ty {
        _ if arg.name.is_empty() => (value.into(), arg.ty.innermost().0),
        Type::Pointer(space, element) => {
            conditions.push(format!("sizeof(clbake_in_{}({value}))", space.name()));
            (format!("(*{value})"), &**element)
        }
        ty => (value.into(), ty),
    };
    conditions.extend(has_type(reading, &value, ty, &written.built_in));
    (conditions, value)
}

/// A call of the kernel with its own parameters.
fn call(subject: &CheckedKernel<'_>) -> String {
    let mut values = Vec::new();
    for (arg, written) in subject.args() {
        values.push(if written.has_own_tag { "0" } else { &*arg.name });
    }
    format!("{}({})", subject.kernel.name, values.join(", "))
}

/// Undoes what the program has left behind that would change the meaning of `body`.
fn reset(subjects: &[&CheckedKernel<'_>], body: &str) -> String {
    let mut readings: Vec<&Reading> = Vec::new();
    for subject in subjects {
        if !readings
            .iter()
            .any(|known| std::ptr::eq(*known, subject.reading))
        {
            readings.push(subject.reading);
        }
    }
    let mut lines = BTreeSet::new();
    for Reading { wording, .. } in readings {
        if !wording.macros.is_empty() {
            for token in Lexer::new(body) {
                if wording.macros.contains(&*token.text) {
                    lines.insert(format!("#undef {}\n", token.text));
                }
            }
        }
        if wording.disables_extensions {
            for name in &wording.enabled_extensions {
                lines.insert(format!(
                    "#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif\n"
                ));
            }
        }
    }
    lines.into_iter().collect()
}
