//! AMD. Its runtime's compiler is clang with ROCm's device libraries, and is run here in the same two steps.

mod installations;
mod mangling;
mod outputs;

pub use installations::ROCM_VARIABLE;

use super::search::{Installed, Search};
use super::toolchain::{
    Catalogue, ChipCode, CompileError, Invocation, OfflineVendor, is_standard_option, run_compiler,
};
use clbake_driver::vendor::amd;
use clbake_entry::{Packing, Part, Payload, rocm};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct AmdCompiler;

#[rustfmt::skip]
static CATALOGUE: Catalogue = Catalogue {
    name: "amd",
    platform: "AMD Accelerated Parallel Processing",
    usual: &[
        "gfx900", "gfx902", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx942", "gfx1010", "gfx1012",
        "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036",
        "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1200", "gfx1201",
    ],
    others: &["gfx904", "gfx909", "gfx950", "gfx1011", "gfx1013", "gfx1153"],
    how_to_install: "install ROCm; or get clang and lld 21 and ROCm's device libraries (conda-forge: clang-21, lld, \
        rocm-device-libs), and name the folder that they are installed under in CLBAKE_COMPILERS",
    refusals_of_options: &["error: unknown argument", "error: invalid value"],
    quirks: &amd::VENDOR.quirks,
};

/// What ROCm's runtime enables, beyond what clang does for the chip.
const EXTENSIONS: &str = "-cl-ext=+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,+cl_khr_3d_image_writes,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,\
    +cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_image2d_from_buffer,+cl_khr_subgroups,+cl_amd_media_ops,+cl_amd_media_ops2,\
    +cl_amd_device_attribute_query,+cl_amd_copy_buffer_p2p,+cl_amd_assembly_program";
const BOTH_STEPS: &str =
    "-target amdgcn-amd-amdhsa -mcode-object-version=5 -nogpulib -fno-caret-diagnostics";
const FRONT_END: &str = "-x cl -cl-std=CL1.2 -cl-kernel-arg-info -D__OPENCL_VERSION__=200 \
    -mllvm -amdgpu-prelink -S -emit-llvm program.cl -o program.ll";
const BACK_END: &str = "-mllvm -amdgpu-internalize-symbols program.ll -o program.hsaco";
/// For gfx10, this optional pass of clang 21 can make an instruction that does not exist, and a later
/// one crashes. It is left out only after a crash, so that all other code stays the runtime's own.
const WITHOUT_PEEPHOLE: [&str; 2] = ["-mllvm", "-amdgpu-sdwa-peephole=0"];

/// Besides the chip's own two, clang defines these and ROCm 6.4's runtime does not.
const DISPUTED_MACROS: &str = "FP_FAST_FMA FP_FAST_FMAF __AMDGCN_CUMODE__ __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__ \
    __HAS_FMAF__ __HAS_FP64__ __HAS_LDEXPF__ __amdgcn_processor__ __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ __PIC__ __pic__";

/// ROCm 7.14 has dropped these switches, and reads both from the code's attributes.
const RETIRED_LIBRARIES: [&str; 2] = ["oclc_daz_opt_", "oclc_correctly_rounded_sqrt_"];

fn chips_library(chip: &str) -> String {
    format!("oclc_isa_version_{}.bc", chip.trim_start_matches("gfx"))
}

/// The runtime gives older chips waves of 64, and newer ones waves of 32.
fn has_wide_waves(chip: &str) -> bool {
    chip.starts_with("gfx9")
}

fn has_images(chip: &str) -> bool {
    !matches!(chip, "gfx942" | "gfx950")
}

fn is_level(option: &str) -> bool {
    matches!(option, "-O0" | "-O1" | "-O2" | "-O3" | "-O4" | "-O5")
}

/// The last counts. clang's highest is 3.
fn level_of(options: &[String]) -> &str {
    let mut level = "-O3";
    for option in options {
        if option == "-cl-opt-disable" {
            level = "-O0";
        } else if is_level(option) {
            level = option.as_str().min("-O3");
        }
    }
    level
}

