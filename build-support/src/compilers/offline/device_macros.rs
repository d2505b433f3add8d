//! Makes sure that an offline entry reaches only devices whose own compiler would read the source alike.
//!
//! The offline compiler is the driver's, so a macro means the same to both unless the driver sets it
//! by the device. For those, the compiler is asked what it sees, and a device must answer the same.

use super::macro_uses::Sought;
use clbake_entry::MacroValue;
use clbake_entry::extensions::{self, Exceptions};
use clbake_source::macros_of_half;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Decides the type of `0.5`, and so counts without being named.
const DOUBLE: &str = "cl_khr_fp64";
const HALF: &str = "cl_khr_fp16";
const IMAGES: &str = "__IMAGE_SUPPORT__";
const FEATURES: &str = "__opencl_c_";
const VERSION: &str = "__OPENCL_VERSION__";
const VERSIONS: [u32; 7] = [100, 110, 120, 200, 210, 220, 300];

/// Words in the names of extensions that give a kernel nothing. Whether a device lists one depends
/// on its system, and no compiler knows.
const OF_THE_HOST: [&str; 7] = [
    "sharing",
    "external",
    "semaphore",
    "_event",
    "pci_bus",
    "uuid",
    "command_buffer",
];

/// Those that a driver sets by the device.
pub fn sought() -> Sought {
    let mut names = BTreeSet::from([IMAGES, VERSION].map(String::from));
    names.extend(macros_of_half());
    Sought {
        prefixes: [&extensions::PREFIXES[..], &[FEATURES]].concat(),
        names,
    }
}

/// What a device is asked, for a program that uses these of the [`sought`] macros.
pub fn queries(used: &BTreeSet<String>, options: &[String]) -> BTreeSet<String> {
    let standard = options
        .iter()
        .rfind(|option| option.starts_with("-cl-std="));
    let has_features = standard.is_some_and(|option| option == "-cl-std=CL3.0");
    let of_half = macros_of_half();
    let mut queries = BTreeSet::from([DOUBLE.into()]);
    for name in used {
        queries.insert(match name {
            // Before OpenCL C 3.0, a compiler defines only those that follow from doubles and images.
            _ if name.starts_with(FEATURES) && !has_features => IMAGES.into(),
            _ if of_half.contains(name) => HALF.into(),
            _ => name.clone(),
        });
    }
    queries
}

/// Whether no device lists this extension, going by what its compiler saw.
pub fn is_lacking(seen: &MacroValue, exceptions: &Exceptions) -> bool {
    let is_of_the_host = OF_THE_HOST.iter().any(|word| seen.name.contains(word));
    seen.value.is_none() && !exceptions.excuse(seen) && !is_of_the_host
}

/// A program whose kernels' names tell which of these macros a compiler defines, and as what.
pub fn probe(names: &BTreeSet<String>) -> String {
    let mut text = String::from("kernel void always(void) {}\n");
    for (index, name) in names.iter().enumerate() {
        if name == VERSION {
            for value in VERSIONS {
                let _ = writeln!(
                    text,
                    "#if {name} == {value}\nkernel void macro_{index}_is_{value}(void) {{}}\n#endif"
                );
            }
        } else {
            let _ = writeln!(
                text,
                "#ifdef {name}\nkernel void macro_{index}_is_1(void) {{}}\n#endif"
            );
        }
    }
    text
}

/// What a device must answer, from the names of the probe's kernels.
pub fn values(
    names: &BTreeSet<String>,
    kernels: &[String],
    device_version: Option<u32>,
) -> Vec<MacroValue> {
    let mut values = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let prefix = format!("macro_{index}_is_");
        let seen = kernels
            .iter()
            .find_map(|kernel| kernel.strip_prefix(&prefix));
        let value = match device_version {
            Some(version) if name == VERSION => Some(version.to_string()),
            _ => seen.map(String::from),
        };
        values.push(MacroValue {
            name: name.clone(),
            value,
        });
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queried(names: &str, options: &[String]) -> String {
        let used = names.split(' ').map(String::from).collect();
        Vec::from_iter(queries(&used, options)).join(" ")
    }

    #[test]
    fn a_device_is_asked_only_what_it_decides() {
        assert_eq!(
            queried("cl_khr_later HALF_MAX", &[]),
            "cl_khr_fp16 cl_khr_fp64 cl_khr_later"
        );
        assert_eq!(
            queried("__opencl_c_pipes", &["-cl-std=CL3.0".into()]),
            "__opencl_c_pipes cl_khr_fp64"
        );
        assert_eq!(
            queried("__opencl_c_pipes", &[]),
            "__IMAGE_SUPPORT__ cl_khr_fp64"
        );
    }
}
