//! Tells which programs a build script makes. It may make others under other features or on
//! another system, and no survey here can see those.

use crate::programs::declarations;
use crate::survey::Surveyed;
use clbake_build::__private::Found;
use clbake_coverage::baked::configuration;
use clbake_data::Digest;
use clbake_syntax::{Location, Spec};
use std::collections::BTreeSet;

pub struct Generated {
    /// That of the survey.
    pub configuration: String,
    /// Whether the build script fills a bundle or writes a source, under any features.
    pub makes_programs: bool,
    /// The digests of the declarations in the package's files, if its script could declare others.
    written: Option<BTreeSet<Digest>>,
}

impl Generated {
    pub fn of(package: &Surveyed) -> Self {
        let found = match package.out_dir {
            Some(_) => declarations(&package.root),
            None => Found::default(),
        };
        let written = found.programs.iter().map(|(_, spec)| spec.digest());
        let mut bundles = found.bundles.iter();
        Self {
            configuration: configuration(package.features.iter().map(String::as_str)),
            makes_programs: bundles.any(|(folder, _)| matches!(folder, Location::OutDir(_)))
                || found.programs.iter().any(|(_, spec)| spec.uses_out_dir()),
            written: package.calls_precompile.then(|| written.collect()),
        }
    }

    pub fn includes(&self, spec: &Spec) -> bool {
        let lacks_it = |written: &BTreeSet<Digest>| !written.contains(&spec.digest());
        spec.uses_out_dir()
            || spec.recording.is_none() && self.written.as_ref().is_some_and(lacks_it)
    }
}
