//! Takes the finished binary out of an embedded entry, for bare driver calls to load.

use crate::Result;
use clbake_driver::vendor;
use clbake_entry::{Entry, MAGIC};

pub fn embedded_entry(key: clbake::Key) -> Result<Entry> {
    let executable = std::fs::read(std::env::current_exe()?)?;
    let starts = executable
        .windows(MAGIC.len())
        .enumerate()
        .filter(|(_, window)| *window == MAGIC);
    let mut entries = starts.filter_map(|(start, _)| Entry::at_start_of(&executable[start..]));
    Ok(entries
        .find(|entry| entry.key.to_string() == key.to_string())
        .ok_or("nothing is embedded for this device")?)
}

/// With the code of these kernels and no others, which is the least that a driver can be given.
pub fn binary(entry: &Entry, kernels: &[&str]) -> Result<Vec<u8>> {
    let device = entry
        .header
        .target
        .identity()
        .ok_or("the entry is for an offline target")?;
    Ok(vendor::of(device)
        .loading
        .binary_for(entry, kernels)
        .map_err(|miss| miss.to_string())?
        .into())
}
