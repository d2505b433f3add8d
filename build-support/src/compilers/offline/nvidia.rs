//! NVIDIA. Two of its driver's libraries work with no GPU: the OpenCL front end, which is not
//! documented, and the PTX assembler.

mod assembler_log;

use super::search::{Installed, Search};
use super::toolchain::{
    Catalogue, ChipCode, CompileError, Invocation, OfflineVendor, is_standard_option, work_group_in,
};
use crate::error::Error;
use crate::libraries;
use crate::worker::Toolchain;
use clbake_data::ReportedKernel;
use clbake_driver::finishing::Failure;
use clbake_driver::vendor::nvidia::options::assembler_options;
use clbake_driver::vendor::nvidia::ptx_compiler::{Assembled, assemble_offline};
use clbake_driver::vendor::nvidia::ranking::{INTERMEDIATE, MACHINE_CODE};
use clbake_driver::vendor::nvidia::{self, ptx_compiler};
use clbake_entry::{Packing, Part, Payload};
use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::path::{Path, PathBuf};
use std::ptr;

pub struct NvidiaCompiler;

static CATALOGUE: Catalogue = Catalogue {
    name: "nvidia",
    platform: "NVIDIA CUDA",
    // A cubin also serves the later devices of its major version, such as `sm_52` and `sm_61`.
    usual: &[
        "sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120",
    ],
    others: &["sm_52", "sm_61", "sm_103", "sm_121"],
    how_to_install: "install NVIDIA's driver; or get only its libraries libnvidia-nvvm.so.4 and libnvidia-ptxjitcompiler.so.1 \
        (conda-forge: cuda-compat-impl; Debian: libnvidia-nvvm4, libnvidia-ptxjitcompiler1), and name their folder in CLBAKE_COMPILERS",
    refusals_of_options: &["Error in processing command line"],
    quirks: &nvidia::VENDOR.quirks,
};

const FRONT_END: &str = "libnvidia-nvvm.so.4";

/// Within a root.
const LIBRARY_FOLDERS: [&str; 5] = [
    "",
    "cuda-compat",
    "lib",
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/x86_64-linux-gnu/nvidia/current",
];

/// What the driver adds to every build. Without the last, writes to BGRA images come out wrong.
const DRIVERS_OPTIONS: &str = "-nv-m64 -cl-nv-cstd=CL3.0 -cl-nv-use-sust-p";

fn number_of(architecture: &str) -> Option<u32> {
    architecture.rsplit('_').next()?.parse().ok()
}

fn is_known_to(version: u32, architecture: &str) -> bool {
    match number_of(architecture) {
        Some(..75) => version < 590,
        Some(100 | 120) => version >= 570,
        Some(103 | 121) => version >= 575,
        _ => true,
    }
}

/// From the name of the file behind it, such as `libnvidia-nvvm.so.535.309.01`.
fn version_of(library: &Path) -> Result<String, Error> {
    let real = library
        .canonicalize()
        .map_err(Error::on_file("read", library))?;
    let file = real.file_name().unwrap_or_default().to_string_lossy();
    match file.split_once(".so.") {
        Some((_, version)) if version.contains('.') => Ok(version.into()),
        _ => Err(format!(
            "`{}` is no link to a file with the driver's version in its name",
            library.display()
        )
        .into()),
    }
}

fn toolchain(front_end: PathBuf, assembler: PathBuf) -> Result<Toolchain, Error> {
    let (version, assemblers_version) = (version_of(&front_end)?, version_of(&assembler)?);
    if version != assemblers_version {
        return Err(format!(
            "{FRONT_END} has version {version}, and {} has {assemblers_version}",
            ptx_compiler::LIBRARY
        )
        .into());
    }
    let branch = version.split('.').next().unwrap_or_default();
    let number = branch
        .parse()
        .map_err(|_| format!("{FRONT_END} has the odd version {version}"))?;
    let known = CATALOGUE
        .architectures()
        .filter(|name| is_known_to(number, name));
    Ok(Toolchain {
        description: format!("the compiler of NVIDIA's driver {version}"),
        files: vec![front_end, assembler],
        least_driver_version: branch.into(),
        architectures: known.map(String::from).collect(),
        arguments: Vec::new(),
    })
}

fn systems_own() -> Result<Toolchain, Error> {
    let locate = |name: &str| libraries::locate(name).ok_or(format!("{name} was not found"));
    toolchain(locate(FRONT_END)?, locate(ptx_compiler::LIBRARY)?)
}

