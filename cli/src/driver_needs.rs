//! The oldest driver that each vendor's code reaches.

use clbake_coverage::{VENDOR_NAMES, driver_name, id_of};
use clbake_entry::{Entry, is_older_version};
use std::collections::BTreeMap;

/// By each offline target: the newest driver that any of its entries needs.
pub struct DriverNeeds(pub BTreeMap<String, String>);

impl DriverNeeds {
    pub fn of(entries: &[Entry]) -> Self {
        let mut needs = BTreeMap::<String, String>::new();
        for Entry { header, .. } in entries {
            let least = header.reach.least_driver();
            if !least.is_empty() {
                let known = needs.entry(id_of(&header.target)).or_default();
                if is_older_version(known, least) {
                    *known = least.into();
                }
            }
        }
        Self(needs)
    }

    /// One for each vendor and driver. They name the targets only where those differ.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for vendor in VENDOR_NAMES {
            let mut by_driver = BTreeMap::<String, Vec<&str>>::new();
            for (id, version) in &self.0 {
                if let Some(architecture) = id.strip_prefix(&format!("{vendor}:")) {
                    let driver = driver_name(id, version);
                    by_driver.entry(driver).or_default().push(architecture);
                }
            }
            for (driver, architectures) in &by_driver {
                lines.push(match by_driver.len() {
                    1 => format!("{vendor}: {driver} or later"),
                    _ => format!(
                        "{vendor}: {driver} or later for {}",
                        architectures.join(", ")
                    ),
                });
            }
        }
        lines
    }
}
