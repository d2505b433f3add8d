//! AMD. Its runtime's compiler is clang with ROCm's device libraries, and is run here in the same two steps.

mod outputs;

use super::toolchain::{
    AskTool, Catalogue, CompileError, Compiled, Invocation, OfflineVendor, is_standard_option,
    run_compiler,
};
use crate::compilers::tools;
use crate::worker::Toolchain;
use clbake_driver::vendor::amd;
use clbake_entry::{Packing, Part, Payload, rocm};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Amd;

#[rustfmt::skip]
static CATALOGUE: Catalogue = Catalogue {
    name: "amd",
    platform: "AMD Accelerated Parallel Processing",
    company: "Advanced Micro Devices, Inc.",
    usual: &[
        "gfx900", "gfx902", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx942", "gfx1010", "gfx1012",
        "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036",
        "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1200", "gfx1201",
    ],
    others: &["gfx904", "gfx909", "gfx950", "gfx1011", "gfx1013", "gfx1153"],
    how_to_install: "install ROCm; or clang and lld 17 or later (Debian: clang-19, lld-19) and ROCm's device \
        libraries (conda-forge: rocm-device-libs), and set ROCM_PATH to the folder that those are installed under",
    refusals_of_options: &["error: unknown argument", "error: invalid value"],
    quirks: &amd::VENDOR.quirks,
};

pub const ROCM_VARIABLE: &str = "ROCM_PATH";
const LEAST_CLANG: u32 = 17;

/// What ROCm's runtime enables, beyond what clang does for the chip.
const EXTENSIONS: &str = "-cl-ext=+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,+cl_khr_3d_image_writes,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,\
    +cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_image2d_from_buffer,+cl_khr_subgroups,+cl_amd_media_ops,+cl_amd_media_ops2,\
    +cl_amd_device_attribute_query,+cl_amd_copy_buffer_p2p,+cl_amd_assembly_program";
const BOTH_STEPS: &str =
    "-target amdgcn-amd-amdhsa -mcode-object-version=5 -nogpulib -fno-caret-diagnostics";
const FRONT_END: &str = "-x cl -cl-std=CL1.2 -cl-kernel-arg-info -D__OPENCL_VERSION__=200 -D__IMAGE_SUPPORT__=1 \
    -mllvm -amdgpu-prelink -S -emit-llvm program.cl -o program.ll";
const BACK_END: &str = "-mllvm -amdgpu-internalize-symbols program.ll -o program.hsaco";

fn rocm_folders() -> Vec<PathBuf> {
    match env::var_os(ROCM_VARIABLE) {
        Some(folder) if !folder.is_empty() => vec![folder.into()],
        _ => vec!["/opt/rocm".into()],
    }
}

/// ROCm's own, or else the first on `PATH` that is new enough and has its linker.
fn find_clang(ask: &AskTool<'_>) -> Result<(PathBuf, PathBuf, String), String> {
    let mut candidates = Vec::new();
    for rocm in rocm_folders() {
        let own = ["llvm/bin/clang", "lib/llvm/bin/clang"].map(|path| rocm.join(path));
        candidates.extend(own.into_iter().filter(|path| path.is_file()));
    }
    candidates.extend(tools::on_path("clang"));
    let mut cause = format!("no clang of version {LEAST_CLANG} or later was found");
    for clang in candidates {
        let version = ask(&clang, &["-dumpversion"]).unwrap_or_default();
        let major: Option<u32> = version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        if major < Some(LEAST_CLANG) {
            continue;
        }
        let linker = PathBuf::from(
            ask(&clang, &["-print-prog-name=ld.lld"])
                .unwrap_or_default()
                .trim(),
        );
        if linker.is_absolute() {
            return Ok((clang, linker, version.trim().into()));
        }
        cause = format!("`{}` has no ld.lld", clang.display());
    }
    Err(cause)
}

fn find_libraries(clang: &Path, ask: &AskTool<'_>) -> Result<PathBuf, String> {
    let mut folders = Vec::new();
    for rocm in rocm_folders() {
        folders.extend([rocm.join("lib"), rocm]);
    }
    let resources = PathBuf::from(
        ask(clang, &["-print-resource-dir"])
            .unwrap_or_default()
            .trim(),
    );
    folders.extend([resources.join("lib"), resources]);
    let mut folders = folders
        .into_iter()
        .map(|folder| folder.join("amdgcn/bitcode"));
    let found = folders
        .find(|folder| folder.is_absolute() && folder.join("oclc_abi_version_500.bc").is_file());
    found.ok_or_else(|| "ROCm's device libraries were not found".into())
}

fn chips_library(chip: &str) -> String {
    format!("oclc_isa_version_{}.bc", chip.trim_start_matches("gfx"))
}

