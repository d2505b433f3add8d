//! What a worker is told.

use clbake_coverage::BuildRecord;
use clbake_data::{BuildLog, Digest, LocalSizes, wire_enum, wire_struct};
use clbake_driver::finishing::{Failure, Step};
use clbake_entry::{Header, Identity, OfflineTarget, Target};
use clbake_source::{Defines, Spliced, Tree};
use std::path::PathBuf;

/// Names the folder with a worker's request, to which it adds its answer.
pub const FOLDER_VARIABLE: &str = "CLBAKE_WORKER";
pub const REQUEST_FILE: &str = "request";
pub const ANSWER_FILE: &str = "answer";

pub enum WorkerRequest {
    /// Answered by a list of devices.
    Discover,
    /// Answered by an output or a failure, or by `None` if the device is gone.
    Compile(Box<Task>, Identity, Step),
    /// Answered by an output or a failure.
    CompileOffline(Box<Task>, OfflineOrder),
}
wire_enum!(WorkerRequest { 0 => Discover, 1 => Compile(task, identity, step), 2 => CompileOffline(task, order) });

pub struct OfflineOrder {
    pub target: OfflineTarget,
    pub toolchain: Toolchain,
}
wire_struct!(OfflineOrder { target, toolchain });

/// One vendor's offline compiler, as it was found on this machine.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// With its version, and with no path: entries hold it.
    pub description: String,
    /// What it is made of, in an order of the vendor's own.
    pub files: Vec<PathBuf>,
    /// The oldest driver that can be given its code.
    pub least_driver_version: String,
    /// Those that it is fit for.
    pub architectures: Vec<String>,
    /// What this version needs on every run.
    pub arguments: Vec<String>,
}
wire_struct!(Toolchain {
    description,
    files,
    least_driver_version,
    architectures,
    arguments
});

impl Toolchain {
    pub fn is_fit_for(&self, architecture: &str) -> bool {
        self.architectures.iter().any(|known| known == architecture)
    }
}

/// One program with one combination of defines.
#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    pub digest: Digest,
    pub tree: Tree,
    pub defines: Defines,
    pub options: Vec<String>,
    pub requires: Vec<String>,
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
    requires,
    local_sizes,
    kernels
});

impl Task {
    pub fn new(record: &BuildRecord, tree: Tree, combination: usize) -> Self {
        Self {
            name: record.name.clone(),
            digest: record.analysis.digests[combination],
            tree: tree.without_paths(),
            defines: record.spec.combinations[combination].clone(),
            options: record.spec.options_of(combination),
            requires: record.spec.requires_of(combination),
            local_sizes: record.analysis.local_sizes[combination].clone(),
            kernels: record.analysis.signatures.kernels.len(),
        }
    }

    pub fn source(&self) -> Result<Spliced, Failure> {
        self.tree.splice(&self.defines).map_err(|diagnostic| {
            Failure::Rejected(BuildLog {
                text: diagnostic.labelled(),
                diagnostics: vec![diagnostic],
            })
        })
    }

    /// The header of its entry, without the kernels.
    pub fn header(&self, target: Target, log: &BuildLog) -> Header {
        Header {
            local_sizes: Some(self.local_sizes.clone()),
            log: log.text.clone(),
            ..Header::new(&self.name, target, &self.options, self.defines.pairs())
        }
    }
}
