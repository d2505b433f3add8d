//! From a user's list of targets to the compilers for them.

use super::amd::Amd;
use super::compiler::OfflineCompiler;
use super::intel::Intel;
use super::nvidia::Nvidia;
use super::toolchain::OfflineVendor;
use crate::worker::{Pool, Toolchain};
use clbake_entry::OfflineTarget;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

pub static VENDORS: [&dyn OfflineVendor; 3] = [&Nvidia, &Amd, &Intel];

/// Stands for an empty list, which an empty variable cannot.
const NONE: &str = "none";

/// A list of targets, every one of which clbake knows.
#[derive(Clone, Debug, Default)]
pub struct TargetList {
    by_vendor: BTreeMap<&'static str, Wanted>,
}

#[derive(Clone, Debug, Default)]
struct Wanted {
    all_usual: bool,
    named: BTreeSet<&'static str>,
}

#[derive(Default)]
pub struct Selection {
    /// One for each target that a compiler knows. Then, with word of what is missing, one for each
    /// other target that was named one by one, or for a bare vendor that has no compiler at all.
    /// A usual target that no compiler knows has none: that is how builds tell, and warn of it.
    pub compilers: Vec<OfflineCompiler>,
    /// The files whose change may mean another compiler.
    pub paths: Vec<PathBuf>,
}

impl TargetList {
    /// A vendor's name, and that with each of its architectures.
    pub fn every_name() -> Vec<String> {
        let mut names = Vec::new();
        for catalogue in VENDORS.map(OfflineVendor::catalogue) {
            names.push(catalogue.name.to_string());
            for architecture in catalogue.usual.iter().chain(catalogue.others) {
                names.push(format!("{}:{architecture}", catalogue.name));
            }
        }
        names
    }

    /// Each item may itself hold several, with commas or spaces between.
    pub fn parse(items: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut list = Self::default();
        for name in items
            .iter()
            .flat_map(|item| item.as_ref().split([',', ' ']))
        {
            let name = name.trim().to_ascii_lowercase();
            if !name.is_empty() && name != NONE && list.add(&name).is_none() {
                return Err(unknown(&name));
            }
        }
        Ok(list)
    }

