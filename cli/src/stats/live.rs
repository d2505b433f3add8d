//! What this machine's drivers report of the entries that fit them. They run only in workers.

use super::cost::{Cost, CostRow, Costs};
use super::{costs_in, rows_of};
use crate::Result;
use crate::machine::Machine;
use crate::shell::Shell;
use cl3::kernel::get_kernel_work_group_data;
use clbake::Gpu;
use clbake::opencl3::kernel::Kernel;
use clbake_build::__private::{LiveDriver, isolate};
use clbake_coverage::id_of;
use clbake_data::Digest;
use clbake_driver::{Rank, describe_device, vendor};
use clbake_entry::{Entry, Target};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Which device, and how many entries.
const QUESTION_FILE: &str = "question";
const ANSWER_FILE: &str = "answer";
const CL_KERNEL_SPILL_MEM_SIZE_INTEL: u32 = 0x4109;

type LiveResult<T> = std::result::Result<T, Box<dyn Error>>;

pub fn rows(shell: &Shell, machine: &Machine, entries: &[Entry]) -> Vec<CostRow> {
    let mut rows = Vec::new();
    for driver in &machine.devices {
        let (device, fitting) = (&driver.device, best_entries(driver, entries));
        if fitting.is_empty() {
            continue;
        }
        let reported = match machine
            .pool
            .in_folder(|folder| ask(machine, driver, &fitting, folder))
        {
            Ok(reported) => reported,
            Err(error) => {
                shell.warning(&format!("{device} gave no figures: {error}"));
                continue;
            }
        };
        for (entry, reported) in fitting.into_iter().zip(reported) {
            let mut costs = costs_in(entry);
            for (kernel, cost) in entry.header.kernels.iter().zip(&mut costs) {
                let told = reported.get(&kernel.name).copied().unwrap_or_default();
                cost.spilled_bytes = cost.spilled_bytes.or(told.spilled_bytes);
                (cost.private_bytes, cost.local_bytes) = (told.private_bytes, told.local_bytes);
                cost.largest_group = told.largest_group;
            }
            let own = rows_of(entry, device.identity.get("device").trim(), &costs);
            rows.extend(own.into_iter().map(|row| CostRow {
                is_from_driver: true,
                ..row
            }));
        }
    }
    rows
}

/// For each program, the one that a load would take.
fn best_entries<'e>(driver: &LiveDriver, entries: &'e [Entry]) -> Vec<&'e Entry> {
    let mut best = BTreeMap::<Digest, (Rank, &Entry)>::new();
    for entry in entries {
        let (header, device) = (&entry.header, &driver.device);
        match vendor::of(&device.identity).rank(&header.target, &header.reach, device) {
            Ok(Rank::Intermediate(_)) | Err(_) => {}
            Ok(rank)
                if best
                    .get(&entry.program)
                    .is_some_and(|(known, _)| *known <= rank) => {}
            Ok(rank) => drop(best.insert(entry.program, (rank, entry))),
        }
    }
    best.into_values().map(|(_, entry)| entry).collect()
}

fn ask(
    machine: &Machine,
    driver: &LiveDriver,
    entries: &[&Entry],
    folder: &Path,
) -> LiveResult<Vec<Costs>> {
    let mut command = Command::new(env::current_exe()?);
    command
        .args(["stats", "--worker"])
        .arg(folder)
        .current_dir(folder);
    if let Some(library) = &driver.library {
        command.envs(isolate(library, &folder.join("vendors"))?);
    }
    // NVIDIA's driver removes files with names like `0` from its cache.
    let cache = folder.join("cache");
    for name in vendor::ALL
        .iter()
        .filter_map(|vendor| vendor.quirks.cache_variable)
    {
        command.env(name, &cache);
    }
    command
        .env("CLBAKE_CACHE", "off")
        .env_remove("CLBAKE_PROFILE");
    fs::create_dir_all(cache)?;
    let device = id_of(&Target::Device(driver.device.identity.clone()));
    fs::write(
        folder.join(QUESTION_FILE),
        serde_json::to_vec(&(device, entries.len()))?,
    )?;
    for (place, entry) in entries.iter().enumerate() {
        fs::write(folder.join(place.to_string()), entry.bytes())?;
    }
    let (status, printed) = machine
        .pool
        .run_tool(&mut command, folder)
        .map_err(|error| error.to_string())?;
    match fs::read(folder.join(ANSWER_FILE)) {
        Ok(answer) => Ok(serde_json::from_slice(&answer)?),
        Err(_) => Err(format!("its worker ended with {status}: {}", printed.trim()).into()),
    }
}

/// Runs inside a worker.
pub fn serve(folder: &Path) -> Result<()> {
    answer(folder).map_err(|error| error.to_string().into())
}

fn answer(folder: &Path) -> LiveResult<()> {
    let (wanted, count): (String, usize) =
        serde_json::from_slice(&fs::read(folder.join(QUESTION_FILE))?)?;
    let is_the_one = |gpu: &Gpu| {
        describe_device(gpu.device().id())
            .is_ok_and(|found| id_of(&Target::Device(found.identity)) == wanted)
    };
    let gpu = Gpu::all()?
        .into_iter()
        .find(is_the_one)
        .ok_or("the device is gone")?;
    let mut all = Vec::new();
    for place in 0..count {
        let entry = clbake::Entry::open(folder.join(place.to_string()))?;
        let kernels = entry.load(&gpu)?.kernels()?.into_iter();
        all.push(Costs::from_iter(
            kernels.map(|(name, kernel)| (name, reported(&gpu, &kernel))),
        ));
    }
    Ok(fs::write(
        folder.join(ANSWER_FILE),
        serde_json::to_vec(&all)?,
    )?)
}

fn reported(gpu: &Gpu, kernel: &Kernel) -> Cost {
    let device = gpu.device().id();
    let mut spilled = None;
    // Other drivers may abort on a query that they do not know.
    if gpu
        .device()
        .extensions()
        .is_ok_and(|all| all.contains("cl_intel_required_subgroup_size"))
    {
        spilled =
            get_kernel_work_group_data(kernel.get(), device, CL_KERNEL_SPILL_MEM_SIZE_INTEL).ok();
    }
    Cost {
        // Intel's counts a private array as spilled, so only its zero says anything.
        spilled_bytes: spilled.filter(|bytes| bytes == &[0; 8]).map(|_| 0),
        private_bytes: kernel.get_private_mem_size(device).ok(),
        local_bytes: kernel.get_local_mem_size(device).ok(),
        largest_group: kernel
            .get_work_group_size(device)
            .ok()
            .map(|items| items as u64),
        ..Cost::default()
    }
}
