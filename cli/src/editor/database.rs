//! A package's `compile_commands.json`.

use super::clang_command::START;
use super::copies::CopiedSources;
use super::paths::tidy;
use crate::Result;
use clbake_build::Error;
use clbake_entry::publish;
use serde_json::{Value, json};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub struct Database {
    root: PathBuf,
    path: PathBuf,
    pub copies: CopiedSources,
    entries: Vec<Value>,
}

impl Database {
    pub fn open(root: &Path) -> Result<Self> {
        let path = root.join("compile_commands.json");
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::on_file("read", &path))?,
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut entries = Vec::new();
        if !bytes.trim_ascii().is_empty() {
            entries = serde_json::from_slice(bytes).map_err(|error| {
                format!(
                    "`{}` is no list of compile commands ({error}); mend or remove it",
                    path.display()
                )
            })?;
        }
        entries.retain(|entry| {
            !is_own(entry) || file_of(entry, root).is_some_and(|file| file.exists())
        });
        Ok(Self {
            root: root.into(),
            path,
            copies: CopiedSources::of_package(root),
            entries,
        })
    }

    pub fn is_new(&self) -> bool {
        !self.path.exists()
    }

    pub fn entry_of(&self, file: &Path) -> Option<&Value> {
        self.entries
            .iter()
            .find(|entry| is_for(entry, file, &self.root))
    }

    /// Replaces all entries of the file.
    pub fn set(&mut self, file: &Path, arguments: Vec<String>) {
        let is_for_it = |entry: &Value| is_for(entry, file, &self.root);
        let place = self.entries.iter().position(is_for_it);
        self.entries.retain(|entry| !is_for_it(entry));
        let entry = json!({
            "directory": self.root.to_string_lossy(),
            "file": file.to_string_lossy(),
            "arguments": arguments,
        });
        self.entries
            .insert(place.unwrap_or(self.entries.len()), entry);
    }

    pub fn save(self) -> Result<PathBuf> {
        let text = format!("{:#}\n", Value::Array(self.entries));
        // Users of CMake make it a link into their build folder.
        let real = self.path.canonicalize().unwrap_or(self.path.clone());
        publish(&real, text.as_bytes()).map_err(Error::on_file("write", &real))?;
        self.copies.tidy(&text);
        Ok(self.path)
    }
}

/// Whether this command wrote it.
pub fn is_own(entry: &Value) -> bool {
    let arguments = entry["arguments"].as_array();
    arguments.is_some_and(|all| all.iter().take(START.len()).eq(&START))
}

fn is_for(entry: &Value, file: &Path, root: &Path) -> bool {
    file_of(entry, root).is_some_and(|known| known == file)
}

fn file_of(entry: &Value, root: &Path) -> Option<PathBuf> {
    let folder = root.join(entry["directory"].as_str().unwrap_or_default());
    Some(tidy(&folder.join(entry["file"].as_str()?)))
}
