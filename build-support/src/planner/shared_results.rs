//! Compilers' answers, kept in Cargo's build folder for every profile, target and command.
//!
//! Each is one file, written in one step, so builds may run side by side. Cargo watches none of
//! them. Whatever goes wrong here costs only a compile.

use super::compile_result::CompileResult;
use clbake_data::{Hasher, wire_struct};
use clbake_driver::{CacheMode, CacheSettings, recency};
use clbake_entry::{Entry, Key, publish};
use clbake_syntax::out_dir::{encode_with_checksum, read_checked};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const FOLDER: &str = "clbake-results";

pub struct SharedResults {
    folder: PathBuf,
    /// Answers name a package's files and programs, so no other package gets them.
    package: PathBuf,
    is_writable: bool,
    limit: u64,
}

struct Stored {
    package: PathBuf,
    answer: CompileResult,
    entry: Option<Box<[u8]>>,
}
wire_struct!(Stored {
    package,
    answer,
    entry
});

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

impl SharedResults {
    /// `None` if the settings turn caches off.
    pub fn new(build_folder: &Path, package: &Path, cache: &CacheSettings) -> Option<Self> {
        let mode = cache.mode.unwrap_or_default();
        if mode == CacheMode::Off {
            return None;
        }
        Some(Self {
            folder: build_folder.join(FOLDER),
            package: package.into(),
            is_writable: mode != CacheMode::ReadOnly,
            limit: cache.limit_or_default(),
        })
    }

    fn path(&self, key: Key, tag: &str) -> PathBuf {
        let name = Hasher::new("clbake result")
            .bytes(env!("CARGO_PKG_VERSION").as_bytes())
            .value(&self.package)
            .value(&key)
            .bytes(tag.as_bytes())
            .finish();
        self.folder.join(format!("{name}.result"))
    }

    pub(crate) fn read(&self, key: Key, tag: &str) -> Option<(CompileResult, Option<Entry>)> {
        let path = self.path(key, tag);
        let stored: Stored = read_checked(&path)?;
        if stored.package != self.package {
            return None;
        }
        let entry = match stored.entry {
            Some(bytes) => Some(Entry::verify(bytes.into()).ok()?),
            None => None,
        };
        if self.is_writable
            && let Ok(file) = fs::File::options().append(true).open(path)
        {
            let _ = file.set_modified(SystemTime::now());
        }
        Some((stored.answer, entry))
    }

    pub(crate) fn write(&self, key: Key, tag: &str, answer: &CompileResult, entry: Option<&Entry>) {
        let bytes = encode_with_checksum(&Stored {
            package: self.package.clone(),
            answer: answer.clone(),
            entry: entry.map(|entry| entry.bytes().into()),
        });
        if self.is_writable && bytes.len() as u64 <= self.limit {
            let _ = fs::create_dir_all(&self.folder)
                .and_then(|()| publish(&self.path(key, tag), &bytes));
        }
    }

    /// Removes the least recently used files beyond the limit.
    pub(crate) fn prune(&self) {
        if self.is_writable {
            let mut files = recency::list(&self.folder, |_| true);
            recency::remove(recency::split_off_beyond(&mut files, self.limit));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clbake_data::Failure;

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
        let results = SharedResults::new(&root, "package".as_ref(), &cache).unwrap();
        for tag in ["used", "unused", "new"] {
            results.write(
                key,
                tag,
                &Err(Failure::Broke("x".repeat(1000))).into(),
                None,
            );
            if tag != "new" {
                let file = fs::File::options()
                    .append(true)
                    .open(results.path(key, tag));
                file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            }
        }
        results.read(key, "used").unwrap();
        results.prune();
        let left = ["used", "unused", "new"].map(|tag| results.read(key, tag).is_some());
        assert_eq!(left, [true, false, true]);
        fs::remove_dir_all(root).unwrap();
    }
}
