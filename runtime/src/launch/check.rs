//! Makes sure that a loaded program has the signatures that its typed launches were made for.

use super::{Arguments, Launcher};
use crate::on_device::OnDevice;
use crate::recipe::EmbeddedProgram;
use crate::{Error, ErrorKind, KernelInfo, Program};
use clbake_entry::{Args, KernelSummary};
use std::collections::{BTreeMap, BTreeSet};

#[doc(hidden)]
pub struct Checked<'p> {
    program: &'p Program,
    declaration: &'static EmbeddedProgram,
}

#[doc(hidden)]
pub fn check<'p>(
    program: &'p Program,
    declaration: &'static EmbeddedProgram,
) -> Result<Checked<'p>, Error> {
    for loaded in program.devices() {
        if let Some(difference) = difference(loaded, declaration) {
            let message = format!(
                "the typed launches of `{}` do not fit `{}` on {}: {difference}",
                declaration.name,
                program.name(),
                loaded.request.device
            );
            return Err(Error::new(ErrorKind::Signature, message));
        }
    }
    Ok(Checked {
        program,
        declaration,
    })
}

fn difference(loaded: &OnDevice, declaration: &EmbeddedProgram) -> Option<String> {
    let typed = || declaration.kernels.iter().filter(|kernel| kernel.typed);
    let present: BTreeSet<&str> = loaded.kernel_names.iter().map(String::as_str).collect();
    if let Some(missing) = typed().find(|kernel| !kernel.optional && !present.contains(kernel.name))
    {
        return Some(format!("it has no kernel `{}`", missing.name));
    }
    if !declaration.depends_on_device
        && declaration.digests.get(declaration.typed) == Some(&loaded.request.resolved.digest.bytes)
    {
        return None;
    }
    let summaries: BTreeMap<&str, &KernelSummary> = loaded
        .summaries()
        .iter()
        .map(|summary| (&*summary.name, summary))
        .collect();
    typed()
        .filter(|kernel| present.contains(kernel.name))
        .find_map(|kernel| kernel_difference(kernel, summaries.get(kernel.name).copied()))
}

fn kernel_difference(expected: &KernelInfo, found: Option<&KernelSummary>) -> Option<String> {
    let name = expected.name;
    let Some(args) = found.and_then(|found| found.args.as_ref()).map(Args::list) else {
        return Some(format!(
            "the signature of `{name}` cannot be read there; reach it with `Program::kernel`"
        ));
    };
    let help = "for defines that change a signature, declare `variants`";
    if let Some((was, is)) = expected
        .args
        .iter()
        .zip(&args)
        .find(|(was, is)| (was.name, was.resolved_type) != (is.name, is.resolved_type))
    {
        return Some(format!(
            "the argument `{}` of `{name}` was `{} {}`, and is now `{} {}`; {help}",
            was.name, was.resolved_type, was.name, is.resolved_type, is.name
        ));
    }
    let lost = expected
        .args
        .get(args.len())
        .map(|arg| format!("`{name}` has lost the argument `{}`; {help}", arg.name));
    lost.or_else(|| {
        args.get(expected.args.len())
            .map(|arg| format!("`{name}` has gained the argument `{}`; {help}", arg.name))
    })
}

impl Checked<'_> {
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
