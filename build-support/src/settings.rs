//! What a build script's code has set. The environment fills in the rest.

use crate::compilers::TargetList;
use crate::error::Error;
use crate::manifest::Manifest;
use clbake_coverage::{AcceptedGap, OldestDrivers};
use clbake_driver::CacheSettings;
use clbake_entry::variable;
use clbake_syntax::Precompile;
use std::path::PathBuf;
use std::time::Duration;

pub const TIMEOUT_VARIABLE: &str = "CLBAKE_TIMEOUT";
/// Names the offline targets of every package of a build.
pub const TARGETS_VARIABLE: &str = "CLBAKE_TARGETS";
/// Names the gaps that every package of a build may have, with commas between.
pub const GAPS_VARIABLE: &str = "CLBAKE_ACCEPTED_GAPS";
/// Names the oldest drivers that every package of a build is to serve, as `nvidia=535,amd=6.1`.
pub const DRIVERS_VARIABLE: &str = "CLBAKE_OLDEST_DRIVERS";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub mode: Option<Precompile>,
    pub timeout: Option<Duration>,
    pub targets: Option<Vec<String>>,
    pub cache: CacheSettings,
    pub declarations: Vec<String>,
    pub shared_headers: Vec<PathBuf>,
}

/// How long one worker may take.
pub fn time_limit(from_code: Option<Duration>) -> Result<Duration, Error> {
    let parse = |text: &str| match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(limit)) if !limit.is_zero() => Ok(limit),
        _ => Err(format!(
            "{text:?} is not a number of seconds, such as `600`"
        )),
    };
    Ok(variable(from_code, TIMEOUT_VARIABLE, parse)?.unwrap_or(DEFAULT_TIMEOUT))
}

/// The offline targets from code, or else from the variable, or else the manifest's if those apply.
/// A mistake in the manifest counts even where its list does not, so that it shows before a release.
pub fn target_list(
    from_code: Option<&[String]>,
    manifest: &Manifest,
    manifest_applies: bool,
) -> Result<TargetList, Error> {
    let declared = manifest
        .offline_targets
        .clone()
        .transpose()?
        .unwrap_or_default();
    let declared = TargetList::parse(&declared)
        .map_err(|cause| format!("in `targets` of Cargo.toml: {cause}"))?;
    let from_code = from_code.map(TargetList::parse).transpose();
    let from_code = from_code.map_err(|cause| format!("in `Build::targets`: {cause}"))?;
    match variable(from_code, TARGETS_VARIABLE, |text| {
        TargetList::parse(&[text])
    })? {
        Some(list) => Ok(list),
        None if manifest_applies => Ok(declared),
        None => Ok(TargetList::default()),
    }
}

/// From the variable, or else from the manifest.
pub fn accepted_gaps(manifest: &Manifest) -> Result<Vec<AcceptedGap>, Error> {
    let declared = manifest.accepted_gaps.clone().transpose()?;
    let declared = parse_gaps(&declared.unwrap_or_default().join(","))
        .map_err(|cause| format!("in `accepted-gaps` of Cargo.toml: {cause}"))?;
    Ok(variable(None, GAPS_VARIABLE, parse_gaps)?.unwrap_or(declared))
}

fn parse_gaps(list: &str) -> Result<Vec<AcceptedGap>, String> {
    let mut gaps = Vec::new();
    for item in list.split(',').filter(|item| !item.trim().is_empty()) {
        let gap = AcceptedGap::parse(item).ok_or_else(|| {
            format!("{item:?} is not a gap, such as \"intel:skl\" or \"pixlib::blur on amd\"")
        })?;
        if !TargetList::parse(&[&gap.target])?.is_empty() {
            gaps.push(gap);
        }
    }
    Ok(gaps)
}

/// From the variable, or else from the manifest.
pub fn oldest_drivers(manifest: &Manifest) -> Result<OldestDrivers, Error> {
    let declared = manifest.oldest_drivers.clone().transpose()?;
    let declared = parse_drivers(&declared.unwrap_or_default().join(","))
        .map_err(|cause| format!("in `oldest-drivers` of Cargo.toml: {cause}"))?;
    Ok(variable(None, DRIVERS_VARIABLE, parse_drivers)?.unwrap_or(declared))
}

fn parse_drivers(list: &str) -> Result<OldestDrivers, String> {
    let mut versions = Vec::new();
    for item in list.split(',').filter(|item| !item.trim().is_empty()) {
        let (name, version) = item.split_once('=').unwrap_or((item, ""));
        let version = version.trim();
        if version.split('.').any(|part| part.parse::<u32>().is_err()) {
            return Err(format!(
                "{version:?} is not a driver's version, such as NVIDIA's \"535\", ROCm's \"6.1\" or Intel's \"24.35\""
            ));
        }
        for target in TargetList::parse(&[name])?.names() {
            versions.push((target.to_string(), version.into()));
        }
    }
    Ok(OldestDrivers { versions })
}

impl TargetList {
    /// As [`TARGETS_VARIABLE`] takes it.
    pub fn to_variable(&self) -> String {
        let names: Vec<String> = self.names().iter().map(ToString::to_string).collect();
        names.join(",")
    }
}
