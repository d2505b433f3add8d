//! The work-groups that an offline target's code can be launched with.

use clbake_data::wire_struct;
use clbake_entry::{Figure, Header, Target};
use clbake_syntax::SourceAnalysis;

/// No target's chip runs a larger group.
const MOST_ITEMS: u64 = 1024;
/// Of a group's third side on NVIDIA. Every other side can be as long as the whole group.
const NVIDIAS_DEPTH: u64 = 64;

/// Of one kernel on one target.
#[derive(Clone, Debug)]
pub struct GroupLimit {
    pub kernel: String,
    /// Its `reqd_work_group_size`.
    pub required: Option<[usize; 3]>,
    pub items: u64,
    /// Of the third side.
    pub depth: u64,
}
wire_struct!(GroupLimit {
    kernel,
    required,
    items,
    depth
});

pub fn items_in(size: &[usize; 3]) -> u64 {
    let sides = size.iter().map(|side| *side as u64);
    sides.fold(1, u64::saturating_mul)
}

/// Without the ones at its end.
pub fn sides_of(size: &[usize; 3]) -> &[usize] {
    let last = size.iter().rposition(|side| *side > 1);
    &size[..=last.unwrap_or(0)]
}

impl GroupLimit {
    /// One for each kernel, unless the entry is a device's.
    pub fn all_of(header: &Header) -> Vec<Self> {
        let Target::Offline(target) = &header.target else {
            return Vec::new();
        };
        let mut limits = Vec::new();
        for kernel in &header.kernels {
            let figures = header.figures.iter().find(|one| one.kernel == kernel.name);
            let items = figures.and_then(|figures| figures.get(Figure::LargestGroup));
            limits.push(Self {
                kernel: kernel.name.clone(),
                required: kernel.work_group,
                items: items.unwrap_or(MOST_ITEMS).min(MOST_ITEMS),
                depth: match &*target.vendor {
                    "nvidia" => NVIDIAS_DEPTH,
                    _ => MOST_ITEMS,
                },
            });
        }
        limits
    }

    /// What a size has too much of, and how much of that is allowed.
    pub fn excess(&self, size: &[usize; 3]) -> Option<(String, u64)> {
        if items_in(size) > self.items {
            return Some((format!("{} work-items", items_in(size)), self.items));
        }
        let depth = size[2] as u64;
        (depth > self.depth).then(|| (format!("a third side of {depth}"), self.depth))
    }

    /// If the kernel cannot be launched at the size that it requires: why.
    pub fn obstacle_to_required(&self) -> Option<String> {
        let size = self.required?;
        let (has, allowed) = self.excess(&size)?;
        Some(format!(
            "`{}` requires the work-group {:?}, which has {has} where {allowed} is the limit",
            self.kernel,
            sides_of(&size)
        ))
    }

    /// If the kernel cannot be launched at any size that it is meant for: why.
    pub fn obstacle(&self, analysis: &SourceAnalysis, combination: usize) -> Option<String> {
        if self.required.is_some() {
            return self.obstacle_to_required();
        }
        let sizes = analysis.local_sizes[combination].of(&self.kernel);
        let smallest = sizes.iter().min_by_key(|size| items_in(size))?;
        if sizes.iter().any(|size| self.excess(size).is_none())
            || !analysis.depends_on_group(combination, &self.kernel)
        {
            return None;
        }
        let (has, allowed) = self.excess(smallest)?;
        Some(format!(
            "`{}` depends on its work-group, and its smallest local size, {:?}, has {has} where {allowed} is the limit",
            self.kernel,
            sides_of(smallest)
        ))
    }
}
