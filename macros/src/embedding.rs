//! Judges the build script's outcomes, and picks the entries to embed. Each is verified here.

use crate::findings::{Findings, Package};
use clbake_entry::{Entry, Key, Reach};
use clbake_syntax::{Precompile, ProgramSyntax, Verdict, baked, judge};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Default)]
pub struct Embedding {
    pub entries: Vec<PathBuf>,
    /// Why a declared combination may have no entry, for `builds()` to tell.
    pub why_none: &'static str,
    pub crashed_platforms: Vec<String>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    keys: BTreeSet<Key>,
    covered: BTreeSet<usize>,
}

impl Embedding {
    pub fn choose(package: &Package, declared: &ProgramSyntax, findings: &Findings) -> Self {
        let record = findings.record.as_ref();
        let mode = record
            .map(|record| record.mode)
            .or(package.mode)
            .unwrap_or(Precompile::Try);
        let why_none = match (record, mode) {
            (None, _) if package.build_folder.is_none() => {
                "the package's build.rs does not call `clbake_build::precompile()`"
            }
            (None, _) => "build.rs did not see this declaration",
            (_, Precompile::Off) => {
                "precompiling was off (by CLBAKE_PRECOMPILE, or for a cross build)"
            }
            (_, Precompile::Check) => "CLBAKE_PRECOMPILE was `check`",
            (Some(record), _) if record.outcomes.iter().all(Vec::is_empty) => {
                "the build machine had no OpenCL device for this program"
            }
            _ => "no driver on the build machine gave a binary",
        };
        let mut embedding = Self {
            why_none,
            ..Self::default()
        };
        embedding.add_built(package, declared, findings);
        let baked = embedding.add_baked(package, declared, findings);
        match record {
            Some(record) => {
                embedding.errors = judge(record, |combination| baked.contains(&combination)).errors;
                embedding.crashed_platforms = record.crashed_platforms().into_iter().map(String::from).collect();
            }
            None if package.build_folder.is_some() => embedding.warnings.push(format!(
                "`{}` was not precompiled, because build.rs did not see it. Build again; if this stays, as for a \
                 declaration that another macro makes, pass it to `clbake_build::Build::declare`",
                declared.name
            )),
            None => {}
        }
        let uncovered = (declared.spec.incomplete..findings.analysis.digests.len())
            .find(|index| !embedding.covered.contains(index));
        if let (Precompile::Require, Some(index), true) =
            (mode, uncovered, embedding.errors.is_empty())
        {
            embedding.errors.push(format!(
                "a precompiled binary is required, and {} has none: {why_none}",
                declared.spec.describe(&declared.name, index)
            ));
        }
        if mode == Precompile::Check {
            embedding.entries.clear();
        }
        embedding
    }

    fn add(&mut self, combination: usize, entry: &Entry, path: PathBuf) {
        self.covered.insert(combination);
        if self.keys.insert(entry.key) || matches!(entry.header.reach, Reach::Portable(_)) {
            self.entries.push(path);
        }
    }

    fn add_built(&mut self, package: &Package, declared: &ProgramSyntax, findings: &Findings) {
        let (Some(record), Some(build_folder)) = (&findings.record, &package.build_folder) else {
            return;
        };
        for (combination, (outcomes, digest)) in record
            .outcomes
            .iter()
            .zip(&findings.analysis.digests)
            .enumerate()
        {
            for outcome in outcomes {
                let Verdict::Accepted(Some(name)) = &outcome.verdict else {
                    continue;
                };
                match Entry::open(&build_folder.join(name)) {
                    Ok(entry) if entry.program == *digest => {
                        self.add(combination, &entry, build_folder.join(name))
                    }
                    _ => package.report_missed(declared),
                }
            }
        }
    }

    /// Returns the combinations that have a baked entry.
    fn add_baked(
        &mut self,
        package: &Package,
        declared: &ProgramSyntax,
        findings: &Findings,
    ) -> BTreeSet<usize> {
        let digests = &findings.analysis.digests;
        let (mut combinations, mut warnings) = (BTreeSet::new(), Vec::new());
        for file in baked::list(&package.root) {
            match file
                .claims(digests)
                .map(|combination| (combination, file.open(digests[combination])))
            {
                Some((combination, Ok(entry))) => {
                    combinations.insert(combination);
                    self.add(combination, &entry, file.path);
                }
                Some((_, Err(miss))) => warnings.push(file.damage_warning(&miss)),
                None if file.name == baked::file_stem(&declared.name) => {
                    warnings.push(file.stale_warning())
                }
                None => {}
            }
        }
        // A build script sees all declarations, and so knows better which entries are stale.
        if package.build_folder.is_none() {
            self.warnings.extend(warnings);
        }
        combinations
    }
}
