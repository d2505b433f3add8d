//! What platforms and devices say of themselves.

use super::error::DriverError;
use cl3::types::{cl_device_id, cl_platform_id};
use cl3::{device, platform};

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

/// Wine reports the size of a longer list of extensions than it writes, which leaves garbage after the end.
fn text_up_to_nul(bytes: &[u8]) -> String {
    text(bytes.split(|byte| *byte == 0).next().unwrap_or_default())
}

/// An integer or a handle, in whatever width the driver gave it.
pub(super) fn number(mut bytes: Vec<u8>) -> u64 {
    if cfg!(target_endian = "little") {
        bytes.reverse();
    }
    bytes
        .iter()
        .fold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub(super) fn numbers(bytes: Vec<u8>) -> Vec<usize> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(usize::from_ne_bytes).collect()
}

pub(super) fn devices(bytes: Vec<u8>) -> Vec<cl_device_id> {
    let addresses = numbers(bytes).into_iter();
    addresses.map(|address| address as cl_device_id).collect()
}

pub fn device_bytes(id: cl_device_id, name: u32) -> Result<Vec<u8>, DriverError> {
    device::get_device_data(id, name).map_err(DriverError::of("clGetDeviceInfo"))
}

pub fn device_text(id: cl_device_id, name: u32) -> Result<String, DriverError> {
    Ok(text_up_to_nul(&device_bytes(id, name)?))
}

pub fn device_number(id: cl_device_id, name: u32) -> Result<u64, DriverError> {
    Ok(number(device_bytes(id, name)?))
}

/// Asks the platform that `device` belongs to.
pub fn platform_text(device: cl_device_id, name: u32) -> Result<String, DriverError> {
    let id = device_number(device, device::CL_DEVICE_PLATFORM)? as cl_platform_id;
    let bytes =
        platform::get_platform_data(id, name).map_err(DriverError::of("clGetPlatformInfo"))?;
    Ok(text_up_to_nul(&bytes))
}

pub fn parent_device(id: cl_device_id) -> Option<cl_device_id> {
    match device_number(id, device::CL_DEVICE_PARENT_DEVICE) {
        Ok(0) | Err(_) => None,
        Ok(address) => Some(address as cl_device_id),
    }
}

/// The devices of every platform that answers.
pub fn all_devices() -> Vec<cl_device_id> {
    let mut all = Vec::new();
    for id in platform::get_platform_ids().unwrap_or_default() {
        all.extend(device::get_device_ids(id, device::CL_DEVICE_TYPE_ALL).unwrap_or_default());
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_a_texts_end_is_not_part_of_it() {
        assert_eq!(text_up_to_nul(b"cl_khr_fp64 \0PATH=/bin\0"), "cl_khr_fp64");
        assert_eq!(text_up_to_nul(b" no end"), "no end");
    }
}
