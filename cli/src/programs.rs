//! Reads a package's programs: from its build script's records, or else from its files.

use crate::Result;
use crate::survey::Surveyed;
use clbake_build::__private::{Cfgs, Found, Manifest, find, tree_from_copies};
use clbake_coverage::BuildRecord;
use clbake_source::Tree;
use clbake_syntax::{
    Analysed, MemberPath, Precompile, SharedHeaders, Source, SourceAnalysis, out_dir,
};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct PackagePrograms {
    pub enabled: Vec<(BuildRecord, Tree)>,
    /// The names of those that the selected features switch off.
    pub disabled: Vec<String>,
}

impl PackagePrograms {
    /// Tells `member_path` what the names in these programs' messages stand for.
    pub fn add_names_to(&self, member_path: &mut MemberPath, root: &Path) {
        let mut has_inline = false;
        for (record, _) in &self.enabled {
            member_path.add_files(&record.name, &record.analysis);
            let mut sources = record.spec.sources.iter();
            has_inline |= sources.any(|source| matches!(source, Source::Inline(_)));
        }
        if has_inline {
            for (program, index, source) in declarations(root).inline {
                member_path.add_inline(&program, index, source);
            }
        }
    }
}

pub fn read(package: &Surveyed) -> Result<PackagePrograms> {
    let mut programs = match &package.out_dir {
        Some(out) if package.calls_precompile => from_records(&out.join(out_dir::FOLDER))?,
        out => from_files(&package.root, out.as_deref()),
    };
    programs
        .enabled
        .sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    Ok(programs)
}

/// The folders of headers that the package with this `links` shares, and does not generate.
pub fn shared_folders(package: &Surveyed, links: Option<&str>) -> Vec<PathBuf> {
    let (Some(out), true) = (&package.out_dir, package.calls_precompile) else {
        return Vec::new();
    };
    let libraries = SharedHeaders::read_all(out).unwrap_or_default();
    let mut folders = Vec::new();
    for (owner, folder) in libraries.into_iter().flat_map(|one| one.folders) {
        if Some(&*owner) == links && !folder.starts_with(out) {
            folders.push(folder);
        }
    }
    folders
}

/// Under any features.
pub fn declarations(root: &Path) -> Found {
    find(root, &Manifest::of(root).roots, &Cfgs::Unknown)
}

fn from_records(build_folder: &Path) -> Result<PackagePrograms> {
    let unreadable = |path: &Path| {
        format!(
            "cannot read `{}`; cargo-clbake {} needs the same version of clbake-build",
            path.display(),
            env!("CARGO_PKG_VERSION")
        )
    };
    let mut programs = PackagePrograms::default();
    let listing = build_folder
        .read_dir()
        .map_err(|_| unreadable(build_folder))?;
    for item in listing.flatten() {
        let path = item.path();
        if path.extension() != Some(out_dir::RECORD.as_ref()) {
            continue;
        }
        let record: BuildRecord = out_dir::read_checked(&path).ok_or_else(|| unreadable(&path))?;
        // The name holds the version that wrote it.
        if !path.ends_with(out_dir::record_name(record.spec.digest())) {
            return Err(unreadable(&path).into());
        }
        let tree = tree_from_copies(build_folder, &record.analysis)?;
        programs.enabled.push((record, tree));
    }
    programs.disabled =
        out_dir::read_checked(&build_folder.join(out_dir::DISABLED)).unwrap_or_default();
    Ok(programs)
}

/// `cargo check` has passed, so a declaration with a mistake is one that rustc does not compile.
fn from_files(root: &Path, out_dir: Option<&Path>) -> PackagePrograms {
    let mut programs = PackagePrograms::default();
    let mut found = declarations(root);
    found.read_bundles(root, out_dir);
    for (name, spec) in found.programs {
        let Analysed::Sound(analysis, tree) = SourceAnalysis::take(&spec, root, out_dir) else {
            continue;
        };
        let record = BuildRecord {
            name,
            spec,
            root: root.into(),
            mode: Precompile::Off,
            foreign: false,
            requested: Default::default(),
            analysis: *analysis,
            outcomes: Vec::new(),
            packs: Vec::new(),
        };
        programs.enabled.push((record, tree));
    }
    programs
}
