//! Tells apart the releases of a driver that all report one version, by the libraries that are loaded.

use crate::quirks::Quirks;
use clbake_data::checksum;
use clbake_entry::Identity;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// Holds a library's table of segments and its build's id.
const HEAD_BYTES: u64 = 4096;

/// The same wherever one release is installed. `None` where the version is enough, or the system does
/// not list what is loaded.
pub fn of(device: &Identity, quirks: &Quirks) -> Option<String> {
    let (version, libraries) = quirks.unchanging_version?;
    if device.get("driver version").split('.').next() != Some(version) {
        return None;
    }
    let maps = fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let mut paths = HashSet::new();
    for line in maps.lines() {
        if let Some(start) = line.find('/')
            && libraries.iter().any(|name| line.contains(name))
        {
            paths.insert(Path::new(&line[start..]));
        }
    }
    let mut described = Vec::from_iter(paths.into_iter().map(describe));
    described.sort();
    described.dedup();
    (!described.is_empty()).then(|| described.join(" and "))
}

/// A library that an upgrade has replaced under a running program is listed as `(deleted)`. It
/// cannot be read, and then matches no installation that can.
fn describe(path: &Path) -> String {
    let mut head = Vec::new();
    if let Ok(file) = File::open(path) {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        head.extend(length.to_le_bytes());
        let _ = file.take(HEAD_BYTES).read_to_end(&mut head);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("{name} ({:08x})", checksum(&head))
}
