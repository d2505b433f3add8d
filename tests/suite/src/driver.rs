//! Shows a process chosen drivers and no others. A driver that is missing fails the test.

use crate::{Run, built, checkout};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    Pocl,
    /// PoCL 7.1, the only one that takes SPIR-V.
    NewPocl,
    Rusticl,
    Oclgrind,
    /// A platform with no device.
    Clover,
    /// The real runtime, told to act as Tiger Lake. It builds and loads, and runs nothing.
    Intel,
}

impl Driver {
    pub const ALL_FROM_DEBIAN: [Self; 3] = [Self::Pocl, Self::Rusticl, Self::Oclgrind];

    pub fn new_pocl_folder() -> PathBuf {
        checkout().join("target/pocl-7.1")
    }

    fn library(self) -> String {
        let named_in = |icd: PathBuf| fs::read_to_string(icd).ok();
        let library = match self {
            Self::Pocl => named_in("/etc/OpenCL/vendors/pocl.icd".into()),
            Self::NewPocl => named_in(Self::new_pocl_folder().join("etc/OpenCL/vendors/pocl.icd")),
            Self::Rusticl => named_in("/etc/OpenCL/vendors/rusticl.icd".into()),
            Self::Intel => named_in("/etc/OpenCL/vendors/intel.icd".into()),
            Self::Clover => named_in("/etc/OpenCL/vendors/mesa.icd".into())
                .or(Some("libMesaOpenCL.so.1".into())),
            Self::Oclgrind => Some("/usr/lib/oclgrind/liboclgrind-rt-icd.so".into())
                .filter(|path: &String| Path::new(path).exists()),
        };
        library.unwrap_or_else(|| panic!("{self:?} is not installed; scripts/test installs it"))
    }

    pub fn install(self, vendors: &Path) {
        fs::create_dir_all(vendors).unwrap();
        fs::write(vendors.join(format!("{self:?}.icd")), self.library()).unwrap();
    }

    /// Gives `command` these drivers, and caches of its own under `scratch`.
    pub fn show(drivers: &[Self], scratch: &Path, command: &mut Command) {
        let vendors = scratch.join(format!(
            "vendors{}",
            drivers
                .iter()
                .map(|driver| format!("-{driver:?}"))
                .collect::<String>()
        ));
        if !vendors.exists() {
            fs::create_dir_all(&vendors).unwrap();
            drivers.iter().for_each(|driver| driver.install(&vendors));
        }
        for (name, _) in env::vars_os().filter(|(name, _)| {
            ["CLBAKE_", "POCL_", "OCL_"]
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command
            .env("OCL_ICD_VENDORS", vendors)
            .env("RUSTICL_ENABLE", "llvmpipe");
        command
            .env("XDG_CACHE_HOME", scratch)
            .env("POCL_CACHE_DIR", scratch.join("pocl"));
        if drivers.contains(&Self::Intel) {
            // Receiver 1 records to a file in the working folder. Others open a network connection.
            command
                .env("NEOReadDebugKeys", "1")
                .env("SetCommandStreamReceiver", "1")
                .env("ProductFamilyOverride", "tgllp");
        }
        if drivers.contains(&Self::NewPocl) {
            command.env(
                "PATH",
                format!(
                    "{}:{}",
                    Self::new_pocl_folder().join("bin").display(),
                    env::var("PATH").unwrap()
                ),
            );
        }
    }
}

pub fn faulty_driver() -> &'static Path {
    static LIBRARY: OnceLock<PathBuf> = OnceLock::new();
    LIBRARY.get_or_init(|| built("faulty-driver", "libfaulty_driver.so"))
}

/// Runs the calling test again in a process of its own for each driver, since a process chooses its
/// drivers once. `body` gets a scratch folder, in which the default cache is `clbake`.
pub fn in_child(drivers: &[Driver], variables: &[(&str, &str)], body: impl FnOnce(&Path)) {
    const SCRATCH: &str = "TEST_SCRATCH";
    if let Some(scratch) = env::var_os(SCRATCH) {
        return body(Path::new(&scratch));
    }
    for driver in drivers {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
            "--include-ignored",
        ]);
        Driver::show(&[*driver], scratch.path(), &mut command);
        command
            .env(SCRATCH, scratch.path())
            .envs(variables.iter().copied())
            .succeeds()
            .has("1 passed");
    }
}
