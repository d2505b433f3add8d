//! What the planner needs of a compiler.

use crate::worker::{Pool, Task};
use clbake_data::{Digest, Hasher, LocalSizes};
use clbake_driver::finishing::{Failure, Output};
use clbake_entry::{Header, Target};
use clbake_syntax::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Only whether the source compiles.
    Verdict,
    Entry,
}

pub trait Compiler: Sync {
    /// What it makes code for. Its name in messages too.
    fn target(&self) -> &Target;

    fn name(&self) -> String {
        self.target().to_string()
    }

    /// Tells, in a file's name, its answers from those that another installation, other sizes or
    /// other required extensions would give under the same key.
    fn tag(&self, sizes: &LocalSizes, requires: &[String]) -> String;

    /// Whether this combination is to be compiled by it, and judged by it.
    fn wants(&self, spec: &Spec, combination: usize) -> bool;

    /// Whether an entry that was baked for its target would not serve it all the same.
    fn disowns(&self, _header: &Header) -> bool {
        false
    }

    /// For an offline one: the oldest driver that takes its code.
    fn least_driver(&self) -> Option<&str> {
        None
    }

    /// If it rejects a program, the first of these is asked whose partner accepts that.
    fn stand_ins(&self) -> Vec<(&Target, &dyn Compiler)> {
        Vec::new()
    }

    /// For one that is not installed: that, and how to get it.
    fn why_missing(&self) -> Option<&str> {
        None
    }

    /// Runs no compiler in this process. The output holds an entry if that is the goal, and may otherwise.
    fn compile(&self, pool: &Pool, task: &Task, goal: Goal) -> Result<Output, Failure>;
}

/// For a compiler whose code is the same at any local size.
pub fn tag_of(installation: Digest, requires: &[String]) -> String {
    let hasher = Hasher::new("clbake tag").value(&installation);
    hasher.value(&requires.to_vec()).finish().short()
}
