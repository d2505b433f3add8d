//! The files that are written for clangd to read, since it can be given only whole files.

use crate::Result;
use clbake_build::Error;
use clbake_data::Hasher;
use clbake_entry::publish;
use std::fs;
use std::path::{Path, PathBuf};

const CODE: &str = "copy";
const NOTICE: &str = "// A copy that `cargo clbake editor` made. To change it, edit the original and run that again.";

pub struct CopiedSources {
    folder: PathBuf,
}

impl CopiedSources {
    /// They lie beside clangd's own index. In the target folder, `cargo clean` would remove them.
    pub fn of_package(root: &Path) -> Self {
        Self {
            folder: root.join(".cache").join("clbake"),
        }
    }

    pub fn keep_code(&self, code: &str) -> Result<PathBuf> {
        self.keep(CODE, "h", &format!("{NOTICE}\n{code}"))
    }

    /// The file is named for its text.
    pub fn keep(&self, kind: &str, extension: &str, text: &str) -> Result<PathBuf> {
        let digest = Hasher::new("clbake copy").bytes(text.as_bytes()).finish();
        let path = self
            .folder
            .join(format!("{kind}-{}.{extension}", digest.short()));
        for (path, text) in [(&self.folder.join(".gitignore"), "*\n"), (&path, text)] {
            publish(path, text.as_bytes()).map_err(Error::on_file("write", path))?;
        }
        Ok(path)
    }

    /// Removes the code that `commands` does not name.
    pub fn tidy(&self, commands: &str) {
        for item in self.folder.read_dir().into_iter().flatten().flatten() {
            let name = item.file_name().to_string_lossy().into_owned();
            if name.starts_with(CODE) && !commands.contains(&name) {
                let _ = fs::remove_file(item.path());
            }
        }
    }
}
