//! Asks a driver what one of its devices is.

use crate::calls::{DriverError, query};
use crate::{installation, processor, vendor};
use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION};
use clbake_entry::{Device, Identity};

const KINDS: [(cl_device_type, &str); 3] = [
    (CL_DEVICE_TYPE_CPU, "cpu"),
    (CL_DEVICE_TYPE_GPU, "gpu"),
    (CL_DEVICE_TYPE_ACCELERATOR, "accelerator"),
];

/// The identity's parts are frozen, names and order: keys are digests of them.
pub fn describe_device(id: cl_device_id) -> Result<Device, DriverError> {
    let mut identity = identity_by_any_driver(id)?;
    let vendor = vendor::of(&identity);
    if let Some(make_thread_safe) = vendor.quirks.make_thread_safe {
        make_thread_safe(id);
    }
    let architecture = vendor.loading.architecture(id, &identity);
    if let Some(architecture) = &architecture
        && vendor.loading.has_portable_entries()
    {
        identity
            .parts
            .push(("architecture".into(), architecture.clone()));
    }
    mark_if_translated(&mut identity, std::env::consts::ARCH);
    let mut device = Device::known_by(identity);
    device.installation = installation::of(&device.identity, &vendor.quirks);
    for (name, value) in set_variables(vendor.quirks.code_variables) {
        device.code_variables.push(name.clone());
        device.identity.parts.push((name, value));
    }
    if let Some(architecture) = architecture {
        device.architecture = architecture;
        device.has_images = query::device_number(id, CL_DEVICE_IMAGE_SUPPORT)? != 0;
        device.features = features(id);
    }
    Ok(device)
}

/// `processor` is the one that this process was compiled for. A native process keeps its keys.
fn mark_if_translated(identity: &mut Identity, processor: &str) {
    if let Some((devices, native)) = vendor::of(identity).quirks.native_processor
        && identity.get("device").starts_with(devices)
        && processor != native
    {
        identity
            .parts
            .push(("translated from".into(), processor.into()));
    }
}

fn identity_by_any_driver(id: cl_device_id) -> Result<Identity, DriverError> {
    let text = |name: cl_device_info| query::device_text(id, name);
    let bits = query::device_number(id, CL_DEVICE_TYPE)?;
    let mut kinds = Vec::new();
    for (bit, kind) in KINDS {
        if bits & bit != 0 {
            kinds.push(kind);
        }
    }
    let mut parts = vec![
        ("platform", query::platform_text(id, CL_PLATFORM_NAME)?),
        ("driver version", text(CL_DRIVER_VERSION)?),
        ("device", text(CL_DEVICE_NAME)?),
        ("vendor", text(CL_DEVICE_VENDOR)?),
        ("type", kinds.join(" ")),
        (
            "platform version",
            query::platform_text(id, CL_PLATFORM_VERSION)?,
        ),
        ("device version", text(CL_DEVICE_VERSION)?),
        ("extensions", text(CL_DEVICE_EXTENSIONS)?),
        (
            "address bits",
            query::device_number(id, CL_DEVICE_ADDRESS_BITS)?.to_string(),
        ),
    ];
    if kinds == ["cpu"] {
        parts.push(("processor features", processor::features()));
    }
    let parts = parts.into_iter().map(|(name, value)| (name.into(), value));
    Ok(Identity {
        parts: parts.collect(),
    })
}

/// Empty before OpenCL 3.0.
fn features(id: cl_device_id) -> Vec<String> {
    // Each is a version of 4 bytes, then a name of 64 with a NUL after it.
    let bytes = query::device_bytes(id, CL_DEVICE_OPENCL_C_FEATURES).unwrap_or_default();
    let mut names = Vec::new();
    for feature in bytes.as_chunks::<68>().0 {
        if let Ok(name) = std::ffi::CStr::from_bytes_until_nul(&feature[4..]) {
            names.push(name.to_string_lossy().into());
        }
    }
    names
}

/// Those of this process's variables that match one of `patterns`, sorted. A final `*` stands for anything.
pub fn set_variables(patterns: &[&str]) -> Vec<(String, String)> {
    let mut set: Vec<(String, String)> = Vec::new();
    for pattern in patterns {
        let Some(prefix) = pattern.strip_suffix('*') else {
            if let Some(value) = std::env::var_os(pattern) {
                set.push((pattern.to_string(), value.to_string_lossy().into()));
            }
            continue;
        };
        for (name, value) in std::env::vars_os() {
            if let Some(name) = name.to_str()
                && name.starts_with(prefix)
            {
                set.push((name.into(), value.to_string_lossy().into()));
            }
        }
    }
    set.sort();
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_translated_process_has_an_identity_of_its_own() {
        let parts = |platform: &str, device: &str, processor: &str| {
            let parts = vec![
                ("platform".into(), platform.into()),
                ("device".into(), device.into()),
            ];
            let mut identity = Identity { parts };
            mark_if_translated(&mut identity, processor);
            identity.parts.len()
        };
        assert_eq!(parts("Apple", "Apple M2", "x86_64"), 3);
        assert_eq!(parts("Apple", "Apple M2", "aarch64"), 2);
        assert_eq!(parts("Apple", "AMD Radeon Pro 560", "x86_64"), 2);
        assert_eq!(parts("rusticl", "Apple M2", "x86_64"), 2);
    }
}
