//! Lists the devices of every platform that answers.

use crate::{Error, ErrorKind};
use cl3::error_codes::{CL_DEVICE_NOT_FOUND, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};
use opencl3::types::cl_device_type;
use std::sync::{Mutex, PoisonError};

const WHAT_TO_INSTALL: &str = "Install your GPU vendor's OpenCL driver, or PoCL to run on the processor (on Debian or Ubuntu: `apt install pocl-opencl-icd`).";

/// Only on Linux does the loader come apart from the drivers.
const NO_LOADER: &str = if cfg!(target_os = "linux") {
    "OpenCL's loader, libOpenCL.so.1, cannot be opened. Install it (on Debian or Ubuntu: `apt install ocl-icd-libopencl1`). \
    It finds the drivers, so you also need your GPU vendor's, or PoCL to run on the processor."
} else {
    "OpenCL's library cannot be opened. Install your GPU vendor's OpenCL driver, or name its library in OPENCL_DYLIB_PATH."
};

pub struct FoundDevice {
    pub device: Device,
    pub kind: cl_device_type,
    pub name: String,
    pub platform: String,
    pub platform_version: String,
}

/// Runs `open` on the devices, of which there is at least one.
pub fn with_devices<T>(open: impl FnOnce(&[FoundDevice]) -> Result<T, Error>) -> Result<T, Error> {
    // Some drivers set themselves up at the first query, and crash if two threads make it at once.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let (mut found, mut problems) = (Vec::new(), Vec::new());
    match get_platforms() {
        Ok(platforms) => {
            for platform in platforms {
                add_devices(&platform, &mut found, &mut problems);
            }
        }
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            let message = format!("there is no OpenCL device that works. {NO_LOADER}");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Err(code) => problems.push(format!("clGetPlatformIDs returned {code}")),
    }
    if found.is_empty() {
        return Err(no_device(&problems));
    }
    for problem in problems {
        log::debug!("passed over: {problem}");
    }
    open(&found)
}

pub fn no_device(problems: &[String]) -> Error {
    let mut message = format!("there is no OpenCL device that works. {WHAT_TO_INSTALL}");
    for problem in problems {
        message += &format!("\n  {problem}");
    }
    Error::new(ErrorKind::NotFound, message)
}

fn add_devices(platform: &Platform, found: &mut Vec<FoundDevice>, problems: &mut Vec<String>) {
    let platform_name = platform.name().unwrap_or_else(|_| "a platform".into());
    let ids = match platform.get_devices(CL_DEVICE_TYPE_ALL) {
        Ok(ids) => ids,
        Err(ClError(CL_DEVICE_NOT_FOUND)) => Vec::new(),
        Err(code) => {
            return problems.push(format!("{platform_name}: clGetDeviceIDs returned {code}"));
        }
    };
    if ids.is_empty() {
        problems.push(format!("{platform_name} offers no device"));
    }
    for device in ids.into_iter().map(Device::new) {
        match (device.available(), device.name(), device.dev_type()) {
            (Ok(true), Ok(name), Ok(kind)) => found.push(FoundDevice {
                device,
                kind,
                name: name.trim().into(),
                platform: platform_name.clone(),
                platform_version: platform.version().unwrap_or_default(),
            }),
            _ => problems.push(format!("a device of {platform_name} is not available")),
        }
    }
}
