//! One run of the build script, step by step.

use crate::baked_entries::BakedEntries;
use crate::build_output::BuildOutput;
use crate::cargo::{self, ScriptPackage};
use crate::compilers::{Goal, OfflineCompiler, SEARCH_VARIABLES, TargetList};
use crate::dependencies::{Application, libraries_of};
use crate::drivers::Drivers;
use crate::error::Error;
use crate::find::{Cfgs, Found, find, parse_declarations};
use crate::leftovers::remove_leftover_recordings;
use crate::manifest::Manifest;
use crate::out_dir::OutDir;
use crate::packing::pack_entries;
use crate::planner::{ResultStore, build_folder_of};
use crate::precompiling::Precompiler;
use crate::programs;
use crate::requested::{note_unknown_targets, requested, warnings_of_gaps};
use crate::settings::{
    DRIVERS_VARIABLE, GAPS_VARIABLE, Settings, TARGETS_VARIABLE, TIMEOUT_VARIABLE, accepted_gaps,
    oldest_drivers, target_list, time_limit,
};
use crate::shared_headers;
use crate::watched::Watched;
use clbake_coverage::{AcceptedGap, OldestDrivers};
use clbake_coverage::{BuildRecord, Complaints, judge};
use clbake_data::wire::Wire;
use clbake_driver::CacheSettings;
use clbake_source::Stamp;
use clbake_syntax::out_dir::{
    DISABLED, RAN_VARIABLE, RERUN_VARIABLE, SHARED_HEADERS, STALE, record_name,
};
use clbake_syntax::{Location, MemberPath, Precompile, Spec, StampChecker};
use std::collections::BTreeSet;
use std::env;
use std::path::Path;

/// Set by `cargo clbake`, which wants the records and runs the drivers itself.
pub const SURVEY_VARIABLE: &str = "CLBAKE_SURVEY";
/// Set by `cargo clbake build`, whose list no package may replace, and which verifies the result.
pub const RELEASE_VARIABLE: &str = "CLBAKE_RELEASE";
const NEVER_THERE: &str = "clbake tries again after a compiler failed";
const DOCS_RS: &str = "DOCS_RS";

pub fn run(settings: &Settings) -> Result<(), Error> {
    watch_settings();
    let package = ScriptPackage::from_environment()?;
    let foreign = package.is_foreign();

    let (cache, limit) = (
        settings.cache.or_environment()?,
        time_limit(settings.timeout)?,
    );
    let out = OutDir::open(&package.out_dir)?;
    let build_folder = build_folder_of(&package.out_dir, &env::var("TARGET").unwrap_or_default());
    let mut watched = Watched::new(&package);

    let manifest = manifest(&package, &out, &mut watched)?;
    let lists = Lists::read(settings, &manifest, foreign)?;
    let targets = &lists.targets;
    for warning in &manifest.warnings {
        cargo::warning(warning);
    }
    let workspace = manifest.workspace.as_deref().and_then(Path::parent);
    let mut member_path = MemberPath::new(workspace.unwrap_or(&package.root), &package.root);
    let (mode, uses_devices) = mode(settings, foreign, targets)?;

    let libraries = shared_headers::exchange(&settings.shared_headers, &package)?;
    out.put_bytes(SHARED_HEADERS, &libraries.to_bytes())?;
    let found = declarations(settings, &package, &manifest, &mut watched)?;
    let mut records = analyse(found.programs, &package, &lists, mode, &out, &mut watched)?;
    for record in &records {
        member_path.add_files(&record.name, &record.analysis);
    }
    for (program, index, source) in found.inline {
        member_path.add_inline(&program, index, source);
    }
    let baked = BakedEntries::read(&package, &records, &found.disabled, &mut watched)?;
    if mode != Precompile::Off && manifest.is_application && !foreign {
        let application = Application {
            name: &package.name,
            targets,
            accepted_gaps: &lists.gaps,
            programs: records.iter().map(|record| &record.spec).collect(),
        };
        check_libraries(&application, &package, &manifest, mode, &mut watched)?;
    }

    if mode != Precompile::Off && !records.is_empty() {
        let drivers = uses_devices.then(|| installed_drivers(&mut watched));
        let scratch = package.out_dir.join("clbake-workers");
        let precompiler = Precompiler {
            destination: BuildOutput {
                out: &out,
                store: ResultStore::open(&cache, build_folder, &package.name, &package.root)
                    .or_within(&package.out_dir),
                mode,
                is_unoptimised_dev_build: is_unoptimised_dev_build(),
                baked: &baked,
                verified: Default::default(),
            },
            goal: if mode == Precompile::Check {
                Goal::Verdict
            } else {
                Goal::Entry
            },
            member_path: &member_path,
            scratch,
            limit,
            pool: Default::default(),
        };
        let offline = offline_compilers(targets, &precompiler, &mut watched)?;
        compile(
            &mut records,
            &precompiler,
            drivers.as_ref(),
            &offline,
            &package,
        )?;
    }

    warn_of_outcomes(&records, &baked, &member_path);
    baked.hand_on_losses(&package, &records);
    out.put(STALE, &baked.stale_files())?;
    for record in &records {
        out.put(&record_name(record.spec.digest()), record)?;
    }
    retry_after_failures(&records);
    out.put(DISABLED, &found.disabled)?;
    out.tidy();
    watched.announce(&out.folder, build_folder.is_some());
    cargo::set_variable(RAN_VARIABLE, &package.name);
    Ok(())
}

