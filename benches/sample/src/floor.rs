//! Takes the finished binary out of an embedded entry, for bare driver calls to load.

use crate::{Figures, Gpu, Result};
use clbake::Recipe;
use clbake_driver::{describe_device, vendor};
use clbake_entry::{Entry, Packing, Part, Payload, entries_at_start_of};

pub struct Floor {
    /// With the code of the wanted kernels and no others, which is the least that a driver can be given.
    pub binary: Vec<u8>,
    /// Of all the entry's binaries.
    pub whole_size: u64,
}

fn embedded() -> Result<Vec<Entry>> {
    // Not `current_exe`, which on AMD's runtime is the loader.
    let executable = std::fs::read(std::env::args_os().next().unwrap_or_default())?;
    let starts = 0..executable.len();
    Ok(starts
        .flat_map(|start| entries_at_start_of(&executable[start..]))
        .collect())
}

/// What a program's entries take in the executable, and what they would with each deflated by itself.
pub fn sizes(recipe: Recipe) -> Result<Figures> {
    let mut entries = embedded()?;
    entries.retain(|entry| entry.header.name == recipe.name());
    let (mut together, mut apart) = (0, 0);
    for entry in &entries {
        let mut parts = Vec::new();
        for label in entry.labels() {
            let bytes = entry.part(label).map_err(|miss| miss.to_string())?;
            parts.push(Part::new(label, bytes.into(), Packing::Small));
        }
        let kind = entry.header.kind.clone();
        let alone = Entry::new(entry.program, entry.header.clone(), Payload { kind, parts });
        apart += alone.map_err(|miss| miss.to_string())?.stored_size;
        together += entry.stored_size;
    }
    Ok(vec![
        ("entries", entries.len() as f64),
        ("together_mb", together as f64 / 1e6),
        ("apart_mb", apart as f64 / 1e6),
    ])
}

/// From the embedded entry that fits the device best.
pub fn floor(gpu: &Gpu, recipe: Recipe, kernels: &[&str]) -> Result<Floor> {
    let id = gpu.context.devices()[0];
    let key = recipe.builder().key(&gpu.context, id)?.to_string();
    let device = describe_device(id).map_err(|error| error.to_string())?;
    let vendor = vendor::of(&device.identity);
    let mut ranked = Vec::new();
    for entry in embedded()? {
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