impl OfflineVendor for NvidiaCompiler {
    fn catalogue(&self) -> &'static Catalogue {
        &CATALOGUE
    }

    fn find(&self, search: &Search<'_>) -> Installed {
        let mut installed = Installed::default();
        installed.add(systems_own());
        for folder in [libraries::named_folders(), search.folders(&LIBRARY_FOLDERS)].concat() {
            if folder.join(FRONT_END).is_file() {
                installed.add(toolchain(
                    folder.join(FRONT_END),
                    folder.join(ptx_compiler::LIBRARY),
                ));
            }
        }
        installed.put_oldest_first();
        installed
    }

    fn places_to_watch(&self, search: &Search<'_>) -> Vec<PathBuf> {
        let mut folders = libraries::named_folders();
        if let Some(conda) = &search.conda {
            folders.extend(LIBRARY_FOLDERS.map(|folder| conda.join(folder)));
        }
        let mut places = Vec::from_iter(folders.iter().map(|folder| folder.join(FRONT_END)));
        places.push(libraries::INDEX.into());
        places
    }

    fn fallback_for(&self, architecture: &str) -> Option<String> {
        Some(architecture.replace(MACHINE_CODE, INTERMEDIATE))
    }

    fn honours(&self, option: &str) -> bool {
        let is_own = option.starts_with("-cl-nv-") && assembler_options(&[option.into()]).is_ok();
        is_standard_option(option) || is_own || option == "-cl-kernel-arg-info"
    }

    /// The front end takes the macro from `-cl-std`.
    fn device_version(&self) -> Option<u32> {
        Some(300)
    }

    fn compile(&self, invocation: Invocation<'_>) -> Result<ChipCode, CompileError> {
        let Invocation {
            toolchain,
            architecture,
            source,
            options,
            ..
        } = invocation;
        let machine = architecture.replace(INTERMEDIATE, MACHINE_CODE);
        let words = format!(
            "{} -cl-nv-arch {machine} {DRIVERS_OPTIONS}",
            options.join(" ")
        );
        let (ptx, log) = run_front_end(&toolchain.files[0], source, &words)?;
        let kernels = kernels_in(&ptx);
        if invocation.is_probe {
            return Ok(ChipCode::probe(kernels, log));
        }
        // PTX too is assembled once, so that what an assembler refuses shows now.
        let options =
            assembler_options(options).map_err(|error| Failure::LeftOut(error.to_string()))?;
        let Assembled {
            cubin,
            log: assemblers_log,
        } = assemble_offline(&toolchain.files[1], ptx.as_bytes(), &machine, &options)
            .map_err(|error| assembler_log::failure(error, &ptx))?;
        let mut figures = Vec::new();
        let (kind, part) = if machine == architecture {
            figures = assembler_log::figures(&assemblers_log);
            (
                format!("cubin for {machine}"),
                Part::new(nvidia::CUBIN, cubin, Packing::Small),
            )
        } else {
            (
                format!("PTX for {machine} and later"),
                Part::new(nvidia::PTX, ptx.into(), Packing::Small),
            )
        };
        Ok(ChipCode {
            kernels,
            payload: Some(Payload {
                kind,
                parts: vec![part],
            }),
            figures,
            log,
        })
    }
}

/// The PTX and the log. Neither is freed, nor is the library unloaded: the worker ends soon.
fn run_front_end(
    library: &Path,
    source: &str,
    options: &str,
) -> Result<(String, String), CompileError> {
    type Text = *const c_char;
    type CompileProgram = unsafe extern "C" fn(
        *const Text,
        c_uint,
        *const usize,
        Text,
        *mut Text,
        *mut Text,
    ) -> c_int;
    let broke = |error: dlopen2::Error| {
        Failure::Broke(format!("cannot use `{}`: {error}", library.display()))
    };
    let loaded = std::mem::ManuallyDrop::new(dlopen2::raw::Library::open(library).map_err(broke)?);
    let text = [source.as_bytes(), b"\0"].concat();
    let options = CString::new(options).map_err(|error| Failure::Broke(error.to_string()))?;
    let (mut log, mut ptx) = (ptr::null(), ptr::null());
    // SAFETY: the function takes one text with its length, and options, and gives two C strings or nulls.
    unsafe {
        let compile: CompileProgram = loaded.symbol("NvCliCompileProgram").map_err(broke)?;
        let status = compile(
            &text.as_ptr().cast(),
            1,
            &source.len(),
            options.as_ptr(),
            &mut log,
            &mut ptx,
        );
        let copy = |text: Text| {
            if text.is_null() {
                String::new()
            } else {
                CStr::from_ptr(text).to_string_lossy().into()
            }
        };
        if status == 0 {
            Ok((copy(ptx), copy(log)))
        } else {
            Err(CompileError::Rejected(copy(log)))
        }
    }
}

fn kernel_opened_by(line: &str) -> Option<&str> {
    let rest = line
        .trim_start_matches(".visible ")
        .strip_prefix(".entry ")?;
    rest.split('(').next()
}

fn kernels_in(ptx: &str) -> Vec<ReportedKernel> {
    let mut kernels = Vec::new();
    let mut lines = ptx.lines();
    while let Some(line) = lines.next() {
        let Some(name) = kernel_opened_by(line) else {
            continue;
        };
        let mut arg_count = 0;
        let mut work_group = None;
        for line in lines
            .by_ref()
            .map(str::trim)
            .take_while(|line| *line != "{")
        {
            if line.starts_with(".param ") {
                arg_count += 1;
            } else if let Some(sizes) = line.strip_prefix(".reqntid ") {
                work_group = work_group_in(sizes);
            }
        }
        kernels.push(ReportedKernel {
            name: name.into(),
            arg_count: Some(arg_count),
            work_group,
        });
    }
    kernels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_read_from_ptx() {
        let ptx = ".func f(\n\t.param .b32 x\n)\n{\n}\n.entry k(\n\t.param .u64 a,\n\t.param .texref b\n)\n.reqntid 4, 2, 1\n{\n\t.param .b32 call;\n}\n.entry z()\n{\n}";
        let found: Vec<_> = kernels_in(ptx)
            .into_iter()
            .map(|kernel| (kernel.name, kernel.arg_count, kernel.work_group))
            .collect();
        assert_eq!(
            found,
            [
                ("k".into(), Some(2), Some([4, 2, 1])),
                ("z".into(), Some(0), None)
            ]
        );
    }
}
