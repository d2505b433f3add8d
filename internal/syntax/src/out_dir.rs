//! The files that the build script leaves for the macro, in one folder of `OUT_DIR`.

use clbake_data::checksum;
use clbake_data::wire::Wire;
use clbake_data::{Digest, Hasher};
use std::path::Path;

pub const FOLDER: &str = "clbake";

/// Set for rustc by `precompile()`. Without it, whatever `OUT_DIR` holds is left from an earlier build.
pub const RAN_VARIABLE: &str = "CLBAKE_BUILD_SCRIPT_RAN";

/// `cargo clbake` gives it a new value at each run, and build scripts and macros watch it. Cargo goes
/// by dates, and would otherwise skip a package whose files changed and did not get younger.
pub const RERUN_VARIABLE: &str = "CLBAKE_RERUN";

pub const RECORD: &str = "program";
/// Left by the macro for a declaration with no fresh record. The folder is watched, so the build script runs again.
pub const MISSED: &str = "missed";
/// The names of the declarations that features and cfgs switch off.
pub const DISABLED: &str = "names.disabled";
/// The baked files that are of no program of the package, as messages name them.
pub const STALE: &str = "files.stale";
/// The folders of headers that the package and its dependencies share. It has no checksum: a stamp
/// is a checksum too, and would be the same for every file that ends with its own.
pub const SHARED_HEADERS: &str = "folders.shared";

pub fn record_name(spec: Digest) -> String {
    format!("{spec}.{RECORD}")
}

/// A source file as it is embedded. Linkers merge equal strings that end with a NUL, so that a
/// header that many programs share is in the executable once.
pub fn text_bytes(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\0"].concat()
}

/// Frozen: baked entries hold its first part, to tell which file has changed.
pub fn text_name(text: &str) -> String {
    let digest = Hasher::new("clbake text")
        .bytes(text.as_bytes())
        .finish()
        .short();
    format!("{digest}-{:016x}.text", checksum(&text_bytes(text)))
}

pub fn is_sound_text(name: &str, bytes: &[u8]) -> bool {
    name.ends_with(&format!("-{:016x}.text", checksum(bytes)))
}

/// A record with its checksum.
pub fn encode_with_checksum(value: &impl Wire) -> Vec<u8> {
    append_checksum(value.to_bytes())
}

pub fn append_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    checksum(&bytes).put(&mut bytes);
    bytes
}

/// The record without its checksum, if that is right.
pub fn strip_checksum(bytes: &[u8]) -> Option<&[u8]> {
    let (body, sum) = bytes.split_last_chunk()?;
    (checksum(body) == u64::from_le_bytes(*sum)).then_some(body)
}

pub fn read_checked<T: Wire>(path: &Path) -> Option<T> {
    let bytes = path.is_file().then(|| std::fs::read(path))?.ok()?;
    T::from_bytes(strip_checksum(&bytes)?)
}
