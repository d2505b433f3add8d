//! Everything about a device that can change the code made for it.

use crate::calls::query;
use crate::vendor::{self, Vendor};
use crate::{DriverError, FORMAT_VERSION, Miss, processor};
use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION};
use clbake_source::{Digest, Hasher, wire_struct};
use std::fmt;

/// Names one program on one kind of device.
pub type Key = Digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Readable names and values. They are digested into keys, so neither may be reworded.
    pub parts: Vec<(String, String)>,
}
wire_struct!(Identity { parts });

impl Identity {
    pub fn of(device: cl_device_id) -> Result<Self, DriverError> {
        let text = |name: cl_device_info| query::device_text(device, name);

        let bits = query::device_number(device, CL_DEVICE_TYPE)?;
        let kinds = [
            (CL_DEVICE_TYPE_CPU, "cpu"),
            (CL_DEVICE_TYPE_GPU, "gpu"),
            (CL_DEVICE_TYPE_ACCELERATOR, "accelerator"),
        ];
        let kinds: Vec<&str> = kinds
            .iter()
            .filter(|(bit, _)| bits & bit != 0)
            .map(|(_, kind)| *kind)
            .collect();
        let parts = [
            ("platform", query::platform_text(device, CL_PLATFORM_NAME)?),
            ("driver version", text(CL_DRIVER_VERSION)?),
            ("device", text(CL_DEVICE_NAME)?),
            ("vendor", text(CL_DEVICE_VENDOR)?),
            ("type", kinds.join(" ")),
            (
                "platform version",
                query::platform_text(device, CL_PLATFORM_VERSION)?,
            ),
            ("device version", text(CL_DEVICE_VERSION)?),
            ("extensions", text(CL_DEVICE_EXTENSIONS)?),
            (
                "address bits",
                query::device_number(device, CL_DEVICE_ADDRESS_BITS)?.to_string(),
            ),
        ];
        let mut identity = Self {
            parts: parts
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        };
        if kinds == ["cpu"] {
            identity
                .parts
                .push(("processor features".into(), processor::features()));
        }
        let vendor = identity.vendor();
        identity.parts.extend(
            vendor
                .architecture(device)
                .map(|name| ("architecture".into(), name)),
        );
        identity
            .parts
            .extend(vendor::set_variables(vendor.code_variables()));
        Ok(identity)
    }

    pub fn get(&self, part: &str) -> &str {
        self.parts
            .iter()
            .find(|(name, _)| name == part)
            .map_or("", |(_, value)| value)
    }

    pub fn vendor(&self) -> &'static dyn Vendor {
        vendor::of_platform(self.get("platform"))
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.get("extensions")
            .split(' ')
            .any(|known| known == extension)
    }

    pub fn key(&self, program: Digest) -> Key {
        Hasher::new("clbake key")
            .value(&FORMAT_VERSION)
            .value(&program)
            .value(self)
            .finish()
    }

    /// In how many parts the two agree. Of several that differ, the nearest tells a user most.
    pub fn nearness(&self, other: &Self) -> usize {
        self.parts
            .iter()
            .filter(|part| other.parts.contains(part))
            .count()
    }

    /// The first part, among those that `matters`, in which a binary made for `self` does not fit `device`.
    pub fn difference(&self, device: &Self, matters: impl Fn(&str) -> bool) -> Option<Miss> {
        let mut names = self.parts.iter().chain(&device.parts).map(|(name, _)| name);
        let part = names.find(|name| matters(name) && self.get(name) != device.get(name))?;
        let (made_for, found) = (self.get(part), device.get(part));
        // Of a long list, only the words that differ are of use.
        let only_in = |list: &str, other: &str| match &**part {
            "extensions" | "processor features" => list
                .split(' ')
                .filter(|word| !other.split(' ').any(|known| known == *word))
                .collect::<Vec<_>>()
                .join(" "),
            _ => list.into(),
        };
        Some(Miss::OtherDevice {
            part: part.clone(),
            made_for: only_in(made_for, found),
            found: only_in(found, made_for),
        })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!(
            "{} ({} {})",
            self.get("device"),
            self.get("platform"),
            self.get("driver version")
        );
        f.write_str(&text.replace(char::is_control, " "))
    }
}
