//! What differs on one vendor's devices.

use super::Builder;
use crate::DefineValue;
use clbake_entry::parse_gpu_vendor;
use clbake_source::{Define, Defines, DriverOption, VendorSpec, parse_option};

#[derive(Clone, Default)]
pub struct VendorSettings {
    pub defines: Defines,
    pub options: Vec<String>,
}

/// The twins of the field `vendors`. A vendor is `"nvidia"`, `"amd"` or `"intel"`, and stands for
/// the GPUs that run on its own driver.
impl Builder {
    /// Defines a macro on one vendor's devices. There it replaces the common one of that name, until
    /// a later [`define`](Self::define) replaces both.
    pub fn vendor_define(self, vendor: &str, name: &str, value: impl DefineValue) -> Self {
        self.set_for(
            vendor,
            Define::new(name, &value.spell()).map(DriverOption::Define),
        )
    }

    /// Adds one option for one vendor's driver, after the common ones. `-D` acts as
    /// [`vendor_define`](Self::vendor_define).
    pub fn vendor_option(self, vendor: &str, option: impl AsRef<str>) -> Self {
        self.set_for(vendor, parse_option(option.as_ref()))
    }

    pub(super) fn with_vendor(self, recorded: &VendorSpec) -> Self {
        self.apply(parse_gpu_vendor(&recorded.name), |builder, name| {
            let own = builder.vendors.entry(name).or_default();
            own.defines.clone_from(&recorded.defines);
            own.options.clone_from(&recorded.options);
        })
    }

    fn set_for(mut self, vendor: &str, setting: Result<DriverOption, String>) -> Self {
        match (parse_gpu_vendor(vendor), setting) {
            (Err(mistake), _) | (_, Err(mistake)) => self.mistakes.push(mistake),
            (Ok(_), Ok(DriverOption::IncludeDir(_))) => {
                let mistake = "all vendors share the include folders; call `include_dir`";
                self.mistakes.push(mistake.into());
            }
            (Ok(vendor), Ok(DriverOption::Define(define))) => {
                self.pin(&define);
                self.vendors.entry(vendor).or_default().defines.set(define);
            }
            (Ok(vendor), Ok(DriverOption::Flag(flag))) => {
                self.vendors.entry(vendor).or_default().options.push(flag);
            }
        }
        self
    }
}
