//! Takes the finished binary out of an embedded entry, for bare driver calls to load.

use crate::{Gpu, Result};
use clbake::Recipe;
use clbake_driver::{describe_device, vendor};
use clbake_entry::entries_at_start_of;

pub struct Floor {
    /// With the code of the wanted kernels and no others, which is the least that a driver can be given.
    pub binary: Vec<u8>,
    /// Of all the entry's binaries.
    pub whole_size: u64,
}

/// From the embedded entry that fits the device best.
pub fn floor(gpu: &Gpu, recipe: Recipe, kernels: &[&str]) -> Result<Floor> {
    let id = gpu.context.devices()[0];
    let key = recipe.builder().key(&gpu.context, id)?.to_string();
    let device = describe_device(id).map_err(|error| error.to_string())?;
    let vendor = vendor::of(&device.identity);
    let executable = std::fs::read(std::env::current_exe()?)?;
    let mut ranked = Vec::new();
    let starts = 0..executable.len();
    for entry in starts.flat_map(|start| entries_at_start_of(&executable[start..])) {
        if device.identity.key(entry.program).to_string() == key
            && let Ok(rank) = vendor.rank(&entry.header.target, &entry.header.reach, &device)
        {
            ranked.push((rank, entry));
        }
    }
    let best = ranked.into_iter().min_by_key(|(rank, _)| *rank);
    let (_, entry) = best.ok_or("nothing is embedded for this device")?;
    let binary = vendor.loading.binary_for(&entry, kernels);
    Ok(Floor {
        binary: binary.map_err(|miss| miss.to_string())?.into(),
        whole_size: entry.binary_size() as u64,
    })
}
