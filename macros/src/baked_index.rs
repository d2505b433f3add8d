//! A package's baked files and their records, read once for a declaration or for a whole bundle.

use crate::coverage::Records;
use crate::findings::Package;
use clbake_coverage::baked::{BakedFile, claim_of};
use clbake_data::Digest;
use clbake_source::file_stem;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

pub struct BakedIndex<'p> {
    pub package: &'p Package,
    /// Of the programs that it is read for, as files' names have them.
    names: BTreeSet<String>,
    files: BTreeMap<Option<u64>, Vec<BakedFile>>,
    /// Without `require`, and with it.
    records: [OnceCell<Records>; 2],
}

impl<'p> BakedIndex<'p> {
    pub fn new<'n>(package: &'p Package, names: impl IntoIterator<Item = &'n String>) -> Self {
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
    pub fn stale_warnings(&self, current: &[Digest]) -> Vec<String> {
        if self.package.build_folder.is_some() {
            return Vec::new();
        }
        let current: BTreeSet<u64> = current.iter().copied().map(claim_of).collect();
        let is_stale = |file: &&BakedFile| {
            self.names.contains(&file.name)
                && file.claim().is_none_or(|claim| !current.contains(&claim))
                && file.is_stale_under(None)
        };
        let stale = self.files.values().flatten().filter(is_stale);
        stale.map(BakedFile::stale_warning).collect()
    }
}
