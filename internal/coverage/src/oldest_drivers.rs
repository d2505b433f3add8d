//! The oldest drivers that a user wants served, and the drivers' versions as users know them.

use crate::names::{listed_as, vendor_of};
use clbake_data::wire_struct;
use clbake_entry::is_older_version;

/// What AMD's runtime reports as its version, and the first release that does so.
const ROCM_RELEASES: [(&str, &str); 4] = [
    ("3581", "5.6"),
    ("3590", "5.7"),
    ("3614", "6.1"),
    ("3649", "6.4"),
];
/// ROCm's releases are below this, and its runtime's own numbers above.
const FIRST_RUNTIME_NUMBER: &str = "1000";

/// The key `oldest-drivers`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OldestDrivers {
    /// Each vendor or single target, and a version. Of several for one name, the oldest counts.
    pub versions: Vec<(String, String)>,
}
wire_struct!(OldestDrivers { versions });

fn rocm_release(id: &str, version: &str) -> Option<&'static str> {
    let (_, release) = ROCM_RELEASES
        .iter()
        .find(|(number, _)| *number == version)?;
    (vendor_of(id) == Some("amd")).then_some(release)
}

/// Such as `driver 535` or `ROCm 5.6`, for the target with this id.
pub fn driver_name(id: &str, version: &str) -> String {
    match rocm_release(id, version) {
        Some(release) => format!("ROCm {release}"),
        None => format!("driver {version}"),
    }
}

impl OldestDrivers {
    /// The version that is asked for, if code that needs the driver `least` does not reach it.
    pub fn unmet_by(&self, id: &str, least: &str) -> Option<&str> {
        let asked = self
            .of(&listed_as(id))
            .or_else(|| self.of(vendor_of(id)?))?;
        let least = match rocm_release(id, least) {
            Some(release) if is_older_version(asked, FIRST_RUNTIME_NUMBER) => release,
            _ => least,
        };
        is_older_version(asked, least).then_some(asked)
    }

    fn of(&self, name: &str) -> Option<&str> {
        let own = self.versions.iter().filter(|(known, _)| known == name);
        own.map(|(_, version)| &**version)
            .reduce(|a, b| if is_older_version(b, a) { b } else { a })
    }

    /// Why code that needs the driver `least` falls short, and what to do.
    pub(crate) fn complaint(&self, id: &str, least: &str) -> Option<String> {
        let asked = self.unmet_by(id, least)?;
        let remedy = match vendor_of(id)? {
            "nvidia" => format!(
                "build with the compiler of driver {asked} or older, and name its folder in CLBAKE_COMPILERS \
                (535 is Debian 12's libnvidia-nvvm4 and libnvidia-ptxjitcompiler1)"
            ),
            "intel" => format!(
                "build with `ocloc` {asked} or older, and name its folder in CLBAKE_COMPILERS (22.43 is in \
                Debian 12's intel-opencl-icd). If the chip is newer than that, give it a version of its own"
            ),
            _ => "no compiler makes code for an older one".into(),
        };
        Some(format!(
            "it needs {}, and `oldest-drivers` asks for {asked}; {remedy}",
            driver_name(id, least)
        ))
    }
}

/// As `CLBAKE_OLDEST_DRIVERS` takes it.
impl std::fmt::Display for OldestDrivers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let items = self
            .versions
            .iter()
            .map(|(name, version)| format!("{name}={version}"));
        f.write_str(&Vec::from_iter(items).join(","))
    }
}
