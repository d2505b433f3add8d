//! What is installed, as far as that can be told without loading a driver.

use crate::{hardware, installed_file, libraries};
use clbake_driver::{processor_features, set_variables, vendor};
use clbake_source::{Digest, Hasher};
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
        let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
        let registry = PathBuf::from(
            variable(VENDORS)
                .or_else(|| variable(VENDOR_PATH))
                .unwrap_or("/etc/OpenCL/vendors".into()),
        );
        let mut icd_files: Vec<PathBuf> = registry
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|item| item.path())
            .chain([registry.clone()])
            .collect();
        icd_files.retain(|path| path.extension().is_some_and(|extension| extension == "icd"));
        icd_files.sort();
        let mut libraries: Vec<String> = icd_files
            .iter()
            .filter_map(|path| Some(fs::read_to_string(path).ok()?.trim().into()))
            .collect();
        libraries.extend(
            variable(FILENAMES)
                .iter()
                .flat_map(env::split_paths)
                .map(|path| path.display().to_string()),
        );
        libraries.retain(|library| !library.is_empty());

        let loaders = variable(LOADER).unwrap_or_default();
        let named = libraries
            .iter()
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

/// The variables that show a process one driver alone: a broken one then hides no other, and two
/// versions of one do not meet. `folder` must hold nothing else.
pub fn isolate(library: &str, folder: &Path) -> std::io::Result<Vec<(String, String)>> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("only.icd"), format!("{library}\n"))?;
    // Some loaders join the folder and the file's name with nothing between them.
    Ok(vec![
        (VENDORS.into(), format!("{}/", folder.display())),
        (FILENAMES.into(), String::new()),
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
