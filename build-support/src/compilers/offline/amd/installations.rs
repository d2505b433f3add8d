//! Finds each clang that can compile for AMD, with its linker and device libraries, and the chips that it is fit for.

use super::{CATALOGUE, chips_library};
use crate::compilers::offline::search::{EMPTY_FILE, Installed, Search, TOOL_FOLDERS, folders_in};
use crate::compilers::tools;
use crate::error::Error;
use crate::worker::Toolchain;
use clbake_entry::rocm::{self, LEAST_CLANG};
use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

pub const ROCM_VARIABLE: &str = "ROCM_PATH";

/// Within a root.
const ROCMS_TOOLS: [&str; 2] = ["llvm/bin", "lib/llvm/bin"];
const BITCODE: [&str; 3] = [
    "lib/amdgcn/bitcode",
    "amdgcn/bitcode",
    "lib/llvm/amdgcn/bitcode",
];
const NEEDED_LIBRARY: &str = "oclc_abi_version_500.bc";

const TARGET: [&str; 3] = ["-target", "amdgcn-amd-amdhsa", "-nogpulib"];
const LINK_AGAIN: [&str; 2] = ["-Xclang", "-mlink-builtin-bitcode-postopt"];

fn rocm_folder() -> PathBuf {
    match env::var_os(ROCM_VARIABLE) {
        Some(folder) if !folder.is_empty() => folder.into(),
        _ => "/opt/rocm".into(),
    }
}

/// From 7.14, each release has a folder inside, such as `core-7.14`. The newest comes first.
fn rocm_roots() -> Vec<PathBuf> {
    let version = |folder: &PathBuf| -> Option<Vec<u32>> {
        let numbers = folder
            .file_name()?
            .to_str()?
            .strip_prefix("core-")?
            .split('.');
        numbers.map(|number| number.parse().ok()).collect()
    };
    let mut releases = folders_in(&rocm_folder());
    releases.retain(|folder| version(folder).is_some());
    releases.sort_by_key(|folder| std::cmp::Reverse(version(folder)));
    [vec![rocm_folder()], releases].concat()
}

/// Each with the root that it lies in.
fn clangs_in<'r>(roots: &'r [PathBuf], inside: &[&str]) -> Vec<(PathBuf, Option<&'r Path>)> {
    let mut clangs = Vec::new();
    for root in roots {
        let folders = Vec::from_iter(inside.iter().map(|folder| root.join(folder)));
        for clang in tools::in_folders("clang", &folders) {
            clangs.push((clang, Some(&**root)));
        }
    }
    clangs
}

/// Those in listed folders, ROCm's own, those on `PATH`, then conda's. Every runtime loads the code
/// of any, so their age does not count.
pub fn find(search: &Search<'_>) -> Installed {
    let (rocm, conda) = (rocm_roots(), Vec::from_iter(search.conda.clone()));
    let anywhere = [&ROCMS_TOOLS[..], &TOOL_FOLDERS].concat();
    let mut candidates = clangs_in(&search.named_roots, &anywhere);
    candidates.extend(clangs_in(&rocm, &ROCMS_TOOLS));
    candidates.extend(
        tools::on_path("clang")
            .into_iter()
            .map(|clang| (clang, None)),
    );
    candidates.extend(clangs_in(&conda, &anywhere));

    let mut installed = Installed {
        why_none: format!("no clang of version {LEAST_CLANG} or later was found"),
        ..Installed::default()
    };
    let mut seen = BTreeSet::new();
    for (clang, own_root) in candidates {
        let has_every_chip = CATALOGUE.architectures().all(|chip| {
            let mut toolchains = installed.toolchains.iter();
            toolchains.any(|toolchain| toolchain.is_fit_for(chip))
        });
        if has_every_chip {
            break;
        }
        if !seen.insert(clang.canonicalize().ok()) {
            continue;
        }
        let version = search.ask(&clang, &["-dumpversion"]).trim().to_string();
        let major: Option<u32> = version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        if let Some(major @ LEAST_CLANG..) = major {
            let clang = Clang {
                search,
                path: clang,
                version,
                major,
            };
            installed.add(clang.toolchain(own_root, &rocm));
        }
    }
    installed
}

