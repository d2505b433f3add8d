//! Asks a driver which `#if` branches it takes.
//!
//! The probe is the program's directives alone, plus empty kernels whose names spell the answer.
//! Kernel names are the one thing that every driver reports without running anything.

use crate::Spliced;
use crate::includes::outline::Outline;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Branches of a spliced program, each by the offset of its directive.
pub type Branches = BTreeSet<usize>;

/// Keeps the text after it from failing under `-Werror`, and out of the log.
pub const NO_WARNINGS: &str = "#pragma clang diagnostic ignored \"-Weverything\"\n";

const BITS_PER_KERNEL: usize = 48;

pub struct BranchProbe {
    source: String,
    offsets: Vec<usize>,
}

impl BranchProbe {
    pub fn new(program: &Spliced) -> Self {
        let (mut directives, mut offsets) = (String::new(), Vec::new());
        for directive in Outline::of(program.text()).directives {
            let is_branch = directive.opens_group() || directive.continues_group();
            let sets_macros = matches!(
                directive.first_operand(),
                "OPENCL" | "push_macro" | "pop_macro"
            );
            if is_branch || sets_macros || matches!(&*directive.name, "endif" | "define" | "undef")
            {
                directives.push_str(&program.text()[directive.range.clone()]);
            }
            if is_branch {
                let _ = writeln!(
                    directives,
                    "#undef CLBAKE_{0}\n#define CLBAKE_{0} 1",
                    offsets.len()
                );
                offsets.push(directive.range.start);
            }
        }
        let mut source = String::from(NO_WARNINGS);
        for index in 0..offsets.len() {
            let _ = writeln!(source, "#define CLBAKE_{index} 0");
        }
        source.push_str(&directives);
        source.push_str(
            "#define CLBAKE_PASTE(a, b) a##b\n#define CLBAKE_JOIN(a, b) CLBAKE_PASTE(a, b)\n",
        );
        for first in (0..offsets.len().max(1)).step_by(BITS_PER_KERNEL) {
            let mut name = format!("clbake_{first}_");
            for bit in first..offsets.len().min(first + BITS_PER_KERNEL) {
                name = format!("CLBAKE_JOIN({name}, CLBAKE_{bit})");
            }
            let _ = writeln!(
                source,
                "__kernel void {name}(__global int *clbake_unused) {{}}"
            );
        }
        Self { source, offsets }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Reads the answer from the names of the probe's kernels.
    pub fn taken(&self, kernel_names: &[String]) -> Option<Branches> {
        let (mut taken, mut answered) = (Branches::new(), 0);
        for name in kernel_names {
            let (first, bits) = name.strip_prefix("clbake_")?.split_once('_')?;
            let offsets = self.offsets.get(first.parse().ok()?..)?;
            for (bit, offset) in bits.bytes().zip(offsets) {
                if bit == b'1' {
                    taken.insert(*offset);
                }
            }
            answered += bits.len();
        }
        (answered == self.offsets.len()).then_some(taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_counts_only_if_it_covers_every_branch() {
        let probe = BranchProbe {
            source: String::new(),
            offsets: vec![10, 20, 30],
        };
        let taken = |name: &str| probe.taken(&[name.into()]);
        assert_eq!(taken("clbake_0_101"), Some([10, 30].into()));
        assert_eq!(taken("clbake_0_10"), None);
        assert_eq!(taken("other"), None);
    }
}
