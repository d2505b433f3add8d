//! The cache holds machine code, so only its user may write to it.

use super::Store;
use clbake_entry::Miss;
use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::io;
use std::path::Path;

#[cfg(unix)]
impl Store {
    pub(super) fn check_trust(&self, path: &Path, metadata: &Metadata) -> Result<(), Miss> {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: `geteuid` has no preconditions.
        let user = unsafe { libc::geteuid() };
        let private = [user, 0].contains(&metadata.uid()) && metadata.mode() & 0o022 == 0;
        if private || self.shared {
            Ok(())
        } else {
            Err(Miss::Untrusted(path.into()))
        }
    }

    pub(super) fn create_dir(&self) -> io::Result<()> {
        use std::os::unix::fs::DirBuilderExt;
        DirBuilder::new()
            .recursive(true)
            .mode(if self.shared { 0o777 } else { 0o700 })
            .create(&self.dir)
    }

    pub(super) fn file_options(&self) -> OpenOptions {
        use std::os::unix::fs::OpenOptionsExt;
        let mut options = OpenOptions::new();
        options
            .mode(if self.shared { 0o666 } else { 0o600 })
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        options
    }
}

/// Access lists are not read. Files inherit their folder's, and those of the user's profile are private.
#[cfg(not(unix))]
impl Store {
    pub(super) fn check_trust(&self, path: &Path, _: &Metadata) -> Result<(), Miss> {
        let in_profile = std::env::home_dir().is_some_and(|home| path.starts_with(home));
        if in_profile || self.shared {
            Ok(())
        } else {
            Err(Miss::Untrusted(path.into()))
        }
    }

    pub(super) fn create_dir(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).create(&self.dir)
    }

    pub(super) fn file_options(&self) -> OpenOptions {
        OpenOptions::new()
    }
}
