//! What one kernel needs on one target.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By the kernels' names.
pub type Costs = BTreeMap<String, Cost>;

/// `None` is not known. Spilled and private bytes are for each work-item, but on Intel for each
/// thread of the hardware, which runs `simd_width` work-items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub registers: Option<u64>,
    /// AMD's.
    pub scalar_registers: Option<u64>,
    /// These go to lanes of vector registers, and so are no part of `spilled_bytes`.
    pub spilled_scalar_registers: Option<u64>,
    pub simd_width: Option<u64>,
    pub spilled_bytes: Option<u64>,
    pub private_bytes: Option<u64>,
    pub local_bytes: Option<u64>,
    pub largest_group: Option<u64>,
}

impl Cost {
    /// Greater is worse.
    pub fn severity(&self) -> [u64; 3] {
        // Intel's kernels have the same number of registers, however few they use.
        let registers = self.registers.filter(|_| self.simd_width.is_none());
        [self.spilled_bytes, self.private_bytes, registers].map(Option::unwrap_or_default)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct CostRow {
    pub program: String,
    pub defines: Vec<String>,
    /// Tells apart the combinations and recordings of one name.
    pub digest: String,
    pub kernel: String,
    /// Or a device's name.
    pub target: String,
    pub is_from_driver: bool,
    #[serde(flatten)]
    pub cost: Cost,
}