fn watch_settings() {
    cargo::watch_variables(
        [
            Precompile::VARIABLE,
            TIMEOUT_VARIABLE,
            TARGETS_VARIABLE,
            GAPS_VARIABLE,
            DRIVERS_VARIABLE,
            SURVEY_VARIABLE,
            RELEASE_VARIABLE,
            RERUN_VARIABLE,
            DOCS_RS,
        ]
        .into_iter()
        .chain(CacheSettings::VARIABLES),
    );
}

/// What the package's programs must have code for.
struct Lists {
    targets: TargetList,
    gaps: Vec<AcceptedGap>,
    oldest: OldestDrivers,
}

impl Lists {
    /// A mistake in a downloaded package's manifest does not stop the application's build.
    fn read(settings: &Settings, manifest: &Manifest, foreign: bool) -> Result<Self, Error> {
        let targets = offline_targets(settings, manifest, foreign)?;
        let gaps = match accepted_gaps(manifest) {
            Err(_) if foreign => accepted_gaps(&Manifest::default())?,
            gaps => gaps?,
        };
        let oldest = match oldest_drivers(manifest) {
            Err(_) if foreign => oldest_drivers(&Manifest::default())?,
            oldest => oldest?,
        };
        Ok(Self {
            targets,
            gaps,
            oldest,
        })
    }
}

/// A record for each distinct program, with no outcome yet.
fn analyse(
    declared: Vec<(String, Spec)>,
    package: &ScriptPackage,
    lists: &Lists,
    mode: Precompile,
    out: &OutDir,
    watched: &mut Watched,
) -> Result<Vec<BuildRecord>, Error> {
    let Lists {
        targets,
        gaps,
        oldest,
    } = lists;
    let foreign = package.is_foreign();
    let (mut records, mut seen) = (Vec::new(), BTreeSet::new());
    let mut files = StampChecker::default();
    for (name, spec) in declared
        .into_iter()
        .filter(|(_, spec)| seen.insert(spec.digest()))
    {
        if let Some(analysis) = programs::analysis(&spec, package, out, watched, &mut files)? {
            let outcomes = vec![Vec::new(); analysis.digests.len()];
            records.push(BuildRecord {
                requested: requested(targets, gaps, oldest, &package.name, &name),
                name,
                spec,
                root: package.root.clone(),
                mode,
                foreign,
                analysis,
                outcomes,
                packs: Vec::new(),
            });
        }
    }
    Ok(records)
}