/// They choose what the older compiler's binaries hold beside the code.
fn is_about_the_container(option: &str) -> bool {
    let section = option
        .strip_prefix("-fbin-")
        .or(option.strip_prefix("-fno-bin-"));
    matches!(section, Some("source" | "llvmir" | "amdil" | "hsail")) || option == "-fbin-exe"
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

fn link_libraries(clang: &mut Command, invocation: &Invocation<'_>) {
    for library in libraries_for(invocation.architecture, invocation.options) {
        let path = invocation.toolchain.files[1].with_file_name(&library);
        if path.exists()
            || !RETIRED_LIBRARIES
                .iter()
                .any(|start| library.starts_with(start))
        {
            clang
                .args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"])
                .arg(path);
        }
    }
}

impl OfflineVendor for AmdCompiler {
    fn catalogue(&self) -> &'static Catalogue {
        &CATALOGUE
    }

    fn find(&self, search: &Search<'_>) -> Installed {
        installations::find(search)
    }

    fn places_to_watch(&self, search: &Search<'_>) -> Vec<PathBuf> {
        installations::places_to_watch(search)
    }

    fn needs_of(&self, chip: &str) -> Option<String> {
        let least = rocm::least_clang(chip);
        (least > rocm::LEAST_CLANG).then(|| format!("clang {least} or later"))
    }

    /// The runtime has no OpenCL C 3.0.
    fn honours(&self, option: &str) -> bool {
        is_standard_option(option) && option != "-cl-std=CL3.0"
            || is_level(option)
            || is_about_the_container(option)
            || matches!(
                option,
                "-cl-kernel-arg-info" | "-cl-uniform-work-group-size"
            )
    }

    fn varying_macros(&self, options: &[String]) -> Vec<&'static str> {
        let mut names = vec![
            "__amdgcn_target_id__",
            "__amdgcn_feature_xnack__",
            "__amdgcn_feature_sramecc__",
        ];
        if options.iter().any(|option| option == "-cl-std=CL2.0") {
            names.push("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE");
        }
        names
    }

    fn disputed_macros(&self, chip: &str) -> Vec<String> {
        let generation = chip[..chip.len() - 2].to_uppercase();
        let mut names = vec![format!("__{chip}__"), format!("__{generation}__")];
        names.extend(DISPUTED_MACROS.split(' ').map(String::from));
        names
    }

    fn compile(&self, invocation: Invocation<'_>) -> Result<ChipCode, CompileError> {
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
            command.arg(level_of(options));
            if has_wide_waves(chip) {
                command.args(["-mcumode", "-mwavefrontsize64"]);
            }
            command
                .args(
                    options
                        .iter()
                        .filter(|option| !is_level(option) && !is_about_the_container(option)),
                )
                .arg("-Wno-unused-command-line-argument");
            command
        };
        fs::write(folder.join("program.cl"), invocation.source)?;
        let mut front_end = clang(FRONT_END);
        front_end.args(["-Xclang", EXTENSIONS]);
        if has_images(chip) {
            front_end.arg("-D__IMAGE_SUPPORT__=1");
        }
        // Only the long header, which takes a while to read, has `amd_bitalign` and its kin.
        if invocation.source.contains("amd_") {
            front_end.args(["-cl-no-stdinc", "-include", "opencl-c.h"]);
        }
        front_end.args(invocation.undefined.iter().map(|name| format!("-U{name}")));
        // As the runtime does, if this clang can link again after it has optimised.
        let links_first = !toolchain.arguments.is_empty();
        if links_first && !invocation.is_probe {
            link_libraries(front_end.args(&toolchain.arguments), &invocation);
        }
        let log = run_compiler(&mut front_end, folder)?;
        let assembly = fs::read(folder.join("program.ll"))?;
        let assembly = String::from_utf8_lossy(&assembly);
        let (kernels, figures) = outputs::kernels_in(&assembly);
        if invocation.is_probe {
            return Ok(ChipCode::probe(kernels, log));
        }
        let mut back_end = clang(BACK_END);
        if !links_first {
            link_libraries(&mut back_end, &invocation);
        } else if let Some(renamed) = mangling::with_older_names(&assembly) {
            fs::write(folder.join("program.ll"), renamed)?;
            link_libraries(&mut back_end, &invocation);
        }
        let mut finished = run_compiler(&mut back_end, folder);
        if outputs::is_crash(&finished) {
            finished = run_compiler(back_end.args(WITHOUT_PEEPHOLE), folder);
        }
        finished.map_err(outputs::failure_of_back_end)?;
        let part = Part::new(
            "binary",
            fs::read(folder.join("program.hsaco"))?,
            Packing::Small,
        );
        let payload = Payload {
            kind: format!("code object for {chip}"),
            parts: vec![part],
        };
        Ok(ChipCode {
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
