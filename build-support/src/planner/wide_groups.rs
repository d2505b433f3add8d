//! Warns of declared local sizes that a target's code does not allow.

use super::{Memory, Question};
use clbake_entry::{Figure, Header};
use clbake_source::Diagnostic;
use clbake_syntax::listed;
use std::collections::BTreeMap;

/// More kernels than this are counted, not named.
const MAX_NAMED: usize = 3;

pub fn largest_groups(header: &Header) -> Vec<(String, u64)> {
    let mut largest = Vec::new();
    for kernel in header
        .kernels
        .iter()
        .filter(|kernel| kernel.work_group.is_none())
    {
        let mut figures = header
            .figures
            .iter()
            .filter(|figures| figures.kernel == kernel.name);
        if let Some(items) = figures.find_map(|figures| figures.get(Figure::LargestGroup)) {
            largest.push((kernel.name.clone(), items));
        }
    }
    largest
}

/// By the program, the size and the limit.
#[derive(Default)]
pub struct WideGroups<'q>(BTreeMap<(usize, [usize; 3], u64), Excess<'q>>);

struct Excess<'q> {
    /// The first that has it.
    question: &'q Question<'q>,
    kernels: Vec<&'q str>,
    targets: Vec<String>,
}

fn items_in(size: &[usize; 3]) -> u64 {
    size.iter().map(|side| *side as u64).product()
}

/// How many sides a grid needs to take it.
fn rank_of(size: &[usize; 3]) -> usize {
    size.iter()
        .rposition(|side| *side > 1)
        .map_or(1, |last| last + 1)
}

impl<'q> WideGroups<'q> {
    /// A size is no fault if a smaller one of its rank is listed after it: launches then take that.
    pub fn add(&mut self, question: &'q Question<'q>, largest_groups: &'q [(String, u64)]) {
        for (kernel, limit) in largest_groups {
            let sizes = question.local_sizes().of(kernel);
            for size in sizes.iter().filter(|size| items_in(size) > *limit) {
                if sizes
                    .iter()
                    .any(|other| rank_of(other) == rank_of(size) && items_in(other) <= *limit)
                {
                    continue;
                }
                let excess = self
                    .0
                    .entry((question.program, *size, *limit))
                    .or_insert(Excess {
                        question,
                        kernels: Vec::new(),
                        targets: Vec::new(),
                    });
                if !excess.kernels.contains(&&**kernel) {
                    excess.kernels.push(kernel);
                }
                if !excess.targets.contains(&question.compiler.name()) {
                    excess.targets.push(question.compiler.name());
                }
            }
        }
    }

    pub fn warnings(&self, memory: &dyn Memory) -> Vec<String> {
        let mut warnings = Vec::new();
        for (
            (_, size, limit),
            Excess {
                question,
                kernels,
                targets,
            },
        ) in &self.0
        {
            let mut names: Vec<String> = kernels
                .iter()
                .take(MAX_NAMED)
                .map(|name| format!("`{name}`"))
                .collect();
            if kernels.len() > MAX_NAMED {
                names.push(format!("{} more", kernels.len() - MAX_NAMED));
            }
            let message = format!(
                "the local size {:?} has {} work-items, and the code of {} for {} allows {limit}",
                &size[..rank_of(size)],
                items_in(size),
                listed(&names),
                listed(targets)
            );
            let defines = &question.record.spec.combinations[question.combination];
            let source = memory
                .tree(question)
                .ok()
                .and_then(|tree| tree.splice(defines).ok());
            let place = source.and_then(|source| source.place_of_name(kernels[0]));
            warnings.push(format!(
                "{}\n  = help: list a smaller size after it, or give that vendor its own in `vendors`. On AMD and \
                NVIDIA, `reqd_work_group_size` raises the limit to 1024",
                Diagnostic::error(message).at(place)
            ));
        }
        warnings
    }
}
