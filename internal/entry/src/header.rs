//! What an entry says about its binary.

use crate::figures::KernelFigures;
use crate::reach::Reach;
use crate::target::{OfflineTarget, Target};
use clbake_data::{KernelSummary, LocalSizes, TypeVerdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub name: String,
    pub target: Target,
    pub reach: Reach,
    pub options: Vec<String>,
    /// Each name and value, to show to people. `None` in format 1.
    pub defines: Option<Vec<(String, String)>>,
    /// The kind of binary and how it was finished, in words.
    pub kind: String,
    /// The sizes that a build finished it for. `None` if it was made at run time.
    pub local_sizes: Option<LocalSizes>,
    pub kernels: Vec<KernelSummary>,
    /// What the compiler said of the arguments in `kernels`. `None` if it was not asked, as in format 1.
    pub types: Option<TypeVerdict>,
    pub log: String,
    /// The embedded entry that it was assembled from at run time, if no source build made it.
    pub assembled_from: Option<OfflineTarget>,
    /// The offline compiler that made it, with its version.
    pub compiler: Option<String>,
    /// [`Device::installation`](crate::Device::installation) of the driver that made it.
    pub installation: Option<String>,
    /// What an offline compiler told of each kernel.
    pub figures: Vec<KernelFigures>,
    /// The system and the features that it was baked under, if a build script made its program.
    pub configuration: Option<String>,
    /// If it was baked: each file's name and a short digest of its text, to tell which one has changed.
    pub files: Vec<(String, String)>,
}

impl Header {
    /// For an entry that reaches its target alone, with nothing known yet of its binary.
    pub fn new(
        name: &str,
        target: Target,
        options: &[String],
        defines: Vec<(String, String)>,
    ) -> Self {
        Self {
            name: name.into(),
            target,
            reach: Reach::Exact,
            options: options.into(),
            defines: Some(defines),
            kind: String::new(),
            local_sizes: None,
            kernels: Vec::new(),
            types: None,
            log: String::new(),
            assembled_from: None,
            compiler: None,
            installation: None,
            figures: Vec::new(),
            configuration: None,
            files: Vec::new(),
        }
    }
}
