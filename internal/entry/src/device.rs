//! What a running driver reports of one device.

use crate::identity::Identity;
use crate::miss::Miss;
use clbake_data::wire_struct;
use std::fmt;

/// Only the identity is in keys. The rest tells which offline entries reach the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    pub identity: Identity,
    /// As offline targets name it, such as `gfx1100`. Empty if no offline compiler knows the device.
    pub architecture: String,
    /// The names of the identity's parts that are variables which change the driver's code.
    pub code_variables: Vec<String>,
    pub has_images: bool,
    /// The optional features of OpenCL C 3.0, by their macros.
    pub features: Vec<String>,
    /// Tells installations apart where their drivers' identities do not.
    pub installation: Option<String>,
}
wire_struct!(Device {
    identity,
    architecture,
    code_variables,
    has_images,
    features,
    installation
});

impl Device {
    /// A device that no offline entry reaches.
    pub fn known_by(identity: Identity) -> Self {
        Self {
            identity,
            architecture: String::new(),
            code_variables: Vec::new(),
            has_images: false,
            features: Vec::new(),
            installation: None,
        }
    }

    /// Fails if another installation of the driver made the entry. One that names none serves.
    pub fn check_installation(&self, made_by: Option<&str>) -> Result<(), Miss> {
        match (made_by, &self.installation) {
            (Some(made_by), Some(found)) if made_by != found => {
                Err(Miss::other_device("runtime", made_by, found))
            }
            _ => Ok(()),
        }
    }

    /// What a query says of a macro of the device's compiler: `Some(None)` for one that it does not
    /// define, and `None` where no query says anything.
    pub fn macro_value(&self, name: &str) -> Option<Option<String>> {
        let is_defined = match name {
            "__OPENCL_VERSION__" => return Some(Some(self.version()?.to_string())),
            "__IMAGE_SUPPORT__" => self.has_images,
            _ if name.starts_with("cl_") || name.starts_with("cles_") => {
                self.identity.has_extension(name)
            }
            _ if name.starts_with("__opencl_c_") => {
                self.features.iter().any(|feature| feature == name)
            }
            _ => return None,
        };
        Some(is_defined.then(|| "1".into()))
    }

    /// 120 for `OpenCL 1.2 CUDA`.
    fn version(&self) -> Option<u32> {
        let number = self.identity.get("device version").split(' ').nth(1)?;
        let (major, minor) = number.split_once('.')?;
        let (major, minor): (u8, u8) = (major.parse().ok()?, minor.parse().ok()?);
        Some(u32::from(major) * 100 + u32::from(minor) * 10)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity.fmt(f)
    }
}
