//! The variables that a worker runs with.

use crate::drivers::isolate;
use clbake_driver::vendor;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// PoCL writes its cache's path into binaries. That is erased, but its length would still tell two builds apart.
const CACHE_PATH_BYTES: usize = 250;

pub struct Environment<'a> {
    /// The one driver to show it, if ICD files name that.
    pub library: Option<&'a str>,
    /// Where drivers are to keep their own caches.
    pub cache: &'a Path,
    /// Any others. An empty value removes the variable.
    pub variables: &'a [(String, String)],
}

impl Environment<'_> {
    /// `folder` is this worker's alone.
    pub(super) fn prepare(&self, folder: &Path) -> io::Result<Vec<(String, String)>> {
        let cache = padded(self.cache);
        fs::create_dir_all(&cache)?;
        let mut all: Vec<(String, String)> = Vec::new();
        for vendor in vendor::ALL {
            if let Some(name) = vendor.quirks.cache_variable {
                all.push((name.into(), cache.display().to_string()));
            }
            for &(name, value) in vendor.quirks.worker_variables {
                all.push((name.into(), value.into()));
            }
        }
        if let Some(library) = self.library {
            all.extend(isolate(library, &folder.join("vendors"))?);
        }
        all.extend_from_slice(self.variables);
        Ok(all)
    }
}

fn padded(folder: &Path) -> PathBuf {
    // Windows allows too few characters in a path.
    let length = if cfg!(windows) { 0 } else { CACHE_PATH_BYTES };
    let missing = length.saturating_sub(folder.as_os_str().len());
    folder.join("_".repeat(missing.max(1)))
}
