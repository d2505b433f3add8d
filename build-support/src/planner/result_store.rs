//! The one store of compile results, for every profile, Cargo target and command.
//!
//! Its folders are laid out as the run-time cache is, and that prunes them. A job's key and tag name
//! its entry, and a record of what the compiler said. Whatever goes wrong here costs only a compile.

use super::compile_result::CompileResult;
use clbake_data::Hasher;
use clbake_data::wire::Wire;
use clbake_driver::{CacheMode, CacheSettings, Store};
use clbake_entry::{Entry, Key, Miss};
use clbake_source::file_stem;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const FOLDER: &str = "clbake-results";

#[derive(Default)]
pub struct ResultStore {
    /// Searched in order. A new result goes into all that can be written.
    folders: Vec<Store>,
    /// The one that the user named, whose faults are worth a warning.
    named: Option<PathBuf>,
    problem: Mutex<Option<Miss>>,
}

/// The folder that holds all profiles: `build.build-dir`, which is by default the target folder.
/// `None` unless `out_dir` lies in `[TARGET/]PROFILE/build`, beside one of Cargo's locks.
pub fn build_folder_of<'a>(out_dir: &'a Path, target: &str) -> Option<&'a Path> {
    let is_profile = |folder: &&Path| {
        let locks = [".cargo-lock", ".cargo-build-lock"];
        out_dir.starts_with(folder.join("build"))
            && locks.iter().any(|lock| folder.join(lock).exists())
    };
    let above = out_dir.ancestors().find(is_profile)?.parent()?;
    if above.file_name() == Some(target.as_ref()) {
        above.parent()
    } else {
        Some(above)
    }
}

impl ResultStore {
    /// In the cache that the user named, if any, and in Cargo's build folder. There each package has
    /// a folder of its own, so that what it embeds does not depend on which other was built first.
    pub fn open(
        cache: &CacheSettings,
        build_folder: Option<&Path>,
        package: &str,
        root: &Path,
    ) -> Self {
        let mut store = Self::default();
        match cache.dir.as_ref().map(|_| Store::open(cache)) {
            Some(Ok(named)) => {
                store.named = Some(named.dir().into());
                store.folders.push(named);
            }
            Some(Err(Miss::CacheOff)) | None => {}
            Some(Err(miss)) => store.note(miss),
        }
        if let Some(build_folder) = build_folder {
            let digest = Hasher::new("clbake results")
                .bytes(env!("CARGO_PKG_VERSION").as_bytes())
                .value(&root.to_path_buf())
                .finish();
            let own = format!("{}-{}", file_stem(package), digest.short());
            store.add(build_folder.join(FOLDER).join(own), cache.clone());
        }
        store
    }

    /// Gives a build that may share nothing a folder of its own, or each of its runs would compile anew.
    pub fn or_within(mut self, out_dir: &Path) -> Self {
        if !self.folders.iter().any(Store::is_writable) {
            let settings = CacheSettings {
                mode: Some(CacheMode::On),
                ..CacheSettings::default()
            };
            self.add(out_dir.join(FOLDER), settings);
        }
        self
    }

    fn add(&mut self, cargos_folder: PathBuf, settings: CacheSettings) {
        self.folders.extend(Store::open(&CacheSettings {
            dir: Some(cargos_folder),
            // Whoever can write there can change the build anyway.
            shared: Some(true),
            ..settings
        }));
    }

    fn note(&self, miss: Miss) {
        let mut problem = self.problem.lock().unwrap_or_else(PoisonError::into_inner);
        problem.get_or_insert(miss);
    }

    /// For a cache that the user named, and that could not be opened or written.
    pub fn warning(&self) -> Option<String> {
        let problem = self.problem.lock().unwrap_or_else(PoisonError::into_inner);
        Some(format!("the cache is not used: {}", problem.as_ref()?))
    }

    /// What the compiler said. If it accepted the program, the entry may be gone all the same.
    pub(crate) fn result(&self, key: Key, tag: &str) -> Option<CompileResult> {
        let read = |folder: &Store| CompileResult::from_bytes(&folder.read_record(key, tag)?);
        self.folders.iter().find_map(read)
    }

    pub(crate) fn entry(&self, key: Key, tag: &str) -> Option<Entry> {
        let read = |folder: &Store| folder.read(key, tag).ok();
        self.folders.iter().find_map(read)
    }

    pub(crate) fn write(&self, key: Key, tag: &str, result: &CompileResult, entry: Option<&Entry>) {
        for folder in self.folders.iter().filter(|folder| folder.is_writable()) {
            let written = folder
                .write_record(key, tag, &result.to_bytes())
                .and_then(|()| entry.map_or(Ok(()), |entry| folder.write(entry, tag)));
            if let Err(miss) = written
                && self.named.as_deref() == Some(folder.dir())
            {
                self.note(miss);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clbake_data::Failure;
    use std::fs;
    use std::time::SystemTime;

    fn scratch() -> PathBuf {
        std::env::temp_dir().join(format!("clbake-test-{}", clbake_entry::unique_name()))
    }

    #[test]
    fn all_profiles_and_targets_meet_in_one_folder() {
        let root = scratch().join("build");
        for (profile, rest) in [
            ("debug", "p-1/out"),
            ("arm/release", "p-1/out"),
            ("own", "build/1/out"),
        ] {
            let out_dir = root.join(profile).join("build").join(rest);
            fs::create_dir_all(&out_dir).unwrap();
            assert_eq!(build_folder_of(&out_dir, "arm"), None);
            fs::write(root.join(profile).join(".cargo-lock"), "").unwrap();
            assert_eq!(build_folder_of(&out_dir, "arm"), Some(&*root));
        }
        fs::remove_dir_all(root.parent().unwrap()).unwrap();
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let (root, key) = (scratch(), Hasher::new("test").finish());
        let cache = CacheSettings {
            limit: Some(2500),
            ..CacheSettings::default()
        };
        let store = ResultStore::open(&cache, Some(&root), "package", "package".as_ref());
        let write = |tag| {
            store.write(
                key,
                tag,
                &Err(Failure::Broke("x".repeat(1000))).into(),
                None,
            )
        };
        write("used");
        write("unused");
        for file in store.folders[0].dir().read_dir().unwrap() {
            let file = fs::File::options().append(true).open(file.unwrap().path());
            file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        store.result(key, "used").unwrap();
        write("new");
        let left = ["used", "unused", "new"].map(|tag| store.result(key, tag).is_some());
        assert_eq!(left, [true, false, true]);
        fs::remove_dir_all(root).unwrap();
    }
}
