//! What is installed, as far as that can be told without loading a driver.

use crate::{hardware, installed_file, libraries};
use clbake_data::{Digest, Hasher};
use clbake_driver::{processor_features, set_variables, vendor};
use std::path::{Path, PathBuf};
use std::{env, fs};

const VENDORS: &str = "OCL_ICD_VENDORS";
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const FILENAMES: &str = "OCL_ICD_FILENAMES";
const LOADER: &str = "OPENCL_DYLIB_PATH";
const LOADER_VARIABLES: [&str; 5] = [VENDORS, VENDOR_PATH, FILENAMES, LOADER, "OPENCL_LAYERS"];

pub struct Drivers {
    /// The library that each ICD file names. Empty where the system registers drivers otherwise.
    pub libraries: Vec<String>,
    /// The paths and variables whose change may mean another driver.
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
    /// Changes with every cheap sign that the drivers may answer otherwise.
    pub fingerprint: Digest,
}

impl Drivers {
    pub fn installed() -> Self {
        let registry = registry();
        let mut libraries = named_in(&registry);
        // With no ICD file the loader finds drivers in some way of its own, and is left to it.
        if !libraries.is_empty() {
            libraries.extend(named_by_variable());
        }

        let loaders = variable(LOADER).unwrap_or_default();
        let by_variable = named_by_variable();
        let named = libraries
            .iter()
            .chain(by_variable.iter().filter(|name| !libraries.contains(name)))
            .map(String::as_str)
            .chain(loaders.split(';'))
            .chain(["libOpenCL.so.1"]);
        let mut paths: Vec<PathBuf> = named.filter_map(file_to_watch).collect();
        paths.extend(system_registry());
        paths.push(if registry.exists() {
            registry
        } else {
            libraries::INDEX.into()
        });

        let mut patterns = LOADER_VARIABLES.to_vec();
        for vendor in vendor::ALL {
            patterns.extend(vendor.quirks.code_variables);
            patterns.extend(vendor.quirks.device_variables);
        }
        let set = set_variables(&patterns);
        let files: Vec<Digest> = paths
            .iter()
            .map(|path| installed_file::fingerprint(path))
            .collect();
        let fingerprint = Hasher::new("clbake drivers")
            .value(&libraries)
            .value(&files)
            .value(&set)
            .value(&processor_features())
            .value(&hardware::signs(Path::new("/")))
            .finish();
        let exact = patterns
            .iter()
            .filter(|pattern| !pattern.ends_with('*'))
            .map(|name| name.to_string());
        Self {
            libraries,
            paths,
            variables: exact.chain(set.into_iter().map(|(name, _)| name)).collect(),
            fingerprint,
        }
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A folder of ICD files, or one such file.
fn registry() -> PathBuf {
    let named = variable(VENDORS).or_else(|| variable(VENDOR_PATH));
    named.unwrap_or("/etc/OpenCL/vendors".into()).into()
}

fn named_in(registry: &Path) -> Vec<String> {
    // Their loaders read no ICD file, whatever the variables say.
    if cfg!(any(windows, target_vendor = "apple")) {
        return Vec::new();
    }
    let mut files = vec![registry.to_path_buf()];
    for item in registry.read_dir().into_iter().flatten().flatten() {
        files.push(item.path());
    }
    files.retain(|path| path.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    let mut libraries = Vec::new();
    for file in files {
        let text = fs::read_to_string(file).unwrap_or_default();
        if !text.trim().is_empty() {
            libraries.push(text.trim().into());
        }
    }
    libraries
}

fn named_by_variable() -> Vec<String> {
    let list = variable(FILENAMES).unwrap_or_default();
    let names = env::split_paths(&list).map(|path| path.display().to_string());
    names.filter(|name| !name.is_empty()).collect()
}

/// The variables that show a process one driver alone: a broken one then hides no other, and two
/// versions of one do not meet. `folder` must hold nothing else.
///
/// The driver is named only in the ways that it is named to programs. Khronos's loader heeds
/// `OCL_ICD_FILENAMES` and ocl-icd does not, so a worker sees it only if a program would.
pub fn isolate(library: &str, folder: &Path) -> std::io::Result<Vec<(String, String)>> {
    let is_among = |names: Vec<String>| names.iter().any(|name| name == library);
    fs::create_dir_all(folder)?;
    if is_among(named_in(&registry())) {
        fs::write(folder.join("only.icd"), format!("{library}\n"))?;
    }
    let by_variable = if is_among(named_by_variable()) {
        library
    } else {
        ""
    };
    // Some loaders join the folder and the file's name with nothing between them.
    Ok(vec![
        (VENDORS.into(), format!("{}/", folder.display())),
        (FILENAMES.into(), by_variable.into()),
    ])
}

/// The library, or for one that is not installed yet, the file that will change when it is.
fn file_to_watch(library: &str) -> Option<PathBuf> {
    if library.is_empty() {
        return None;
    }
    let is_searched_for = !library.contains('/');
    libraries::locate(library).or_else(|| is_searched_for.then(|| libraries::INDEX.into()))
}

/// A file that changes when the system's drivers do, where there are no ICD files.
fn system_registry() -> Option<PathBuf> {
    if cfg!(windows) {
        Some(Path::new(&env::var_os("SystemRoot")?).join("INF/setupapi.dev.log"))
    } else {
        cfg!(target_os = "macos").then(|| "/System/Library/CoreServices/SystemVersion.plist".into())
    }
}
