//! Worker processes: the only place where a build runs a driver.
//!
//! A worker is the build script's own executable, taken over before `main` so that none of the
//! user's code runs again.

mod error;
mod inside;
mod pool;
mod process;
mod slots;

pub use pool::{Discovery, Pool};
pub use process::wait_with_limit;

use clbake_driver::Identity;
use clbake_driver::vendor::Step;
use clbake_source::{Defines, Digest, LocalSizes, Tree, wire_enum, wire_struct};

/// Names the folder with a worker's request, to which it adds its answer.
const FOLDER_VARIABLE: &str = "CLBAKE_WORKER";
const REQUEST: &str = "request";
const ANSWER: &str = "answer";

#[derive(Clone, Debug)]
pub struct Device {
    pub identity: Identity,
    /// The library of its driver, if ICD files name that.
    pub library: Option<String>,
}
wire_struct!(Device { identity, library });

/// One program with one combination of defines.
#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    pub digest: Digest,
    pub tree: Tree,
    pub defines: Defines,
    pub options: Vec<String>,
    pub local_sizes: LocalSizes,
    /// How many were read from the source.
    pub kernels: usize,
}
wire_struct!(Task {
    name,
    digest,
    tree,
    defines,
    options,
    local_sizes,
    kernels
});

impl Task {
    pub fn new(record: &clbake_syntax::BuildRecord, tree: &Tree, combination: usize) -> Self {
        let spec = &record.spec;
        Self {
            name: record.name.clone(),
            digest: record.analysis.digests[combination],
            tree: tree.clone(),
            defines: spec.combinations[combination].clone(),
            options: spec.options.clone(),
            local_sizes: record.analysis.local_sizes[combination].clone(),
            kernels: record.analysis.signatures.kernels.len(),
        }
    }
}

enum WorkerRequest {
    /// Answered by a list of identities.
    Discover,
    /// Answered by an output or a failure, or by `None` if the device is gone.
    Compile(Box<Task>, Identity, Step),
}
wire_enum!(WorkerRequest { 0 => Discover, 1 => Compile(task, identity, step) });
