//! What a compiler told of a kernel's needs.

use clbake_data::wire_struct;
use std::collections::BTreeMap;

/// Frozen: its encoding is in entries. Figures go by name, so that there can be more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFigures {
    pub kernel: String,
    by_name: BTreeMap<String, u64>,
}
wire_struct!(KernelFigures { kernel, by_name });

#[derive(Clone, Copy, Debug)]
pub enum Figure {
    /// No work-group of more items can be launched.
    LargestGroup,
    Registers,
    /// For each work-item on NVIDIA, and for each thread of the hardware on Intel.
    SpilledBytes,
    LocalBytes,
}

impl Figure {
    /// Frozen.
    fn name(self) -> &'static str {
        match self {
            Self::LargestGroup => "largest group",
            Self::Registers => "registers",
            Self::SpilledBytes => "spilled bytes",
            Self::LocalBytes => "local bytes",
        }
    }
}

impl KernelFigures {
    pub fn new(kernel: &str) -> Self {
        Self {
            kernel: kernel.into(),
            by_name: BTreeMap::new(),
        }
    }

    pub fn get(&self, figure: Figure) -> Option<u64> {
        self.by_name.get(figure.name()).copied()
    }

    pub fn set(&mut self, figure: Figure, value: u64) {
        self.by_name.insert(figure.name().into(), value);
    }
}
