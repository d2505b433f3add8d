//! One run of the build script, step by step.

use crate::build_memory::BuildMemory;
use crate::cargo::{self, Package};
use crate::compilers::Goal;
use crate::drivers::Drivers;
use crate::find::{Conditions, Found, find, parse_declarations, target_files};
use crate::out_dir::OutDir;
use crate::precompiling::Precompiler;
use crate::programs;
use crate::settings::{Settings, TIMEOUT_VARIABLE, time_limit};
use crate::watched::Watched;
use clbake_driver::{CacheSettings, Store};
use clbake_entry::{Entry, Miss};
use clbake_source::{Digest, Hasher, Stamp, StampChecker};
use clbake_syntax::out_dir::{DISABLED, RAN_VARIABLE, record_name};
use clbake_syntax::{BuildRecord, Precompile, baked, judge};
use std::collections::BTreeSet;
use std::env;

/// Set by `cargo clbake`, which wants the records and runs the drivers itself.
pub const SURVEY_VARIABLE: &str = "CLBAKE_SURVEY";
const DOCS_RS: &str = "DOCS_RS";

pub fn run(settings: &Settings) -> Result<(), String> {
    cargo::watch_variables(
        [
            Precompile::VARIABLE,
            TIMEOUT_VARIABLE,
            SURVEY_VARIABLE,
            DOCS_RS,
        ]
        .into_iter()
        .chain(CacheSettings::VARIABLES),
    );
    let package = Package::from_environment()?;
    let foreign = package.is_foreign();
    let mode = mode(settings, foreign)?;
    let (cache, limit) = (
        settings.cache.or_environment()?,
        time_limit(settings.timeout)?,
    );
    let out = OutDir::open(&package.out_dir)?;
    let mut watched = Watched::new(&package);

    let found = declarations(settings, &package, &out, &mut watched)?;
    let (mut records, mut seen) = (Vec::new(), BTreeSet::new());
    let mut files = StampChecker::default();
    for (name, spec) in found
        .programs
        .into_iter()
        .filter(|(_, spec)| seen.insert(spec.digest()))
    {
        if let Some(analysis) = programs::analysis(&spec, &package, &out, &mut watched, &mut files)?
        {
            let outcomes = vec![Vec::new(); analysis.digests.len()];
            records.push(BuildRecord {
                name,
                spec,
                root: package.root.clone(),
                mode,
                foreign,
                analysis,
                outcomes,
            });
        }
    }
    watched.add_or_await(&package.root.join(baked::FOLDER));
    let baked = baked_entries(&package, &records, &found.disabled);

    if mode != Precompile::Off && !records.is_empty() {
        let drivers = Drivers::installed();
        cargo::watch_variables(drivers.variables.iter().map(String::as_str));
        watched.add_all(&drivers.paths);
        let scratch = package.out_dir.join("clbake-workers");
        let precompiler = Precompiler {
            memory: BuildMemory {
                out: &out,
                store: shared_store(&cache),
                baked: &baked,
            },
            goal: if mode == Precompile::Check {
                Goal::Verdict
            } else {
                Goal::Entry
            },
            scratch,
            limit,
            pool: Default::default(),
        };
        precompiler.ask_devices(&mut records, &drivers)?;
        if !foreign {
            precompiler.ask_clang(&records)?;
        }
    }

    let baked_programs: BTreeSet<Digest> = baked.iter().map(|entry| entry.program).collect();
    for record in &records {
        // Errors are the macro's to report: only it knows whether rustc compiles the declaration.
        let is_baked =
            |combination: usize| baked_programs.contains(&record.analysis.digests[combination]);
        for warning in judge(record, is_baked).warnings {
            cargo::warning(&warning);
        }
        out.put(&record_name(record.spec.digest()), record)?;
    }
    out.put(DISABLED, &found.disabled)?;
    out.tidy();
    watched.announce(&out.folder);
    cargo::set_variable(RAN_VARIABLE, &package.name);
    Ok(())
}

fn mode(settings: &Settings, foreign: bool) -> Result<Precompile, String> {
    let from_code = settings
        .mode
        .filter(|mode| !(foreign && *mode == Precompile::Require));
    Ok(match Precompile::or_environment(from_code)? {
        _ if [DOCS_RS, SURVEY_VARIABLE]
            .iter()
            .any(|name| env::var_os(name).is_some()) =>
        {
            Precompile::Off
        }
        Some(mode) => mode,
        None if Package::is_cross_build() => Precompile::Off,
        None => Precompile::Try,
    })
}

fn declarations(
    settings: &Settings,
    package: &Package,
    out: &OutDir,
    watched: &mut Watched,
) -> Result<Found, String> {
    let manifest = package.root.join("Cargo.toml");
    watched.add(&manifest);
    // Targets that the manifest does not name are in the usual folders, which are searched anyway.
    let name = format!(
        "{}.targets",
        Hasher::new("clbake targets")
            .value(&Stamp::of(&manifest))
            .finish()
    );
    let targets = out
        .get(&name)
        .unwrap_or_else(|| target_files(&package.root));
    out.put(&name, &targets)?;
    let mut found = find(&package.root, &targets, &Conditions::OfThisBuild);
    settings
        .declarations
        .iter()
        .try_for_each(|text| parse_declarations(text, &Conditions::OfThisBuild, &mut found))?;
    watched.add_all(&found.watched);
    Ok(found)
}

/// The sound baked entries. Warns of the others.
fn baked_entries(package: &Package, records: &[BuildRecord], disabled: &[String]) -> Vec<Entry> {
    let digests: Vec<Digest> = records
        .iter()
        .flat_map(|record| record.analysis.digests.clone())
        .collect();
    let mut entries = Vec::new();
    for file in baked::list(&package.root) {
        match file.claims(&digests).map(|index| file.open(digests[index])) {
            Some(Ok(entry)) => entries.push(entry),
            Some(Err(miss)) => cargo::warning(&file.damage_warning(&miss)),
            None if file.is_of_any(disabled) => {}
            None => cargo::warning(&file.stale_warning()),
        }
    }
    entries
}

/// A build writes outside `OUT_DIR` only where it was given a folder.
fn shared_store(cache: &CacheSettings) -> Option<Store> {
    cache.dir.as_ref()?;
    let warn = |miss: &Miss| {
        if *miss != Miss::CacheOff {
            cargo::warning(&format!("the cache is not used: {miss}"));
        }
    };
    Store::open(cache).inspect_err(warn).ok()
}
