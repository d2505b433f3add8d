//! One combination of one program, and the devices that it is meant for.

use crate::outcome::BuildRecord;
use clbake_data::{Digest, Hasher};
use clbake_entry::{Identity, Target};
use clbake_syntax::Spec;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub spec: &'a Spec,
    pub combination: usize,
    pub digest: Digest,
}

impl<'a> Subject<'a> {
    pub fn of(program: &'a BuildRecord, combination: usize) -> Self {
        Self {
            spec: &program.spec,
            combination,
            digest: program.analysis.digests[combination],
        }
    }

    pub fn fingerprint(&self) -> String {
        Hasher::new("clbake omission")
            .value(&self.digest)
            .value(&self.spec.requires_of(self.combination))
            .finish()
            .short()
    }

    /// Whether it is meant to compile, and its `devices` and `requires` allow this target.
    pub fn is_meant_for(&self, target: &Target) -> bool {
        if self.combination < self.spec.incomplete {
            return false;
        }
        match target {
            Target::Device(device) => self.spec.wants(self.combination, device),
            Target::Offline(target) => self
                .spec
                .is_for(self.combination, &kind_of_device(&target.vendor)),
        }
    }
}

/// What the field `devices` sees of an offline vendor's devices.
pub fn kind_of_device(vendor: &str) -> Identity {
    let (company, platform) = match vendor {
        "nvidia" => ("NVIDIA Corporation", "NVIDIA CUDA"),
        "amd" => (
            "Advanced Micro Devices, Inc.",
            "AMD Accelerated Parallel Processing",
        ),
        "intel" => ("Intel(R) Corporation", "Intel(R) OpenCL"),
        other => (other, other),
    };
    let parts = [("type", "gpu"), ("vendor", company), ("platform", platform)];
    Identity {
        parts: parts
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    }
}
