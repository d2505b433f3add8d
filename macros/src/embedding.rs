//! Judges the build script's outcomes, and picks the entries to embed. Each is verified here.

use crate::baked_index::BakedIndex;
use crate::findings::{Findings, MacroPackage};
use clbake_coverage::{BuildRecord, judge};
use clbake_coverage::{EntryLimits, Evidence, Inventory, Limits, RequestedTargets, id_of};
use clbake_data::Digest;
use clbake_entry::{Entry, Key, Pack, Reach};
use clbake_syntax::out_dir::strip_checksum;
use clbake_syntax::{Precompile, ProgramSyntax, SourceAnalysis};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

#[derive(Default)]
pub struct Embedding {
    pub entries: Vec<PathBuf>,
    pub packs: Vec<PathBuf>,
    /// Why a declared combination may have no entry, for `builds()` to tell.
    pub why_none: String,
    pub inventory: Inventory,
    pub crashed_platforms: Vec<String>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    keys: BTreeSet<Key>,
    /// The program and the target's id of each entry in `packs`.
    packed: BTreeSet<(Digest, String)>,
    /// For each combination.
    made: Vec<EntryLimits>,
    /// The combinations that have a baked entry.
    baked: BTreeSet<usize>,
}

impl Embedding {
    pub fn choose(
        baked_index: &BakedIndex<'_>,
        declared: &ProgramSyntax,
        findings: &Findings,
    ) -> Self {
        let (package, record) = (baked_index.package, findings.record.as_ref());
        let mode = match record {
            Some(record) => record.mode,
            None => package.mode.unwrap_or(Precompile::Try),
        };
        let mut embedding = Self {
            why_none: why_none(package, record, mode).into(),
            made: vec![EntryLimits::new(); findings.analysis.digests.len()],
            ..Self::default()
        };
        embedding.add_built(package, declared, findings);
        embedding.add_baked(baked_index, &findings.analysis);
        if let Some(record) = record {
            embedding.errors =
                judge(record, false, |index| embedding.baked.contains(&index)).errors;
            for platform in record.crashed_platforms() {
                embedding.crashed_platforms.push(platform.into());
            }
        } else if package.build_folder.is_some() {
            embedding.warnings.push(format!(
                "`{}` was not precompiled, because build.rs did not see it. Build again; if this stays, as for a \
                 declaration that another macro makes, pass it to `clbake_build::Build::declare`",
                declared.name
            ));
        }
        if mode == Precompile::Check {
            embedding.entries.clear();
            embedding.made.fill(EntryLimits::new());
        }
        let records = baked_index.records(mode == Precompile::Require);
        let was_compiled = record.is_some() && !matches!(mode, Precompile::Off | Precompile::Check);
        embedding.inventory = Inventory::take(&Evidence {
            package: &package.name,
            name: &declared.name,
            spec: &declared.spec,
            requested: record.map_or(&RequestedTargets::default(), |record| &record.requested),
            digests: &findings.analysis.digests,
            made: &embedding.made,
            outcomes: record.map_or(&[], |record| &record.outcomes),
            stopped: &findings.analysis.stopped,
            records: &records.all,
            why_not_compiled: (!was_compiled).then_some(&embedding.why_none),
        });
        // Many of a bundle's programs can have one name, so its stale entries are nobody's.
        if declared.spec.recording.is_none() {
            embedding.note_stale(baked_index, &findings.analysis);
        }
        // The inventory is shipped, so it learns no path outside the package.
        let mut member_path = package.member_path_of(declared);
        embedding
            .inventory
            .reword_rejections(|words| member_path.locate_in(&declared.name, words));
        if mode == Precompile::Require && embedding.errors.is_empty() {
            embedding.errors.clone_from(&records.errors);
            if embedding.errors.is_empty() {
                let error = records.require(package, &embedding.inventory, &embedding.why_none);
                embedding.errors.extend(error);
            }
        }
        member_path.add_files(&declared.name, &findings.analysis);
        for error in &mut embedding.errors {
            *error = member_path.locate_in(&declared.name, error);
        }
        embedding
    }