pub fn places_to_watch(search: &Search<'_>) -> Vec<PathBuf> {
    let mut places = search.tool_folders_to_watch();
    for root in rocm_roots().iter().chain(&search.conda) {
        places.extend(BITCODE.map(|folder| root.join(folder).join(NEEDED_LIBRARY)));
        places.extend(ROCMS_TOOLS.map(|folder| root.join(folder).join("clang")));
    }
    places
}

struct Clang<'a> {
    search: &'a Search<'a>,
    path: PathBuf,
    version: String,
    major: u32,
}

impl Clang<'_> {
    fn ask(&self, arguments: &[&str]) -> String {
        self.search.ask(&self.path, arguments).trim().into()
    }

    /// Whether it compiles an empty program with these arguments.
    fn accepts(&self, arguments: &[&str]) -> bool {
        let empty = [
            "-mcpu=gfx900",
            "-cl-no-stdinc",
            "-S",
            "-emit-llvm",
            "-o-",
            "-x",
            "cl",
            EMPTY_FILE,
        ];
        self.ask(&[&TARGET, arguments, &empty].concat())
            .contains("target triple")
    }

    /// Its own first. It cannot read those of a later LLVM.
    fn libraries(&self, own_root: Option<&Path>, rocm: &[PathBuf]) -> Result<PathBuf, Error> {
        let resources = PathBuf::from(self.ask(&["-print-resource-dir"]));
        let mut roots: Vec<&Path> = own_root.into_iter().collect();
        roots.extend(rocm.iter().map(PathBuf::as_path));
        roots.push(&resources);
        roots.extend(
            self.search
                .named_roots
                .iter()
                .chain(&self.search.conda)
                .map(PathBuf::as_path),
        );
        let mut cause = String::from("ROCm's device libraries were not found");
        for root in roots.into_iter().filter(|root| root.is_absolute()) {
            for folder in BITCODE.map(|folder| root.join(folder)) {
                let library = folder.join(NEEDED_LIBRARY);
                if !library.is_file() {
                    continue;
                }
                let library = library.to_string_lossy();
                if self.accepts(&["-Xclang", "-mlink-builtin-bitcode", "-Xclang", &library]) {
                    return Ok(folder);
                }
                cause = format!(
                    "clang {} cannot read the device libraries in `{}`",
                    self.version,
                    folder.display()
                );
            }
        }
        Err(cause.into())
    }

    fn toolchain(self, own_root: Option<&Path>, rocm: &[PathBuf]) -> Result<Toolchain, Error> {
        let linker = PathBuf::from(self.ask(&["-print-prog-name=ld.lld"]));
        if !linker.is_absolute() {
            return Err(format!("`{}` has no ld.lld", self.path.display()).into());
        }
        let libraries = self.libraries(own_root, rocm)?;
        let known = self.ask(&[&TARGET[..], &["-print-supported-cpus"]].concat());
        let has_hazard_pass = self.accepts(&["-mllvm", "-amdgpu-sgpr-hazard-wait=1"]);
        let mut arguments = Vec::new();
        if self.accepts(&LINK_AGAIN) {
            arguments.extend(LINK_AGAIN.map(String::from));
        }
        let mut architectures = Vec::new();
        for chip in CATALOGUE.architectures() {
            let is_sound = if rocm::needs_hazard_pass(chip) {
                has_hazard_pass
            } else {
                self.major >= rocm::least_clang(chip)
            };
            let is_known = known.split_whitespace().any(|name| name == chip);
            if is_sound && is_known && libraries.join(chips_library(chip)).is_file() {
                architectures.push(chip.into());
            }
        }
        Ok(Toolchain {
            description: format!("clang {}", self.version),
            files: vec![self.path, libraries.join("ocml.bc"), linker],
            least_driver_version: rocm::LEAST_DRIVER.into(),
            architectures,
            arguments,
        })
    }
}