fn installed_drivers(watched: &mut Watched) -> Drivers {
    let drivers = Drivers::installed();
    cargo::watch_variables(drivers.variables.iter().map(String::as_str));
    watched.add_all(&drivers.paths);
    drivers
}

fn compile(
    records: &mut [BuildRecord],
    precompiler: &Precompiler<'_>,
    drivers: Option<&Drivers>,
    offline: &[OfflineCompiler],
    package: &ScriptPackage,
) -> Result<(), Error> {
    let BuildOutput { baked, mode, .. } = precompiler.destination;
    precompiler.ask(records, drivers, offline)?;
    note_unknown_targets(records, offline);
    let made = |record: &BuildRecord, combination| baked.made_for(record, combination);
    for warning in warnings_of_gaps(&package.name, records, &baked.records, made) {
        cargo::warning(&warning);
    }
    if mode != Precompile::Check {
        pack_entries(records, precompiler)?;
    }
    if !package.is_foreign() {
        precompiler.ask_clang(records)?;
    }
    if let Some(warning) = precompiler.destination.store.warning() {
        cargo::warning(&warning);
    }
    Ok(())
}

fn warn_of_outcomes(records: &[BuildRecord], baked: &BakedEntries, member_path: &MemberPath) {
    let mut shown = BTreeSet::new();
    for record in records {
        // Errors are the macro's to report: only it knows whether rustc compiles the declaration.
        let is_baked = |combination: usize| baked.has_any(record.analysis.digests[combination]);
        let Complaints {
            mut warnings,
            unwanted,
            ..
        } = judge(record, false, is_baked);
        for (message, leaves_none) in unwanted {
            if leaves_none {
                warnings.push(message);
            } else {
                eprintln!("clbake: {message}");
            }
        }
        for warning in warnings {
            if shown.insert(warning.clone()) {
                cargo::warning(&member_path.locate_in(&record.name, &warning));
            }
        }
    }
}

/// Cargo would remember a compiler's transient failure as a finished run. It reruns a script that watches a missing file.
fn retry_after_failures(records: &[BuildRecord]) {
    let mut failures = records.iter().flat_map(BuildRecord::failures);
    if failures.any(|outcome| outcome.platform.is_none()) {
        cargo::watch_path(Path::new(NEVER_THERE));
    }
}

/// Warns of libraries that the application's list does not reach.
fn check_libraries(
    application: &Application<'_>,
    package: &ScriptPackage,
    manifest: &Manifest,
    mode: Precompile,
    watched: &mut Watched,
) -> Result<(), Error> {
    if application.targets.is_empty() || env::var_os(RELEASE_VARIABLE).is_some() {
        return Ok(());
    }
    if let Some(workspace) = &manifest.workspace {
        watched.add(&workspace.with_file_name("Cargo.lock"));
    }
    match libraries_of(package, watched).map(|found| application.shortfall(&found)) {
        Ok(None) => {}
        Ok(Some(shortfall)) if shortfall.is_total && mode == Precompile::Require => {
            return Err(shortfall.message.into());
        }
        Ok(Some(shortfall)) => cargo::warning(&shortfall.message),
        Err(cause) => cargo::warning(&format!(
            "cannot tell whether the listed targets reach the dependencies' kernels ({cause}); `cargo clbake verify` can"
        )),
    }
    Ok(())
}

/// The mode, and whether this machine's own devices are compiled for.
fn mode(
    settings: &Settings,
    foreign: bool,
    targets: &TargetList,
) -> Result<(Precompile, bool), Error> {
    let from_code = match settings.mode {
        Some(Precompile::Require) if foreign => None,
        mode => mode,
    };
    let chosen = Precompile::or_environment(from_code)?;
    if env::var_os(DOCS_RS).is_some() || env::var_os(SURVEY_VARIABLE).is_some() {
        return Ok((Precompile::Off, false));
    }
    let may_skip_code = is_unoptimised_dev_build() && env::var_os(RELEASE_VARIABLE).is_none();
    Ok(match chosen.unwrap_or(Precompile::Quick) {
        Precompile::Quick if ScriptPackage::is_cross_build() && targets.is_empty() => {
            (Precompile::Off, false)
        }
        Precompile::Quick if ScriptPackage::is_cross_build() => (Precompile::Try, false),
        Precompile::Quick if !may_skip_code => (Precompile::Try, true),
        mode => (mode, true),
    })
}

