//! Warns of required and declared work-group sizes that a target's code does not allow.

use super::{CompileJob, Destination};
use clbake_coverage::group_limit::{GroupLimit, sides_of};
use clbake_coverage::id_of;
use clbake_coverage::listed;
use clbake_data::Diagnostic;
use std::collections::BTreeMap;

/// More kernels than this are counted, not named.
const MAX_NAMED: usize = 3;

#[derive(Default)]
pub struct WideGroups<'q>(BTreeMap<Excess, Affected<'q>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Excess {
    program: usize,
    size: [usize; 3],
    is_required: bool,
    /// What the size has too much of.
    has: String,
    allowed: u64,
}

struct Affected<'q> {
    /// The first that has it.
    compile_job: &'q CompileJob<'q>,
    kernels: Vec<&'q str>,
    targets: Vec<String>,
}

impl<'q> WideGroups<'q> {
    /// A size is no fault if another of its rank fits: launches then take that.
    pub fn add(&mut self, compile_job: &'q CompileJob<'q>, limits: &'q [GroupLimit]) {
        let target = compile_job.compiler.target();
        if compile_job.record.requested.accepts_gap(&id_of(target)) {
            return;
        }
        for limit in limits {
            let sizes = match limit.required {
                Some(required) => vec![required],
                None => compile_job.local_sizes().of(&limit.kernel),
            };
            for size in &sizes {
                let serves_instead = |other: &[usize; 3]| {
                    sides_of(other).len() == sides_of(size).len() && limit.excess(other).is_none()
                };
                if let Some((has, allowed)) = limit.excess(size)
                    && !sizes.iter().any(serves_instead)
                {
                    let excess = Excess {
                        program: compile_job.program,
                        size: *size,
                        is_required: limit.required.is_some(),
                        has,
                        allowed,
                    };
                    self.note(excess, compile_job, &limit.kernel);
                }
            }
        }
    }

    fn note(&mut self, excess: Excess, compile_job: &'q CompileJob<'q>, kernel: &'q str) {
        let affected = self.0.entry(excess).or_insert(Affected {
            compile_job,
            kernels: Vec::new(),
            targets: Vec::new(),
        });
        if !affected.kernels.contains(&kernel) {
            affected.kernels.push(kernel);
        }
        if !affected.targets.contains(&compile_job.compiler.name()) {
            affected.targets.push(compile_job.compiler.name());
        }
    }

    pub fn warnings(&self, destination: &dyn Destination) -> Vec<String> {
        let all = self.0.iter();
        all.map(|(excess, affected)| warning(excess, affected, destination))
            .collect()
    }
}

fn warning(excess: &Excess, affected: &Affected<'_>, destination: &dyn Destination) -> String {
    let Affected {
        compile_job,
        kernels,
        targets,
    } = affected;
    let named = kernels.iter().take(MAX_NAMED);
    let mut names: Vec<String> = named.map(|name| format!("`{name}`")).collect();
    if kernels.len() > MAX_NAMED {
        names.push(format!("{} more", kernels.len() - MAX_NAMED));
    }
    let (kind, help) = if excess.is_required {
        (
            "required work-group size",
            "it cannot be launched there. Take the size from a define, and give that vendor its own in `vendors`",
        )
    } else {
        (
            "local size",
            "list a smaller size after it, or give that vendor its own in `vendors`. On AMD and NVIDIA, \
            `reqd_work_group_size` raises the limit to 1024",
        )
    };
    let message = format!(
        "the {kind} {:?} has {}, and the code of {} for {} allows {}",
        sides_of(&excess.size),
        excess.has,
        listed(&names),
        listed(targets),
        excess.allowed
    );
    let defines = &compile_job.record.spec.combinations[compile_job.combination];
    let tree = destination.tree(compile_job).ok();
    let source = tree.and_then(|tree| tree.splice(defines).ok());
    let place = source.and_then(|source| source.place_of_name(kernels[0]));
    format!("{}\n  = help: {help}", Diagnostic::error(message).at(place))
}
