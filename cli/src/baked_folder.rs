//! The state of a package's `clbake/` folder, and changes to it.

use crate::Result;
use crate::packages::{Combination, Package};
use clbake_driver::vendor;
use clbake_entry::{Entry, Identity, Key, Miss, Reach, publish};
use clbake_source::Digest;
use clbake_syntax::baked::{self, BakedFile};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::SystemTime;

#[derive(Default)]
pub struct BakedFolder {
    /// The entries of the programs as they are now.
    pub current: BTreeMap<Key, (BakedFile, Entry)>,
    pub stale: Vec<BakedFile>,
    pub damaged: Vec<(BakedFile, Miss)>,
    /// Every device that some entry was made for, stale or not.
    pub devices: Vec<Identity>,
}

impl BakedFolder {
    pub fn read(package: &Package) -> Self {
        let digests: Vec<Digest> = package
            .combinations()
            .iter()
            .map(Combination::digest)
            .collect();
        let mut folder = Self::default();
        for file in baked::list(&package.root) {
            let claimed = file.claims(&digests);
            if claimed.is_none() && file.is_of_any(&package.disabled) {
                continue;
            }
            let opened = claimed.map_or_else(
                || Entry::open(&file.path),
                |index| file.open(digests[index]),
            );
            if let Ok(entry) = &opened
                && let Some(device) = entry.header.target.identity()
                && !folder.devices.contains(device)
            {
                folder.devices.push(device.clone());
            }
            match (claimed, opened) {
                (None, _) => folder.stale.push(file),
                (_, Ok(entry)) => drop(folder.current.insert(entry.key, (file, entry))),
                (_, Err(miss)) => folder.damaged.push((file, miss)),
            }
        }
        folder
    }

    /// The entry under `key`, if it holds all that a build would make.
    pub fn finished(&self, key: Key, combination: Combination<'_>) -> Option<&Entry> {
        self.current
            .get(&key)
            .map(|(_, entry)| entry)
            .filter(|entry| vendor::is_complete(&entry.header, combination.local_sizes()))
    }

    /// Writes `entry` unless it is there already. Returns its file's name if it was written.
    pub fn put(
        &self,
        package: &Package,
        combination: Combination<'_>,
        entry: &Entry,
        portable: bool,
    ) -> Result<Option<String>> {
        let mut header = entry.header.clone();
        if portable
            && let Some(device) = header.target.identity()
            && vendor::of(device).loading.has_portable_entries()
        {
            header.reach = Reach::Portable(named_extensions(combination));
        }
        let entry = entry.with_header(header).map_err(|miss| miss.to_string())?;
        let old = self.current.get(&entry.key);
        if old.is_some_and(|(_, old)| old.bytes() == entry.bytes()) {
            return Ok(None);
        }
        let path = old.map_or_else(
            || baked::path_for(&package.root, &combination.record.name, &entry),
            |(file, _)| file.path.clone(),
        );
        publish(&path, entry.bytes())
            .map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
        make_cargo_notice(package);
        Ok(Some(format!(
            "{}/{}",
            baked::FOLDER,
            path.file_name().unwrap_or_default().display()
        )))
    }
}

/// Every word of the program that could be an extension's macro.
fn named_extensions(combination: Combination<'_>) -> Vec<String> {
    let spec = &combination.record.spec;
    let texts = combination
        .tree
        .files
        .values()
        .map(|file| &*file.text)
        .chain(
            spec.combinations[combination.index]
                .iter()
                .map(|define| define.value()),
        );
    let words = texts
        .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| word.starts_with("cl_"));
    words
        .map(String::from)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// Only on Unix can a build script wait for the folder to appear, and with no script nothing watches it.
fn make_cargo_notice(package: &Package) {
    let files = if package.calls_precompile {
        vec![package.manifest()]
    } else {
        package.declaring_files()
    };
    for path in files {
        let _ = fs::File::options()
            .append(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
    }
}
