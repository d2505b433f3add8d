//! What a built file, an entry or a folder of entries holds.

use crate::Result;
use crate::describe::{defines, entry_files};
use clbake_build::Error;
use clbake_coverage::{Holding, INVENTORY_MAGIC, Inventory, Limits, OtherVersion, id_of};
use clbake_data::Digest;
use clbake_entry::{EXTENSION, Entry, MAGIC, PACK_MAGIC, entries_at_start_of};
use memchr::memmem::find_iter;
use memmap2::Mmap;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

/// Of a file that is searched for the entries inside it.
const MAX_SEARCHED_BYTES: u64 = 4 << 30;

#[derive(Default)]
pub struct Contents {
    pub entries: Vec<Entry>,
    pub damaged: Vec<String>,
    /// Of the programs that are linked into a built file, as they were embedded.
    pub inventories: Vec<Inventory>,
    /// Whether it is a file that was searched, and no entry or folder of entries.
    pub is_built: bool,
    pub is_for_windows: bool,
}

impl Contents {
    pub fn at(path: &Path) -> Result<Self> {
        let unreadable = Error::on_file("read", path);
        let metadata = path.metadata().map_err(&unreadable)?;
        let mut contents = Self::default();
        if metadata.is_dir() {
            for file in entry_files(path)? {
                contents.open(&file);
            }
        } else if !metadata.is_file() {
            return Err(format!("`{}` is neither a file nor a folder", path.display()).into());
        } else if path.extension() == Some(EXTENSION.as_ref()) {
            contents.open(path);
        } else if metadata.len() > MAX_SEARCHED_BYTES {
            return Err(format!(
                "`{}` is larger than the limit of {} GiB",
                path.display(),
                MAX_SEARCHED_BYTES >> 30
            )
            .into());
        } else {
            let file = File::open(path).map_err(&unreadable)?;
            // SAFETY: the bytes are only searched and copied, and each copy is then verified.
            let bytes = unsafe { Mmap::map(&file) }.map_err(&unreadable)?;
            if bytes.starts_with(&MAGIC) {
                contents.open(path);
            } else if let Err(OtherVersion(version)) = contents.search(&bytes) {
                return Err(format!(
                    "`{}` was built with clbake {}, and this command is of {}; build it again, or use the command of that version",
                    path.display(),
                    version.escape_debug(),
                    env!("CARGO_PKG_VERSION")
                ).into());
            }
        }
        Ok(contents)
    }

    fn open(&mut self, path: &Path) {
        match Entry::open(path) {
            Ok(entry) => self.entries.push(entry),
            Err(miss) => self.damaged.push(format!("`{}`: {miss}", path.display())),
        }
    }

    fn search(&mut self, bytes: &[u8]) -> std::result::Result<(), OtherVersion> {
        self.is_built = true;
        self.is_for_windows = bytes.starts_with(b"MZ");
        for start in find_iter(bytes, &MAGIC).chain(find_iter(bytes, &PACK_MAGIC)) {
            self.entries.extend(entries_at_start_of(&bytes[start..]));
        }
        for start in find_iter(bytes, &INVENTORY_MAGIC) {
            let found = Inventory::at_start_of(&bytes[start..]).transpose()?;
            self.inventories.extend(found);
        }
        self.inventories
            .sort_by_cached_key(|one| (one.package.clone(), one.name.clone(), one.embedded()));
        self.inventories.dedup();
        Ok(())
    }

    /// Every program, with only the entries that are really here. In a folder, only the entries
    /// tell of the programs.
    pub fn programs(&self) -> Vec<Inventory> {
        let mut present = BTreeMap::<Digest, BTreeSet<String>>::new();
        for entry in self
            .entries
            .iter()
            .filter(|one| one.check_compiler().is_ok())
        {
            let targets = present.entry(entry.program).or_default();
            targets.insert(id_of(&entry.header.target));
        }
        let mut programs = self.inventories.clone();
        if programs.is_empty() {
            programs = self.inventories_from_entries();
        }
        for holding in programs.iter_mut().flat_map(|one| &mut one.combinations) {
            let targets = present.get(&holding.digest);
            holding.keep_entries(|id| targets.is_some_and(|targets| targets.contains(id)));
        }
        programs
    }

    fn inventories_from_entries(&self) -> Vec<Inventory> {
        let mut by_name = BTreeMap::<&str, BTreeMap<Digest, Holding>>::new();
        for entry in &self.entries {
            let holdings = by_name.entry(&entry.header.name).or_default();
            let holding = holdings.entry(entry.program).or_insert_with(|| Holding {
                defines: defines(entry).unwrap_or_default().join(", "),
                digest: entry.program,
                made: Vec::new(),
                reasons: Vec::new(),
                doubts: Vec::new(),
                is_passed_over: false,
            });
            holding
                .made
                .push((id_of(&entry.header.target), Limits::of_loose(&entry.header)));
        }
        let mut inventories = Vec::new();
        for (name, holdings) in by_name {
            let mut combinations = Vec::from_iter(holdings.into_values());
            combinations.sort_by(|a, b| a.defines.cmp(&b.defines));
            if let [only] = &mut combinations[..] {
                only.defines.clear();
            }
            inventories.push(Inventory {
                name: name.into(),
                combinations,
                ..Inventory::default()
            });
        }
        inventories
    }

    /// The names of the entries that no linked program accounts for.
    pub fn strays(&self) -> BTreeSet<&str> {
        let known: BTreeSet<&str> = self.inventories.iter().map(|one| &*one.name).collect();
        let holdings = self.inventories.iter().flat_map(|one| &one.combinations);
        let digests: BTreeSet<Digest> = holdings.map(|holding| holding.digest).collect();
        let mut strays = BTreeSet::new();
        for entry in &self.entries {
            if !digests.contains(&entry.program) && !known.contains(&*entry.header.name) {
                strays.insert(&*entry.header.name);
            }
        }
        strays
    }
}
