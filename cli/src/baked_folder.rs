//! The state of a package's folder of baked entries, and changes to it.

use crate::kept_files::{self, KeptFile};
use crate::packages::{Package, PackageCombination};
use crate::shell::Shell;
use crate::{Result, programs};
use clbake_build::Error;
use clbake_coverage::BuildRecord;
use clbake_coverage::baked::{self, BakedFile, Folder, ProgramsByName};
use clbake_coverage::{Coverage, EntryLimits, Evidence, Inventory, Limits, file_digests, id_of};
use clbake_data::Digest;
use clbake_driver::vendor;
use clbake_entry::{Entry, Key, Miss, Reach, publish};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

pub struct BakedFolder<'a> {
    pub package: &'a Package,
    /// The entries of the programs as they are now.
    pub current: BTreeMap<Key, (BakedFile, Entry)>,
    /// The only files that may be deleted unasked.
    pub stale: Vec<BakedFile>,
    /// Those that are named for one of the programs, and do not open.
    pub damaged: Vec<KeptFile>,
    pub kept: Vec<KeptFile>,
    /// The record's, and that of every entry, stale or not.
    pub coverage: Coverage,
    /// The keys in `current` of each program.
    keys: BTreeMap<Digest, Vec<Key>>,
}

impl<'a> BakedFolder<'a> {
    pub fn read(package: &'a Package) -> Result<Self> {
        let claims = ProgramsByName::new(
            package
                .combinations()
                .iter()
                .map(PackageCombination::digest),
        );
        let mut folder = Self {
            package,
            current: BTreeMap::new(),
            stale: Vec::new(),
            damaged: Vec::new(),
            kept: Vec::new(),
            coverage: Coverage::recorded_in(&package.folder)?,
            keys: BTreeMap::new(),
        };
        for file in package.folder.list() {
            match claims.open(&file) {
                Some(Ok(entry)) => folder.add_current(file, entry),
                Some(Err(Miss::UnfitCompiler { .. })) if file.own_entry().is_some() => {
                    folder.stale.push(file);
                }
                Some(Err(miss @ Miss::Damaged(_))) => {
                    folder.damaged.push(KeptFile::new(file, miss))
                }
                Some(Err(miss)) => folder.kept.push(KeptFile::new(file, miss)),
                None if file.is_of_any(&package.disabled) => {}
                None => match KeptFile::unless_stale(&file, package) {
                    Some(kept) => folder.kept.push(kept),
                    None => folder.stale.push(file),
                },
            }
        }
        folder.coverage.add_files(&folder.stale);
        Ok(folder)
    }

    /// Of two files with one key, clbake's own counts.
    fn add_current(&mut self, file: BakedFile, entry: Entry) {
        if self.current.contains_key(&entry.key) && !file.is_named_for(&entry) {
            return;
        }
        self.coverage.add_entry(&entry.header);
        self.keys.entry(entry.program).or_default().push(entry.key);
        self.current.insert(entry.key, (file, entry));
    }

    /// Warns of the files that are neither used nor deleted, and returns their names.
    pub fn report_kept(&self, shell: &Shell) -> Vec<String> {
        let all = [&self.damaged[..], &self.kept].concat();
        kept_files::report(shell, &self.package.folder, &all)
    }

    pub fn has_any(&self, program: Digest) -> bool {
        self.keys.contains_key(&program)
    }

    pub fn made_for(&self, program: &BuildRecord, combination: usize) -> EntryLimits {
        let analysis = &program.analysis;
        let keys = self.keys.get(&analysis.digests[combination]);
        let mut made = EntryLimits::new();
        for key in keys.into_iter().flatten() {
            let header = &self.current[key].1.header;
            made.insert(
                id_of(&header.target),
                Limits::of(header, analysis, combination),
            );
        }
        made
    }

    /// What a program has here, and what the record owes it.
    pub fn inventory(&self, program: &BuildRecord) -> Inventory {
        let digests = &program.analysis.digests;
        let made = Vec::from_iter((0..digests.len()).map(|index| self.made_for(program, index)));
        Inventory::take(&Evidence {
            package: &self.package.name,
            name: &program.name,
            spec: &program.spec,
            requested: &self.package.requested_by(program),
            digests,
            made: &made,
            outcomes: &[],
            stopped: &program.analysis.stopped,
            records: std::slice::from_ref(&self.coverage),
            why_not_compiled: None,
        })
    }

