//! What a compiler told of a kernel's needs.

use clbake_data::wire_struct;

/// Frozen: its encoding is in entries. Figures go by name, so that there can be more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFigures {
    pub kernel: String,
    by_name: Vec<(String, u64)>,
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
            by_name: Vec::new(),
        }
    }

    pub fn get(&self, figure: Figure) -> Option<u64> {
        let (_, value) = self
            .by_name
            .iter()
            .find(|(name, _)| name == figure.name())?;
        Some(*value)
    }

    pub fn set(&mut self, figure: Figure, value: u64) {
        let name = figure.name();
        match self.by_name.binary_search_by_key(&name, |(name, _)| name) {
            Ok(place) => self.by_name[place].1 = value,
            Err(place) => self.by_name.insert(place, (name.into(), value)),
        }
    }
}
