//! Makes sure that a loaded program has the signatures that its typed launches were made for, and
//! that its compiler has confirmed them.

use super::{Arguments, Launcher};
use crate::declaration::EmbeddedProgram;
use crate::on_device::OnDevice;
use crate::program_text::ProgramText;
use crate::{Error, ErrorKind, KernelInfo, Program};
use clbake_data::{Args, Finding, KernelSummary};
use clbake_source::Constant;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

#[doc(hidden)]
pub struct Checked<'p> {
    program: &'p Program,
    declaration: &'static EmbeddedProgram,
    constants: Vec<Constant>,
}

#[doc(hidden)]
pub fn check<'p>(
    program: &'p Program,
    declaration: &'static EmbeddedProgram,
) -> Result<Checked<'p>, Error> {
    let mut constants: Vec<Constant> = Vec::new();
    for loaded in program.devices() {
        let misfit = |cause: &dyn Display| {
            let message = format!(
                "the typed launches of `{}` do not fit `{}` on {}: {cause}",
                declaration.name,
                program.name(),
                loaded.request.device
            );
            Error::new(ErrorKind::Signature, message)
        };
        if let Some(difference) = difference(loaded, declaration) {
            return Err(misfit(&difference));
        }
        let request = &loaded.request;
        let program_text = ProgramText {
            request,
            declaration,
        };
        program_text
            .check_exports()
            .map_err(|error| misfit(&error))?;
        let own = program_text.constants().map_err(|error| misfit(&error))?;
        for ((earlier, own), (name, _)) in constants.iter().zip(&own).zip(declaration.constants) {
            if !earlier.is_same_number(*own) {
                return Err(misfit(&format!(
                    "`{name}` is {own} there, and {earlier} on another device; load the program on each with `load_on`"
                )));
            }
        }
        constants = own;
    }
    Ok(Checked {
        program,
        declaration,
        constants,
    })
}

fn difference(loaded: &OnDevice, declaration: &EmbeddedProgram) -> Option<String> {
    let listed: HashSet<&str> = loaded.kernel_names.iter().map(String::as_str).collect();
    let mut present = Vec::new();
    for kernel in declaration.kernels.iter().filter(|kernel| kernel.typed) {
        if listed.contains(kernel.name) || loaded.has_kernel(kernel.name) {
            present.push(kernel);
        } else if !kernel.optional {
            return Some(format!("it has no kernel `{}`", kernel.name));
        }
    }
    if present.is_empty() {
        return None;
    }
    let is_as_declared = !declaration.depends_on_device
        && declaration.digests.get(declaration.typed)
            == Some(&loaded.request.resolved.digest.bytes);
    let (summaries, verdict) = match loaded.confirmed_types() {
        Some((summaries, verdict)) => (summaries, Some(verdict)),
        None if is_as_declared => return None,
        None => (loaded.summaries(), None),
    };
    let summaries: HashMap<&str, &KernelSummary> = summaries
        .iter()
        .map(|summary| (&*summary.name, summary))
        .collect();
    for kernel in present {
        let difference =
            kernel_difference(declaration, kernel, summaries.get(kernel.name).copied());
        let finding = verdict.and_then(|verdict| verdict.finding(kernel.name));
        match (difference, finding) {
            (Some(difference), Some(finding)) => {
                return Some(format!("{difference}\n{}", explain(finding)));
            }
            (Some(difference), None) => return Some(difference),
            (None, Some(finding)) if finding.refuses => return Some(explain(finding)),
            (None, _) => {}
        }
    }
    None
}

fn explain(finding: &Finding) -> String {
    let Finding {
        message,
        file,
        line,
        ..
    } = finding;
    format!("{file}:{line}: {message}. `Program::kernel` still reaches the kernel, untyped")
}

/// `global float*` for `global float4*`.
fn without_width(pointer: &str) -> &str {
    pointer
        .trim_end_matches('*')
        .trim_end_matches(|c: char| c.is_ascii_digit())
}

fn kernel_difference(
    declaration: &EmbeddedProgram,
    expected: &KernelInfo,
    found: Option<&KernelSummary>,
) -> Option<String> {
    let name = expected.name;
    let Some(args) = found.and_then(|found| found.args.as_ref()).map(Args::list) else {
        return Some(format!(
            "the signature of `{name}` cannot be read there; reach it with `Program::kernel`"
        ));
    };
    let help = "for defines that change a signature, declare `variants`";
    for (index, (was, is)) in expected.args.iter().zip(&args).enumerate() {
        let has_its_type = was.resolved_type == is.resolved_type
            || declaration.any_width.contains(&(name, index))
                && without_width(was.resolved_type) == without_width(is.resolved_type);
        if was.name != is.name || !has_its_type {
            return Some(format!(
                "the argument `{}` of `{name}` was `{} {}`, and is now `{} {}`; {help}",
                was.name, was.resolved_type, was.name, is.resolved_type, is.name
            ));
        }
    }
    if let Some(lost) = expected.args.get(args.len()) {
        return Some(format!(
            "`{name}` has lost the argument `{}`; {help}",
            lost.name
        ));
    }
    let gained = args.get(expected.args.len())?;
    Some(format!(
        "`{name}` has gained the argument `{}`; {help}",
        gained.name
    ))
}

impl Checked<'_> {
    pub fn integer(&self, index: usize) -> i128 {
        match self.constants[index] {
            Constant::Integer(_, value) => value,
            Constant::Floating(_, value) => value as i128,
        }
    }

    pub fn floating(&self, index: usize) -> f64 {
        match self.constants[index] {
            Constant::Integer(_, value) => value as f64,
            Constant::Floating(_, value) => value,
        }
    }

    pub fn required<A: Arguments>(&self, index: usize) -> Launcher<A> {
        Launcher::new(self.program, self.declaration, index)
    }

    pub fn optional<A: Arguments>(&self, index: usize) -> Option<Launcher<A>> {
        self.is_anywhere(index).then(|| self.required(index))
    }

    fn is_anywhere(&self, index: usize) -> bool {
        self.program
            .devices()
            .iter()
            .any(|loaded| loaded.has_kernel(self.declaration.kernels[index].name))
    }
}
