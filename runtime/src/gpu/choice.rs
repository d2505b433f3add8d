//! Chooses among the devices that were found.

use super::discovery::{FoundDevice, no_device};
use crate::Error;
use opencl3::device::{CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};

const VARIABLE: &str = "CLBAKE_DEVICE";

/// Opens a device. Tests stand in for the driver here.
type Open<T> = fn(&FoundDevice) -> Result<T, Error>;

pub fn open<T>(found: &[FoundDevice], open: Open<T>) -> Result<T, Error> {
    let wanted = std::env::var_os(VARIABLE).unwrap_or_default();
    open_wanted(found, wanted.to_string_lossy().trim(), open)
}

pub fn open_all<T>(found: &[FoundDevice], open: Open<T>) -> Result<Vec<T>, Error> {
    let working = working(found, open)?;
    Ok(working.into_iter().map(|(_, opened)| opened).collect())
}

fn open_wanted<T>(found: &[FoundDevice], wanted: &str, open: Open<T>) -> Result<T, Error> {
    // A longer number is a model, such as 4090.
    if wanted.len() <= 2
        && let Ok(index) = wanted.parse::<usize>()
    {
        let mut working = working(found, open)?;
        if index >= working.len() {
            return Err(no_match(wanted, &working));
        }
        return Ok(working.swap_remove(index).1);
    }

    let mut candidates = named(found, wanted);
    if candidates.is_empty() {
        return Err(no_match(wanted, &working(found, open)?));
    }
    candidates.sort_by_key(|device| rank(device));
    let mut problems = Vec::new();
    for device in candidates {
        match open(device) {
            Ok(opened) => return Ok(opened),
            Err(error) => problems.push(passed_over(device, &error)),
        }
    }
    Err(no_device(&problems))
}

/// The devices with `part` in their own names, or else in their platforms'.
fn named<'f>(found: &'f [FoundDevice], part: &str) -> Vec<&'f FoundDevice> {
    let part = part.to_lowercase();
    let has_part = |name: &str| name.to_lowercase().contains(&part);
    let by_device: Vec<&FoundDevice> = found.iter().filter(|one| has_part(&one.name)).collect();
    if !by_device.is_empty() {
        return by_device;
    }
    let by_platform =
        |one: &&FoundDevice| has_part(&one.platform) || has_part(&one.platform_version);
    found.iter().filter(by_platform).collect()
}

/// Lower is better. A simulator claims to be of every kind, and comes last.
fn rank(device: &FoundDevice) -> u8 {
    match device.kind & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU) {
        CL_DEVICE_TYPE_GPU => 0,
        CL_DEVICE_TYPE_CPU => 1,
        // Often an FPGA or its emulator, which may take no source.
        CL_DEVICE_TYPE_ACCELERATOR => 2,
        _ => 3,
    }
}

fn working<T>(found: &[FoundDevice], open: Open<T>) -> Result<Vec<(&FoundDevice, T)>, Error> {
    let (mut working, mut problems) = (Vec::new(), Vec::new());
    for device in found {
        match open(device) {
            Ok(opened) => working.push((device, opened)),
            Err(error) => problems.push(passed_over(device, &error)),
        }
    }
    if working.is_empty() {
        return Err(no_device(&problems));
    }
    Ok(working)
}

fn passed_over(device: &FoundDevice, error: &Error) -> String {
    let problem = format!("cannot open {}: {error}", device.name);
    log::warn!("{problem}");
    problem
}

fn no_match<T>(wanted: &str, working: &[(&FoundDevice, T)]) -> Error {
    let mut message =
        format!("{VARIABLE} is {wanted:?}, which is no device's index or name. The devices are:");
    for (index, (device, _)) in working.iter().enumerate() {
        message += &format!("\n  {index}: {} ({})", device.name, device.platform);
    }
    Error::input(message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use opencl3::device::Device;

    fn choose(wanted: &str) -> Result<String, Error> {
        let devices = [
            (
                "Simulator",
                "Grinder",
                CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU,
            ),
            ("Acme Core 7", "Portable", CL_DEVICE_TYPE_CPU),
            ("Broken card", "Acme", CL_DEVICE_TYPE_GPU),
            ("Card 4090", "Acme", CL_DEVICE_TYPE_GPU),
        ];
        let found = devices.map(|(name, platform, kind)| FoundDevice {
            device: Device::new(std::ptr::null_mut()),
            kind,
            name: name.into(),
            platform: platform.into(),
            platform_version: String::new(),
        });
        open_wanted(&found, wanted, |device| match &*device.name {
            "Broken card" => Err(Error::input("out of order")),
            name => Ok(name.into()),
        })
    }

    #[test]
    fn a_gpu_that_opens_is_preferred() {
        assert_eq!(choose("").unwrap(), "Card 4090");
    }

    #[test]
    fn a_name_is_looked_for_among_devices_and_then_platforms() {
        assert_eq!(choose("ACME").unwrap(), "Acme Core 7");
        assert_eq!(choose("grind").unwrap(), "Simulator");
        assert_eq!(choose("4090").unwrap(), "Card 4090");
    }

    #[test]
    fn an_index_counts_the_devices_that_open() {
        assert_eq!(choose("0").unwrap(), "Simulator");
        assert_eq!(choose("2").unwrap(), "Card 4090");
    }

    #[test]
    fn no_other_device_stands_in_for_the_one_that_was_asked_for() {
        let message = |wanted: &str| choose(wanted).unwrap_err().to_string();
        assert!(message("7").ends_with("2: Card 4090 (Acme)"));
        assert!(message("broken").contains("cannot open Broken card: out of order"));
    }
}
