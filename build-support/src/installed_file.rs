//! Tells one installation of a driver or a compiler from another.

use clbake_data::{Digest, Hasher};
use std::path::Path;
use std::time::UNIX_EPOCH;

/// These files are too large to read at every build. Installers keep sizes and times of change,
/// but cannot choose a file's number, nor the time at which the system last saw it altered.
pub fn fingerprint(path: &Path) -> Digest {
    let real_path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut hasher = Hasher::new("clbake installed file").value(&real_path);
    if let Ok(metadata) = path.metadata()
        && metadata.is_file()
    {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        let age = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        hasher = hasher
            .value(&metadata.len())
            .value(&(age.as_nanos() as u64));
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            hasher = hasher
                .value(&metadata.ino())
                .value(&metadata.ctime())
                .value(&metadata.ctime_nsec());
        }
    }
    hasher.finish()
}
