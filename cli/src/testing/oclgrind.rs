//! Finds Oclgrind, and makes it a command's only driver.

use crate::Result;
use clbake_build::Error;
use clbake_entry::publish;
use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::Command;

/// From the folder above its executable's.
const LIBRARY_FOLDERS: [&str; 4] = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];
/// Each could lead a test to another driver, or check less than all of a launch.
const OVERRIDDEN: [&str; 7] = [
    "OPENCL_DYLIB_PATH",
    "OCL_ICD_FILENAMES",
    "OPENCL_VENDOR_PATH",
    "CLBAKE_DEVICE",
    "OCLGRIND_QUICK",
    "OCLGRIND_INTERACTIVE",
    "OCLGRIND_INST_COUNTS",
];

pub struct Oclgrind {
    vendors: PathBuf,
}

impl Oclgrind {
    /// Its ICD file goes into Cargo's target folder. In a new place each time, it would rebuild every kernel's package.
    pub fn find(target: &Path) -> Result<Self> {
        let library = library().ok_or(
            "Oclgrind is not installed, so nothing can be checked; put `oclgrind` on the PATH, with its ICD \
            library beside it (on Debian or Ubuntu: `apt install oclgrind`)",
        )?;
        let vendors = target.join("clbake/oclgrind");
        let icd = vendors.join("oclgrind.icd");
        publish(&icd, format!("{}\n", library.display()).as_bytes())
            .map_err(Error::on_file("write", &icd))?;
        Ok(Self { vendors })
    }

    pub fn show_to(&self, command: &mut Command, log: &Path) {
        for name in OVERRIDDEN {
            command.env_remove(name);
        }
        // Some loaders join the folder and the file's name with nothing between them.
        command.env("OCL_ICD_VENDORS", self.vendors.join(""));
        command
            .env("OCLGRIND_DATA_RACES", "1")
            .env("OCLGRIND_LOG", log);
        // It counts for a whole process, so one test would silence the later ones.
        command.env("OCLGRIND_MAX_ERRORS", "100000");
    }
}

/// Gives Oclgrind as much `local` memory as that vendor's cards have. Its own 32 KiB would refuse their tiles.
pub fn size_like(vendor: &str, command: &mut Command) {
    const VARIABLE: &str = "OCLGRIND_LOCAL_MEM_SIZE";
    let kibibytes = if vendor == "nvidia" { 48 } else { 64 };
    if env::var_os(VARIABLE).is_none() {
        command.env(VARIABLE, (kibibytes * 1024).to_string());
    }
}

fn library() -> Option<PathBuf> {
    let mut executables = env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join("oclgrind"))
        .collect::<Vec<_>>();
    executables.retain(|path| path.is_file());
    let executable = executables.first()?.canonicalize().ok()?;
    let (root, name) = (
        executable.ancestors().nth(2)?,
        format!("liboclgrind-rt-icd{}", consts::DLL_SUFFIX),
    );
    let mut paths = LIBRARY_FOLDERS
        .iter()
        .map(|folder| root.join(folder).join(&name));
    paths.find(|path| path.is_file())
}
