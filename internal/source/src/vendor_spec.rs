//! What differs on one vendor's devices.

use crate::{DeclaredSize, Defines};
use clbake_data::wire_struct;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VendorSpec {
    pub name: String,
    /// The default of each of its own.
    pub defines: Defines,
    /// Beyond the common ones.
    pub options: Vec<String>,
    /// Its own, then the common ones that those do not replace.
    pub local_sizes: Vec<DeclaredSize>,
}
wire_struct!(VendorSpec {
    name,
    defines,
    options,
    local_sizes
});