fn offline_targets(
    settings: &Settings,
    manifest: &Manifest,
    foreign: bool,
) -> Result<TargetList, Error> {
    // A survey is to tell what a release would be built for.
    let is_release = cargo::is_release() || env::var_os(SURVEY_VARIABLE).is_some();
    if !foreign && env::var_os(RELEASE_VARIABLE).is_some() {
        let from_code = target_list(settings.targets.as_deref(), manifest, is_release)?;
        let applications = target_list(None, manifest, is_release)?;
        return Ok(TargetList::parse(&[
            from_code.to_variable(),
            applications.to_variable(),
        ])?);
    }
    if !foreign {
        return target_list(settings.targets.as_deref(), manifest, is_release);
    }
    // An application has the last word on its dependencies, and their mistakes do not stop it.
    if env::var_os(TARGETS_VARIABLE).is_some_and(|list| !list.is_empty()) {
        return target_list(None, &Manifest::default(), false);
    }
    Ok(target_list(settings.targets.as_deref(), manifest, is_release).unwrap_or_default())
}

fn offline_compilers(
    targets: &TargetList,
    precompiler: &Precompiler<'_>,
    watched: &mut Watched,
) -> Result<Vec<OfflineCompiler>, Error> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let selection = targets.select(precompiler.pool()?);
    cargo::watch_variables(SEARCH_VARIABLES);
    watched.add_all(&selection.paths);
    for path in &selection.awaited {
        watched.add_or_await(path);
    }
    for warning in &selection.warnings {
        cargo::warning(warning);
    }
    Ok(selection.compilers)
}

/// Asks Cargo only when the package's manifest or its workspace's has changed.
fn manifest(
    package: &ScriptPackage,
    out: &OutDir,
    watched: &mut Watched,
) -> Result<Manifest, Error> {
    const NAME: &str = "package.manifest";
    let own = package.root.join("Cargo.toml");
    let stamps_of = |manifest: &Manifest| -> Vec<Stamp> {
        manifest
            .workspace
            .iter()
            .chain([&own])
            .map(|path| Stamp::of(path))
            .collect()
    };
    let manifest = match out.get::<(Manifest, Vec<Stamp>)>(NAME) {
        Some((earlier, stamps)) if stamps == stamps_of(&earlier) => earlier,
        _ => {
            let manifest = Manifest::of(&package.root);
            out.put(NAME, &(manifest.clone(), stamps_of(&manifest)))?;
            manifest
        }
    };
    watched.add_all(manifest.workspace.iter().chain([&own]));
    Ok(manifest)
}

fn declarations(
    settings: &Settings,
    package: &ScriptPackage,
    manifest: &Manifest,
    watched: &mut Watched,
) -> Result<Found, Error> {
    let mut found = find(&package.root, &manifest.roots, &Cfgs::OfThisBuild);
    settings
        .declarations
        .iter()
        .try_for_each(|text| parse_declarations(text, &Cfgs::OfThisBuild, &mut found))?;
    watched.add_all(&found.watched);
    for (folder, _) in &found.bundles {
        let path = package
            .root
            .join(folder.path(Some(&package.out_dir)).unwrap_or_default());
        match folder {
            Location::OutDir(_) => remove_leftover_recordings(&path),
            _ => watched.add_or_await(&path),
        }
    }
    found.read_bundles(&package.root, Some(&package.out_dir));
    Ok(found)
}

fn is_unoptimised_dev_build() -> bool {
    let is = |name: &str, value: &str| env::var_os(name).is_some_and(|found| found == value);
    is("PROFILE", "debug") && is("OPT_LEVEL", "0")
}