    fn note_stale(&mut self, baked_index: &BakedIndex<'_>, analysis: &SourceAnalysis) {
        for stale in baked_index.stale(&analysis.digests, Some(analysis)) {
            self.inventory.note_stale(&stale);
            if self.baked.is_empty() {
                self.why_none = stale.notice();
            }
        }
    }

    fn add(&mut self, entry: &Entry, path: PathBuf) {
        if self.keys.insert(entry.key) || matches!(entry.header.reach, Reach::Portable(_)) {
            self.entries.push(path);
        }
    }

    fn add_pack(&mut self, path: PathBuf) -> Option<()> {
        let bytes = fs::read(&path).ok()?;
        let pack = Pack::at_start_of(strip_checksum(&bytes)?)?;
        for member in &pack.members {
            self.keys.insert(member.target.key(pack.program));
            self.packed.insert((pack.program, id_of(&member.target)));
        }
        self.packs.push(path);
        Some(())
    }

    fn add_built(&mut self, package: &MacroPackage, declared: &ProgramSyntax, findings: &Findings) {
        let (Some(record), Some(build_folder)) = (&findings.record, &package.build_folder) else {
            return;
        };
        for name in &record.packs {
            if self.add_pack(build_folder.join(name)).is_none() {
                package.report_missed(declared);
            }
        }
        for (combination, digest) in findings.analysis.digests.iter().enumerate() {
            for outcome in &record.outcomes[combination] {
                let Ok(Some(name)) = &outcome.verdict else {
                    continue;
                };
                if !self.packed.contains(&(*digest, outcome.target.clone())) {
                    let path = build_folder.join(name);
                    match Entry::open(&path) {
                        Ok(entry) if entry.program == *digest => self.add(&entry, path),
                        _ => {
                            package.report_missed(declared);
                            continue;
                        }
                    }
                }
                self.made[combination].insert(outcome.target.clone(), outcome.limits.clone());
            }
        }
    }

    fn add_baked(&mut self, baked_index: &BakedIndex<'_>, analysis: &SourceAnalysis) {
        let digests = &analysis.digests;
        // Several combinations can be one program.
        for (combination, digest) in digests.iter().enumerate() {
            let is_first = !digests[..combination].contains(digest);
            for file in baked_index.files_of(*digest) {
                match file.open(*digest) {
                    Ok(entry) => {
                        self.baked.insert(combination);
                        self.made[combination]
                            .entry(id_of(&entry.header.target))
                            .or_insert_with(|| Limits::of(&entry.header, analysis, combination));
                        if is_first {
                            self.add(&entry, file.path.clone());
                        }
                    }
                    // Where there is a build script, that has warned.
                    Err(miss) if is_first && baked_index.package.build_folder.is_none() => {
                        self.warnings.push(file.damage_warning(&miss));
                    }
                    Err(_) => {}
                }
            }
        }
    }
}

fn why_none(
    package: &MacroPackage,
    record: Option<&BuildRecord>,
    mode: Precompile,
) -> &'static str {
    let Some(record) = record else {
        return match package.build_folder {
            None => "the package's build.rs does not call `clbake_build::precompile()`",
            Some(_) => "build.rs did not see this declaration",
        };
    };
    match mode {
        Precompile::Off => "precompiling was off (by CLBAKE_PRECOMPILE, or for a cross build)",
        Precompile::Check => "CLBAKE_PRECOMPILE was `check`",
        _ if record.outcomes.iter().all(Vec::is_empty) => {
            "the build machine had no OpenCL device for this program"
        }
        Precompile::Quick
            if record
                .outcomes
                .iter()
                .flatten()
                .any(|one| one.verdict.is_ok()) =>
        {
            "a dev build only checks so large a program, unless CLBAKE_PRECOMPILE is `try`"
        }
        _ => "no driver on the build machine gave a binary",
    }
}
