//! Which devices an entry may be offered to.

use crate::device::Device;
use crate::extensions::{Exceptions, MacroValue};
use crate::miss::Miss;
use clbake_data::{wire_enum, wire_struct};

/// Frozen: its encoding is in entries. The device's vendor judges it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The device that it was made for, and no other.
    Exact,
    /// Also that device's relatives, if they agree on these extensions.
    Portable(Vec<String>),
    /// The devices that run its offline target's code, if they meet these conditions.
    Offline(Conditions),
}
wire_enum!(Reach { 0 => Exact, 1 => Portable(extensions), 2 => Offline(conditions) });

impl Reach {
    /// The oldest driver that an offline entry reaches. Empty for any other.
    pub fn least_driver(&self) -> &str {
        match self {
            Self::Offline(conditions) => &conditions.least_driver_version,
            _ => "",
        }
    }
}

/// Frozen: its encoding is in entries. They also imply that no variable changes the driver's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// Part of the platform's name.
    pub platform: String,
    pub least_driver_version: String,
    /// Those that the program depends on, as the compiler saw them.
    pub macros: Vec<MacroValue>,
    /// Others that it names, and that the compiler settles for every device of the target.
    pub macros_of_the_target: Vec<String>,
}
wire_struct!(Conditions {
    platform,
    least_driver_version,
    macros,
    macros_of_the_target
});

impl Conditions {
    pub fn check_platform(&self, device: &Device) -> Result<(), Miss> {
        let platform = device.identity.get("platform");
        if platform.contains(&self.platform) {
            Ok(())
        } else {
            Err(Miss::other_device("platform", &self.platform, platform))
        }
    }

    /// All but the platform and the architecture.
    pub fn check_driver(&self, device: &Device) -> Result<(), Miss> {
        let version = device.identity.get("driver version");
        if is_older_version(version, &self.least_driver_version) {
            let least = format!("{} or later", self.least_driver_version);
            return Err(Miss::other_device("driver version", &least, version));
        }
        let bits = device.identity.get("address bits");
        if bits != "64" {
            return Err(Miss::other_device("address bits", "64", bits));
        }
        if let Some(name) = device.code_variables.first() {
            return Err(Miss::other_device(name, "", device.identity.get(name)));
        }
        for seen @ MacroValue { name, value } in &self.macros {
            let found = device.macro_value(name);
            // Stored entries can hold an exception, and would then reach nobody.
            if found.as_ref() != Some(value) && !Exceptions::of(&self.platform).excuse(seen) {
                let found = found.unwrap_or(Some("an unknown value".into()));
                let (made_for, found) = (
                    value.as_deref().unwrap_or_default(),
                    found.as_deref().unwrap_or_default(),
                );
                return Err(Miss::other_device(name, made_for, found));
            }
        }
        Ok(())
    }
}

/// Compares the numbers at the start of each, such as those of `3614.0 (HSA1.1,LC)`.
pub fn is_older_version(version: &str, than: &str) -> bool {
    let numbers = |text: &str| -> Vec<u64> {
        text.split(['.', ' '])
            .map_while(|number| number.parse().ok())
            .collect()
    };
    numbers(version) < numbers(than)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_their_numbers() {
        assert!(is_older_version("99.999.9", "535"));
        assert!(is_older_version("535.9", "535.104.05"));
        assert!(is_older_version("unknown", "1"));
        assert!(!is_older_version("3614.0 (HSA1.1,LC)", "3614"));
        assert!(!is_older_version("1000.1", "580.178.04"));
    }
}