    /// The entry under `key`, if it holds all that a build would make.
    pub fn finished(&self, key: Key, combination: PackageCombination<'_>) -> Option<&Entry> {
        let (_, entry) = self.current.get(&key)?;
        vendor::is_complete(&entry.header, combination.local_sizes()).then_some(entry)
    }

    /// Writes `entry` unless it is there already, or a file to keep has its name. Returns its file's name if it was written.
    pub fn put(
        &self,
        combination: PackageCombination<'_>,
        entry: &Entry,
        portable: bool,
    ) -> Result<Option<String>> {
        let mut header = entry.header.clone();
        // A new entry of a portable device must reach as far as the one that it replaces.
        let is_new = self.finished(entry.key, combination).is_none();
        let portable = portable || (is_new && self.coverage.is_portable(&header.target));
        if portable
            && let Some(device) = header.target.identity()
            && vendor::of(device).loading.has_portable_entries()
        {
            header.reach = Reach::Portable(named_extensions(combination));
        }
        let old = self.current.get(&entry.key);
        let generated = &self.package.generated;
        header.configuration = generated.includes(&combination.record.spec).then(|| {
            let earlier = old.and_then(|(_, old)| old.header.configuration.clone());
            earlier.unwrap_or_else(|| generated.configuration.clone())
        });
        // An entry from before there was such a field is not rewritten for it.
        header.files = match old {
            Some((_, old)) => old.header.files.clone(),
            None => file_digests(&combination.record.analysis),
        };
        let with_header = |header| entry.with_header(header).map_err(Error::from);
        header.name = match old {
            Some((_, old)) if old.bytes() == with_header(header.clone())?.bytes() => {
                return Ok(None);
            }
            Some((file, old)) if file.is_named_for(old) => old.header.name.clone(),
            _ => combination.record.name.clone(),
        };
        let entry = with_header(header)?;
        let name = baked::file_name(&entry);
        let path = self.package.folder.path.join(&name);
        match Entry::open(&path) {
            Ok(there) if there.key == entry.key => {}
            Err(Miss::Absent | Miss::Damaged(_)) => {}
            // It is among the kept files.
            _ => return Ok(None),
        }
        write(&path, entry.bytes())?;
        Ok(Some(self.package.folder.show(&name)))
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    publish(path, bytes).map_err(Error::on_file("write", path))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(Error::on_file("remove", path))
}

/// Rewrites each entry that holds a variable's value, whichever machine made it. Returns their names.
pub fn redact_entries(folder: &Folder) -> Result<Vec<String>> {
    let mut rewritten = Vec::new();
    for file in folder.list() {
        if let Some(entry) = file.own_entry()
            && let Ok(redacted) = entry.redacted()
            && redacted.header != entry.header
        {
            write(&file.path, redacted.bytes())?;
            rewritten.push(file.shown);
        }
    }
    Ok(rewritten)
}

/// A record that says the same is left as it is, with its line ends and comments.
pub fn write_record(folder: &Folder, coverage: &Coverage) -> Result<()> {
    let (old, text) = (Coverage::recorded_in(folder)?, coverage.to_text());
    let is_sound = old.conflict.is_none() && old.transient_failures.is_none();
    if old.is_recorded && is_sound && old.to_text() == text {
        return Ok(());
    }
    write(&folder.record(), text.as_bytes())
}

/// Every word of the program that could be an extension's macro.
fn named_extensions(combination: PackageCombination<'_>) -> Vec<String> {
    let mut texts: Vec<&str> = Vec::new();
    for file in combination.tree.files.values() {
        texts.push(&file.text);
    }
    for define in combination.record.spec.combinations[combination.index].iter() {
        texts.push(define.value());
    }
    let mut names = BTreeSet::new();
    for text in texts {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        names.extend(words.filter(|word| word.starts_with("cl_")));
    }
    names.into_iter().map(String::from).collect()
}

/// Only on Unix can a build script wait for the folder to appear, and with no script only the
/// record is watched. Nothing of a dependency is touched.
pub fn make_cargo_notice(package: &Package) {
    let files = if package.folder.is_for_dependency {
        vec![package.folder.record()]
    } else if package.calls_precompile {
        vec![package.manifest()]
    } else {
        Vec::from_iter(programs::declarations(&package.root).watched)
    };
    for path in files {
        if path.is_file()
            && let Ok(file) = fs::File::options().append(true).open(path)
        {
            let _ = file.set_modified(SystemTime::now());
        }
    }
}
