//! One offline target, as the planner sees it.

use super::toolchain::OfflineVendor;
use crate::compilers::interface::{Compiler, Goal, tag_of};
use crate::installed_file;
use crate::worker::{Environment, OfflineOrder, Pool, Task, Toolchain, WorkerRequest};
use clbake_coverage::kind_of_device;
use clbake_data::{Digest, Hasher, LocalSizes};
use clbake_driver::finishing::{Failure, Output};
use clbake_driver::set_variables;
use clbake_entry::{OfflineTarget, Target};
use clbake_syntax::Spec;

/// Besides a driver's own, these would change what its offline compiler makes.
const COMPILERS_VARIABLES: [&str; 2] = ["CCC_OVERRIDE_OPTIONS", "NEOReadDebugKeys"];

/// Raised whenever a compiler's arguments change, or what is made of its answers, so that no earlier answer is recalled.
const REVISION: u32 = 3;

pub struct OfflineCompiler {
    vendor: &'static dyn OfflineVendor,
    offline: OfflineTarget,
    target: Target,
    /// Or else what is missing, and how to get it.
    pub toolchain: Result<Toolchain, String>,
    installation: Digest,
    pub(super) stand_ins: Vec<(Target, Self)>,
}

impl OfflineCompiler {
    pub(super) fn new(
        vendor: &'static dyn OfflineVendor,
        architecture: &str,
        toolchain: Toolchain,
    ) -> Self {
        let mut hasher = Hasher::new("clbake toolchain")
            .bytes(env!("CARGO_PKG_VERSION").as_bytes())
            .value(&REVISION)
            .value(&toolchain);
        for file in &toolchain.files {
            hasher = hasher.value(&installed_file::fingerprint(file));
        }
        Self {
            toolchain: Ok(toolchain),
            installation: hasher.finish(),
            ..Self::missing(vendor, architecture, String::new())
        }
    }

    /// An empty architecture stands for all of the vendor's.
    pub(super) fn missing(
        vendor: &'static dyn OfflineVendor,
        architecture: &str,
        help: String,
    ) -> Self {
        let offline = OfflineTarget {
            vendor: vendor.catalogue().name.into(),
            architecture: architecture.into(),
        };
        Self {
            vendor,
            target: Target::Offline(offline.clone()),
            offline,
            toolchain: Err(help),
            installation: Digest::new([0; 32]),
            stand_ins: Vec::new(),
        }
    }
}

impl Compiler for OfflineCompiler {
    fn target(&self) -> &Target {
        &self.target
    }

    fn tag(&self, _: &LocalSizes, requires: &[String]) -> String {
        tag_of(self.installation, requires)
    }

    /// Whether the target has the required extensions, only its compiler can say.
    fn wants(&self, spec: &Spec, combination: usize) -> bool {
        spec.is_for(combination, &kind_of_device(&self.offline.vendor))
    }

    fn least_driver(&self) -> Option<&str> {
        Some(&self.toolchain.as_ref().ok()?.least_driver_version)
    }

    fn stand_ins(&self) -> Vec<(&Target, &dyn Compiler)> {
        let stand_ins = self.stand_ins.iter();
        stand_ins
            .map(|(partner, own)| (partner, own as &dyn Compiler))
            .collect()
    }

    fn why_missing(&self) -> Option<&str> {
        self.toolchain.as_ref().err().map(String::as_str)
    }

    fn compile(&self, pool: &Pool, task: &Task, _: Goal) -> Result<Output, Failure> {
        let order = OfflineOrder {
            target: self.offline.clone(),
            toolchain: self.toolchain.clone().map_err(Failure::Broke)?,
        };
        // An offline entry is for devices on which none of these is set.
        let mut variables = set_variables(
            &[
                self.vendor.catalogue().quirks.code_variables,
                &COMPILERS_VARIABLES,
            ]
            .concat(),
        );
        for (_, value) in &mut variables {
            value.clear();
        }
        let request = WorkerRequest::CompileOffline(Box::new(task.clone()), order);
        pool.in_folder(|cache| {
            let environment = Environment {
                library: None,
                cache,
                variables: &variables,
            };
            pool.ask_unless_hanging(&self.offline.vendor, &request, &environment)?
        })
    }
}
