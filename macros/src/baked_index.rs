//! A package's baked files and their records, read once for a declaration or for a whole bundle.

use crate::coverage::Records;
use crate::findings::MacroPackage;
use clbake_coverage::baked::{BakedFile, claim_of};
use clbake_coverage::{BakedBy, StaleEntries};
use clbake_data::Digest;
use clbake_source::file_stem;
use clbake_syntax::{SourceAnalysis, out_dir};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

pub struct BakedIndex<'p> {
    pub package: &'p MacroPackage,
    /// Of the programs that it is read for, as files' names have them.
    names: BTreeSet<String>,
    files: BTreeMap<Option<u64>, Vec<BakedFile>>,
    /// Without `require`, and with it.
    records: [OnceCell<Records>; 2],
}

impl<'p> BakedIndex<'p> {
    pub fn new<'n>(package: &'p MacroPackage, names: impl IntoIterator<Item = &'n String>) -> Self {
        let mut files = BTreeMap::<Option<u64>, Vec<BakedFile>>::new();
        for file in package
            .baked_folders
            .iter()
            .flat_map(|folder| folder.list())
        {
            files.entry(file.claim()).or_default().push(file);
        }
        Self {
            package,
            names: names.into_iter().map(|name| file_stem(name)).collect(),
            files,
            records: Default::default(),
        }
    }

    pub fn files_of(&self, program: Digest) -> &[BakedFile] {
        self.files
            .get(&Some(claim_of(program)))
            .map_or(&[], Vec::as_slice)
    }

    pub fn records(&self, is_required: bool) -> &Records {
        self.records[usize::from(is_required)]
            .get_or_init(|| Records::read(self.package, &self.names, is_required))
    }

    /// `current` are all the digests of its programs. A build script sees every declaration, and so
    /// is left to warn where there is one.
    pub fn stale_warnings(
        &self,
        current: &[Digest],
        analysis: Option<&SourceAnalysis>,
    ) -> Vec<String> {
        if self.package.build_folder.is_some() {
            return Vec::new();
        }
        let stale = self.stale(current, analysis);
        stale.iter().map(StaleEntries::warning).collect()
    }

    /// `analysis` is that of its program, unless it is read for a bundle.
    pub fn stale(
        &self,
        current: &[Digest],
        analysis: Option<&SourceAnalysis>,
    ) -> Vec<StaleEntries> {
        let current: BTreeSet<u64> = current.iter().copied().map(claim_of).collect();
        let mut files = Vec::from_iter(self.files.values().flatten().filter(|file| {
            self.names.contains(&file.name)
                && file.claim().is_none_or(|claim| !current.contains(&claim))
        }));
        match &self.package.build_folder {
            _ if files.is_empty() => {}
            // Another module can have the same name.
            Some(build_folder) => {
                let stale: Vec<String> =
                    out_dir::read_checked(&build_folder.join(out_dir::STALE)).unwrap_or_default();
                files.retain(|file| stale.contains(&file.shown));
            }
            None => files.retain(|file| file.is_stale_under(None)),
        }
        let mut groups = Vec::new();
        for folder in &self.package.baked_folders {
            let own = files
                .iter()
                .filter(|file| file.path.parent() == Some(&folder.path));
            let owner = BakedBy {
                package: &self.package.name,
                is_foreign: self.package.is_foreign,
                folder,
            };
            groups.extend(StaleEntries::group(owner, own.copied(), |_| analysis));
        }
        groups
    }
}
