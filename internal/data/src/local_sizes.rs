//! The work-group sizes that machine code is finished for.

use crate::{Hasher, wire_struct};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalSize {
    /// `None` stands for every kernel.
    pub kernel: Option<String>,
    /// Padded with ones.
    pub size: [usize; 3],
}
wire_struct!(LocalSize { kernel, size });

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalSizes {
    pub declared: Vec<LocalSize>,
}
wire_struct!(LocalSizes { declared });

impl LocalSizes {
    /// The sizes for one kernel in order of preference: those that name it come first.
    pub fn of(&self, kernel: &str) -> Vec<[usize; 3]> {
        let named = self
            .declared
            .iter()
            .filter(|size| size.kernel.as_deref() == Some(kernel));
        named.map(|size| size.size).chain(self.shared()).collect()
    }

    /// The sizes declared for every kernel.
    pub fn shared(&self) -> impl Iterator<Item = [usize; 3]> {
        self.declared
            .iter()
            .filter(|size| size.kernel.is_none())
            .map(|size| size.size)
    }

    /// Names these sizes in a file name.
    pub fn tag(&self) -> String {
        Hasher::new("clbake local sizes")
            .value(self)
            .finish()
            .short()
    }
}