    fn add(&mut self, name: &str) -> Option<()> {
        let (vendor, architecture) = match name.split_once(':') {
            Some((vendor, architecture)) => (vendor, Some(architecture)),
            None => (name, None),
        };
        let catalogue = VENDORS
            .map(OfflineVendor::catalogue)
            .into_iter()
            .find(|known| known.name == vendor)?;
        let wanted = self.by_vendor.entry(catalogue.name).or_default();
        match architecture {
            Some(architecture) => {
                let mut all = catalogue.usual.iter().chain(catalogue.others);
                wanted
                    .named
                    .insert(all.find(|known| **known == architecture)?);
            }
            None => wanted.all_usual = true,
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.by_vendor.is_empty()
    }

    /// As they were listed: a vendor's bare name has an empty architecture.
    pub fn names(&self) -> Vec<OfflineTarget> {
        let mut names = Vec::new();
        for (&vendor, wanted) in &self.by_vendor {
            let bare = wanted.all_usual.then_some(&"");
            for &architecture in bare.into_iter().chain(&wanted.named) {
                names.push(OfflineTarget {
                    vendor: vendor.into(),
                    architecture: architecture.into(),
                });
            }
        }
        names
    }

    /// Each single target that it stands for, in the catalogues' order, and whether that was named
    /// one by one.
    pub fn single_targets(&self) -> Vec<(String, bool)> {
        let mut targets = Vec::new();
        for catalogue in VENDORS.map(OfflineVendor::catalogue) {
            let Some(wanted) = self.by_vendor.get(catalogue.name) else {
                continue;
            };
            for architecture in catalogue.usual.iter().chain(catalogue.others) {
                let is_named = wanted.named.contains(architecture);
                if is_named || (wanted.all_usual && catalogue.usual.contains(architecture)) {
                    targets.push((format!("{}:{architecture}", catalogue.name), is_named));
                }
            }
        }
        targets
    }

    /// Looks for each vendor's compiler, which runs some of them briefly.
    pub fn select(&self, pool: &Pool) -> Selection {
        let mut selection = Selection::default();
        for vendor in VENDORS {
            let Some(wanted) = self.by_vendor.get(vendor.catalogue().name) else {
                continue;
            };
            let toolchain = vendor.find(&|tool, arguments| ask(pool, tool, arguments));
            if let Ok(toolchain) = &toolchain {
                selection.paths.extend_from_slice(&toolchain.files);
            }
            selection
                .compilers
                .extend(wanted.compilers(vendor, &toolchain));
        }
        selection
    }
}

impl Wanted {
    fn compilers(
        &self,
        vendor: &'static dyn OfflineVendor,
        toolchain: &Result<Toolchain, String>,
    ) -> Vec<OfflineCompiler> {
        let catalogue = vendor.catalogue();
        let missing = |architecture: &str, cause: &str| {
            OfflineCompiler::missing(
                vendor,
                architecture,
                format!("{cause}; {}", catalogue.how_to_install),
            )
        };
        let toolchain = match toolchain {
            Ok(toolchain) => toolchain,
            Err(cause) if self.all_usual => return vec![missing("", cause)],
            Err(cause) => {
                return self
                    .named
                    .iter()
                    .map(|architecture| missing(architecture, cause))
                    .collect();
            }
        };
        let mut compilers = Vec::new();
        let mut chosen = Vec::new();
        for architecture in catalogue.usual.iter().chain(catalogue.others) {
            let is_named = self.named.contains(architecture);
            let is_usual = self.all_usual && catalogue.usual.contains(architecture);
            if toolchain
                .architectures
                .iter()
                .any(|known| known == architecture)
            {
                if is_named || is_usual {
                    chosen.push(architecture.to_string());
                }
            } else if is_named {
                compilers.push(missing(
                    architecture,
                    &format!("{} does not know it", toolchain.description),
                ));
            }
        }
        chosen.extend(vendor.fallback_for(&chosen));
        for architecture in chosen {
            compilers.push(OfflineCompiler::new(
                vendor,
                architecture,
                toolchain.clone(),
            ));
        }
        compilers
    }
}

/// What a tool prints, followed by any small files that it writes instead.
fn ask(pool: &Pool, tool: &Path, arguments: &[&str]) -> Option<String> {
    pool.in_folder(|folder| {
        let own = folder.join("own");
        std::fs::create_dir(&own).ok()?;
        let (_, mut printed) = pool
            .run_tool(Command::new(tool).args(arguments).current_dir(&own), folder)
            .ok()?;
        for item in own.read_dir().ok()?.flatten() {
            printed += &std::fs::read_to_string(item.path()).unwrap_or_default();
        }
        Some(printed)
    })
}

fn unknown(name: &str) -> String {
    let distance = |known: &String| {
        let architecture = known.rsplit(':').next().unwrap_or_default();
        strsim::osa_distance(known, name).min(strsim::osa_distance(architecture, name))
    };
    // Among equally near names, a shortened one is likelier than a mistyped one.
    let nearness = |known: &String| (distance(known), !known.contains(name));
    match TargetList::every_name().into_iter().min_by_key(nearness) {
        Some(near) if distance(&near) <= 3 => {
            format!("unknown target {name:?}; did you mean `{near}`?")
        }
        _ => format!("unknown target {name:?}; `cargo clbake targets` lists them"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_gets_a_suggestion() {
        for (given, meant) in [
            ("nvida", "nvidia"),
            ("nvidia:sm86", "nvidia:sm_86"),
            ("gfx1100", "amd:gfx1100"),
            ("intel:tgl", "intel:tgllp"),
        ] {
            assert!(
                TargetList::parse(&[given])
                    .unwrap_err()
                    .ends_with(&format!("did you mean `{meant}`?")),
                "{given}"
            );
        }
        assert!(
            TargetList::parse(&["qualcomm:adreno"])
                .unwrap_err()
                .contains("cargo clbake targets")
        );
        assert!(TargetList::parse(&["none"]).unwrap().is_empty());
        assert_eq!(
            TargetList::parse(&["NVIDIA:sm_86, amd,"])
                .unwrap()
                .by_vendor
                .len(),
            2
        );
    }
}
