//! The package's `clbake/` folder: entries that are checked in.

use clbake_entry::{EXTENSION, Entry, Miss};
use clbake_source::Digest;
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "clbake";
pub const HOW_TO_MEND: &str = "run `cargo clbake bake`";

/// A file named `<program's name>.<program's digest>.<key>.clbake`, with both digests shortened.
#[derive(Clone, Debug)]
pub struct BakedFile {
    pub path: PathBuf,
    pub name: String,
    program: String,
}

/// A program's name as it stands in a file name.
pub fn file_stem(name: &str) -> String {
    name.replace("::", "-")
}

pub fn path_for(root: &Path, name: &str, entry: &Entry) -> PathBuf {
    root.join(FOLDER).join(format!(
        "{}.{}.{}.{EXTENSION}",
        file_stem(name),
        entry.program.short(),
        entry.key.short()
    ))
}

pub fn list(root: &Path) -> Vec<BakedFile> {
    let parse = |path: PathBuf| match path.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..]
    {
        [name, program, _, EXTENSION] => Some(BakedFile {
            name: name.into(),
            program: program.into(),
            path: path.clone(),
        }),
        _ => None,
    };
    let mut files: Vec<BakedFile> = root
        .join(FOLDER)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|item| parse(item.path()))
        .collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

impl BakedFile {
    /// The index of the digest that its name claims.
    pub fn claims(&self, digests: &[Digest]) -> Option<usize> {
        let claimed = u64::from_str_radix(&self.program, 16).ok()?.to_be_bytes();
        digests
            .iter()
            .position(|digest| digest.bytes.starts_with(&claimed))
    }

    pub fn open(&self, program: Digest) -> Result<Entry, Miss> {
        let entry = Entry::open(&self.path)?;
        if entry.program == program {
            Ok(entry)
        } else {
            Err(Miss::Damaged("it belongs to another program"))
        }
    }

    pub fn is_of_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| file_stem(name) == self.name)
    }

    pub fn shown(&self) -> String {
        format!(
            "{FOLDER}/{}",
            self.path.file_name().unwrap_or_default().display()
        )
    }

    pub fn stale_warning(&self) -> String {
        format!(
            "the baked entry {} is stale and is not used; {HOW_TO_MEND}",
            self.shown()
        )
    }

    pub fn damage_warning(&self, miss: &Miss) -> String {
        format!(
            "the baked entry {} is not used: {miss}; {HOW_TO_MEND}",
            self.shown()
        )
    }
}