/// The runtime gives older chips waves of 64, and newer ones waves of 32.
fn has_wide_waves(chip: &str) -> bool {
    chip.starts_with("gfx9")
}

fn libraries_for(chip: &str, options: &[String]) -> Vec<String> {
    let has = |name: &str| options.iter().any(|option| option == name);
    let is_relaxed = has("-cl-fast-relaxed-math");
    let mut names: Vec<String> = ["opencl.bc", "ocml.bc", "ockl.bc", "oclc_abi_version_500.bc"]
        .map(String::from)
        .into();
    names.push(chips_library(chip));
    for (switch, is_on) in [
        ("daz_opt", has("-cl-denorms-are-zero")),
        (
            "unsafe_math",
            is_relaxed || has("-cl-unsafe-math-optimizations"),
        ),
        ("finite_only", is_relaxed || has("-cl-finite-math-only")),
        (
            "correctly_rounded_sqrt",
            has("-cl-fp32-correctly-rounded-divide-sqrt"),
        ),
        ("wavefrontsize64", has_wide_waves(chip)),
    ] {
        names.push(format!(
            "oclc_{switch}_{}.bc",
            if is_on { "on" } else { "off" }
        ));
    }
    names
}

impl OfflineVendor for Amd {
    fn catalogue(&self) -> &'static Catalogue {
        &CATALOGUE
    }

    fn find(&self, ask: &AskTool<'_>) -> Result<Toolchain, String> {
        let (clang, linker, version) = find_clang(ask)?;
        let libraries = find_libraries(&clang, ask)?;
        let chips = ask(
            &clang,
            &[
                "-target",
                "amdgcn-amd-amdhsa",
                "-nogpulib",
                "-print-supported-cpus",
            ],
        )
        .unwrap_or_default();
        let is_known = |chip: &&&str| {
            chips.split_whitespace().any(|known| known == **chip)
                && libraries.join(chips_library(chip)).is_file()
        };
        let all = CATALOGUE.usual.iter().chain(CATALOGUE.others);
        Ok(Toolchain {
            description: format!("clang {version}"),
            architectures: all.filter(is_known).map(|chip| chip.to_string()).collect(),
            files: vec![clang, libraries.join("ocml.bc"), linker],
            least_driver_version: rocm::LEAST_DRIVER.into(),
            arguments: Vec::new(),
        })
    }

    /// The runtime has no OpenCL C 3.0.
    fn honours(&self, option: &str) -> bool {
        is_standard_option(option) && option != "-cl-std=CL3.0"
            || matches!(
                option,
                "-cl-kernel-arg-info" | "-cl-uniform-work-group-size"
            )
    }

    fn compile(&self, invocation: Invocation<'_>) -> Result<Compiled, CompileError> {
        let Invocation {
            toolchain,
            architecture: chip,
            options,
            folder,
            ..
        } = invocation;
        let clang = |step: &str| {
            let mut command = Command::new(&toolchain.files[0]);
            command
                .args(BOTH_STEPS.split(' '))
                .arg(format!("-mcpu={chip}"))
                .args(step.split(' '));
            command.arg(
                if options.iter().any(|option| option == "-cl-opt-disable") {
                    "-O0"
                } else {
                    "-O3"
                },
            );
            if has_wide_waves(chip) {
                command.args(["-mcumode", "-mwavefrontsize64"]);
            }
            command
                .args(options)
                .arg("-Wno-unused-command-line-argument");
            command
        };
        fs::write(folder.join("program.cl"), invocation.source)?;
        let log = run_compiler(clang(FRONT_END).args(["-Xclang", EXTENSIONS]), folder)?;
        let assembly = fs::read(folder.join("program.ll"))?;
        let (kernels, figures) = outputs::kernels_in(&String::from_utf8_lossy(&assembly));
        if invocation.is_probe {
            return Ok(Compiled::probe(kernels, log));
        }
        let mut back_end = clang(BACK_END);
        for library in libraries_for(chip, options) {
            back_end.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
            back_end.arg(toolchain.files[1].with_file_name(library));
        }
        run_compiler(&mut back_end, folder).map_err(outputs::failure_of_back_end)?;
        let part = Part::new(
            "binary",
            fs::read(folder.join("program.hsaco"))?,
            Packing::Small,
        );
        let payload = Payload {
            kind: format!("code object for {chip}"),
            parts: vec![part],
        };
        Ok(Compiled {
            kernels,
            payload: Some(payload),
            figures,
            log,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_the_chip_choose_the_libraries() {
        let names = libraries_for("gfx90a", &["-cl-fast-relaxed-math".into()]).join(" ");
        for part in [
            "version_90a.bc",
            "unsafe_math_on",
            "finite_only_on",
            "sqrt_off",
            "wavefrontsize64_on",
        ] {
            assert!(names.contains(part), "{names}");
        }
    }
}
