//! A package that a command works on, with its programs.

use crate::Result;
use crate::generated::Generated;
use clbake_build::__private::{
    CompileJob, Destination, ResultStore, Shortfall, TargetList, requested,
};
use clbake_coverage::BuildRecord;
use clbake_coverage::baked::Folder;
use clbake_coverage::{AcceptedGap, OldestDrivers, RequestedTargets, Subject};
use clbake_data::{Digest, LocalSizes};
use clbake_source::Tree;
use clbake_syntax::MemberPath;
use std::path::PathBuf;

pub struct Package {
    pub name: String,
    pub root: PathBuf,
    /// Where its entries are kept: for a dependency, in the application.
    pub folder: Folder,
    /// The offline targets to bake: for a dependency, the application's.
    pub targets: TargetList,
    /// Likewise.
    pub accepted_gaps: Vec<AcceptedGap>,
    /// Likewise.
    pub oldest_drivers: OldestDrivers,
    /// Whether `targets` is the workspace's, and the package may be published.
    pub publishes_inherited_targets: bool,
    /// If it is an application, the libraries that `targets` does not reach.
    pub shortfall: Option<Shortfall>,
    pub member_path: MemberPath,
    pub build_script: Option<PathBuf>,
    /// Those that it gives to `share_headers`.
    pub shared_folders: Vec<PathBuf>,
    pub calls_precompile: bool,
    pub programs: Vec<(BuildRecord, Tree)>,
    /// The names of the programs that the selected features switch off.
    pub disabled: Vec<String>,
    pub generated: Generated,
    /// What keeps builds from finding `folder`.
    pub set_up_problem: Option<String>,
    /// What its builds and earlier commands have compiled.
    pub store: ResultStore,
}

/// One combination of one program's defines.
#[derive(Clone, Copy)]
pub struct PackageCombination<'a> {
    pub record: &'a BuildRecord,
    pub tree: &'a Tree,
    pub index: usize,
}

impl<'a> PackageCombination<'a> {
    pub fn digest(&self) -> Digest {
        self.record.analysis.digests[self.index]
    }

    pub fn local_sizes(&self) -> &LocalSizes {
        &self.record.analysis.local_sizes[self.index]
    }

    pub fn subject(&self) -> Subject<'a> {
        Subject::of(self.record, self.index)
    }

    pub fn describe(&self) -> String {
        self.record.spec.describe(&self.record.name, self.index)
    }
}

impl Package {
    pub fn combinations(&self) -> Vec<PackageCombination<'_>> {
        let mut all = Vec::new();
        for (record, tree) in &self.programs {
            for index in 0..record.analysis.digests.len() {
                all.push(PackageCombination {
                    record,
                    tree,
                    index,
                });
            }
        }
        all
    }

    /// With no compiler's outcome yet. Whoever runs the command wants to hear of every error.
    pub fn records(&self) -> Vec<BuildRecord> {
        let mut records = Vec::new();
        for (record, _) in &self.programs {
            records.push(BuildRecord {
                outcomes: vec![Vec::new(); record.analysis.digests.len()],
                foreign: false,
                requested: self.requested_by(record),
                ..record.clone()
            });
        }
        records
    }

    pub fn requested_by(&self, program: &BuildRecord) -> RequestedTargets {
        requested(
            &self.targets,
            &self.accepted_gaps,
            &self.oldest_drivers,
            &self.name,
            &program.name,
        )
    }

    pub fn combination_of(&self, compile_job: &CompileJob<'_>) -> PackageCombination<'_> {
        let (record, tree) = &self.programs[compile_job.program];
        PackageCombination {
            record,
            tree,
            index: compile_job.combination,
        }
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("Cargo.toml")
    }
}

/// For a command that wants only the compilers' verdicts.
impl Destination for Package {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree> {
        Ok(self.combination_of(job).tree.clone())
    }

    fn store(&self) -> &ResultStore {
        &self.store
    }
}
