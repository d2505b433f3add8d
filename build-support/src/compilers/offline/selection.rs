//! From a user's list of targets to the compilers for them.

use super::amd::AmdCompiler;
use super::compiler::OfflineCompiler;
use super::intel::IntelCompiler;
use super::nvidia::NvidiaCompiler;
use super::search::{Installed, Search};
use super::toolchain::{Catalogue, OfflineVendor};
use crate::worker::{Pool, Toolchain};
use clbake_entry::{OfflineTarget, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub static VENDORS: [&dyn OfflineVendor; 3] = [&NvidiaCompiler, &AmdCompiler, &IntelCompiler];

/// Stands for an empty list, which an empty variable cannot.
const NONE: &str = "none";

/// A list of targets, every one of which clbake knows.
#[derive(Clone, Debug, Default)]
pub struct TargetList {
    by_vendor: BTreeMap<&'static str, WantedTargets>,
}

#[derive(Clone, Debug, Default)]
struct WantedTargets {
    all_usual: bool,
    named: BTreeSet<&'static str>,
}

#[derive(Default)]
pub struct CompilerSelection {
    /// One for each target that a compiler knows. Then, with word of what is missing, one for each
    /// other target that was named one by one, or for a bare vendor that has no compiler at all.
    /// A usual target that no compiler knows has none: that is how builds tell, and warn of it.
    pub compilers: Vec<OfflineCompiler>,
    /// The files whose change may mean another compiler.
    pub paths: Vec<PathBuf>,
    /// Where one may appear that would be taken.
    pub awaited: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl TargetList {
    /// A vendor's name, and that with each of its architectures.
    pub fn every_name() -> Vec<String> {
        let mut names = Vec::new();
        for catalogue in VENDORS.map(OfflineVendor::catalogue) {
            names.push(catalogue.name.to_string());
            for architecture in catalogue.architectures() {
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
                let mut all = catalogue.architectures();
                wanted
                    .named
                    .insert(all.find(|known| *known == architecture)?);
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
            for architecture in wanted.architectures(catalogue) {
                let is_named = wanted.named.contains(architecture);
                targets.push((format!("{}:{architecture}", catalogue.name), is_named));
            }
        }
        targets
    }

    /// Looks for each vendor's compilers, which runs some of them briefly.
    pub fn select(&self, pool: &Pool) -> CompilerSelection {
        let search = Search::new(pool);
        let mut selection = CompilerSelection::default();
        for vendor in VENDORS {
            let catalogue = vendor.catalogue();
            let Some(wanted) = self.by_vendor.get(catalogue.name) else {
                continue;
            };
            let installed = vendor.find(&search);
            for toolchain in &installed.toolchains {
                selection.paths.extend_from_slice(&toolchain.files);
            }
            let lacks_one = wanted
                .architectures(catalogue)
                .any(|one| installed.fit_for(one).is_none());
            if lacks_one || search.conda.is_some() || !search.listed.is_empty() {
                selection.awaited.extend(vendor.places_to_watch(&search));
            }
            selection
                .compilers
                .extend(wanted.compilers(vendor, &installed));
        }
        selection.awaited.extend(search.listed);
        selection.warnings = search.warnings;
        selection
    }
}

impl WantedTargets {
    /// The oldest usual one first.
    fn architectures(&self, catalogue: &'static Catalogue) -> impl Iterator<Item = &'static str> {
        catalogue.architectures().filter(|architecture| {
            self.named.contains(architecture)
                || self.all_usual && catalogue.usual.contains(architecture)
        })
    }

    fn compilers(
        &self,
        vendor: &'static dyn OfflineVendor,
        installed: &Installed,
    ) -> Vec<OfflineCompiler> {
        let catalogue = vendor.catalogue();
        let missing = |architecture: &str| {
            let cause = why_none_is_fit(vendor, installed, architecture);
            OfflineCompiler::missing(
                vendor,
                architecture,
                format!("{cause}; {}", catalogue.how_to_install),
            )
        };
        if self.all_usual && installed.toolchains.is_empty() {
            return vec![missing("")];
        }
        let (mut compilers, mut chosen) = (Vec::new(), Vec::new());
        for architecture in self.architectures(catalogue) {
            match installed.fit_for(architecture) {
                Some(toolchain) => chosen.push((architecture, toolchain)),
                None if self.named.contains(architecture) => compilers.push(missing(architecture)),
                None => {}
            }
        }
        for &(architecture, toolchain) in &chosen {
            compilers.push(OfflineCompiler::new(
                vendor,
                architecture,
                toolchain.clone(),
            ));
        }
        compilers.extend(fallback(vendor, chosen));
        compilers
    }
}

fn why_none_is_fit(
    vendor: &dyn OfflineVendor,
    installed: &Installed,
    architecture: &str,
) -> String {
    let names: Vec<&str> = installed
        .toolchains
        .iter()
        .map(|toolchain| &*toolchain.description)
        .collect();
    let all = names.join(" and ");
    match (names.len(), vendor.needs_of(architecture)) {
        (0, _) => installed.why_none.clone(),
        (_, Some(needs)) => {
            format!("its code is sound only from {needs}, and only {all} was found")
        }
        (1, None) => format!("{all} does not know it"),
        (_, None) => format!("{all} do not know it"),
    }
}

/// That of the oldest target, with those of the later ones for a program that it rejects.
fn fallback(
    vendor: &'static dyn OfflineVendor,
    mut chosen: Vec<(&str, &Toolchain)>,
) -> Option<OfflineCompiler> {
    // So `sm_100` comes after `sm_90`.
    chosen.sort_by_key(|(architecture, _)| (architecture.len(), *architecture));
    let mut fallbacks = Vec::new();
    for (architecture, toolchain) in chosen {
        let own = OfflineCompiler::new(
            vendor,
            &vendor.fallback_for(architecture)?,
            toolchain.clone(),
        );
        let partner = Target::Offline(OfflineTarget {
            vendor: vendor.catalogue().name.into(),
            architecture: architecture.into(),
        });
        fallbacks.push((partner, own));
    }
    let mut fallbacks = fallbacks.into_iter();
    let (_, mut oldest) = fallbacks.next()?;
    oldest.stand_ins = fallbacks.collect();
    Some(oldest)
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
