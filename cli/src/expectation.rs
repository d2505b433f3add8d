//! What a built file is held to.

use crate::Result;
use crate::contents::Contents;
use crate::selection::Selection;
use crate::shell::Shell;
use crate::workspace::{Workspace, package_root, root_of};
use cargo_metadata::Package as Member;
use clbake_build::__private::{Manifest, TargetList, accepted_gaps, oldest_drivers, target_list};
use clbake_coverage::{AcceptedGap, Audit, OldestDrivers};
use std::path::Path;

#[derive(Clone, Default)]
pub struct Expectation {
    /// If it is empty, all that any program in the file was built for.
    pub targets: TargetList,
    /// With `None`, those that each program was built with.
    pub accepted_gaps: Option<Vec<AcceptedGap>>,
    /// Likewise.
    pub oldest_drivers: Option<OldestDrivers>,
    /// Whether what records of baked entries cover is left aside.
    pub is_targets_only: bool,
}

impl Expectation {
    /// All that these packages list, and all that they accept.
    pub fn of_members<'a>(
        members: impl IntoIterator<Item = &'a Member>,
        warn: impl Fn(&str),
    ) -> Result<Self> {
        let (mut lists, mut gaps) = (Vec::new(), Vec::new());
        let mut drivers = OldestDrivers::default();
        for member in members {
            let manifest = Manifest::of(&root_of(member));
            manifest.warnings.iter().for_each(|warning| warn(warning));
            lists.push(target_list(None, &manifest, true)?.to_variable());
            gaps.extend(accepted_gaps(&manifest)?);
            drivers.versions.extend(oldest_drivers(&manifest)?.versions);
        }
        gaps.sort();
        gaps.dedup();
        Ok(Self {
            targets: TargetList::parse(&lists)?,
            accepted_gaps: Some(gaps),
            oldest_drivers: Some(drivers),
            is_targets_only: false,
        })
    }

    /// That of the package which made `file`, if the selection has one of that name; or else of
    /// the selected ones. Outside a package, only the variables say anything.
    pub fn for_file(shell: &Shell, file: &Path, selection: &Selection) -> Result<Self> {
        let is_in_package = package_root(selection.manifest_path.as_deref())?.is_some();
        if !is_in_package && selection.packages.is_empty() {
            let drivers = oldest_drivers(&Manifest::default())?;
            return Ok(Self {
                targets: target_list(None, &Manifest::default(), false)?,
                oldest_drivers: (!drivers.versions.is_empty()).then_some(drivers),
                ..Self::default()
            });
        }
        let workspace = Workspace::open(selection)?;
        let mut members = workspace.metadata.workspace_packages();
        members.retain(|member| selection.packages.is_empty() && makes(member, file));
        if members.is_empty() {
            members.extend(&workspace.selected);
        }
        Self::of_members(members, |warning| shell.warning(warning))
    }

    pub fn audit(&self, contents: &Contents) -> Audit {
        let programs = contents.programs();
        let mut expected: Vec<String> = Vec::new();
        expected.extend(self.targets.single_targets().into_iter().map(|(id, _)| id));
        if expected.is_empty() {
            for id in programs.iter().flat_map(|one| &one.requested.listed) {
                if !expected.contains(id) {
                    expected.push(id.clone());
                }
            }
        }
        let mut audit = Audit::default();
        for mut program in programs {
            if let Some(gaps) = &self.accepted_gaps {
                program.requested.accepted =
                    AcceptedGap::targets_for(gaps, &program.package, &program.name);
            }
            if let Some(drivers) = &self.oldest_drivers {
                program.requested.oldest_drivers.clone_from(drivers);
            }
            if self.is_targets_only {
                program.recorded.clear();
            }
            audit.add(&program, &expected);
        }
        audit
    }
}

/// Whether one of its executables or libraries for other languages has this file's name.
fn makes(member: &Member, file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    member.targets.iter().any(|target| {
        let is_library = target.is_cdylib() || target.is_dylib() || target.is_staticlib();
        target.name == stem && (target.is_bin() || is_library)
            || is_library && stem.strip_prefix("lib") == Some(&target.name)
    })
}
