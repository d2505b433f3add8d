//! Intel. `ocloc` is the graphics driver's own compiler.

mod extensions;
mod zebin;

use super::search::{Installed, Search, TOOL_FOLDERS};
use super::toolchain::{
    Catalogue, ChipCode, CompileError, Invocation, Objection, OfflineVendor, is_standard_option,
    run_compiler,
};
use crate::compilers::tools;
use crate::error::Error;
use crate::libraries;
use crate::worker::Toolchain;
use clbake_driver::finishing::Failure;
use clbake_driver::vendor::intel::{self, Product};
use clbake_entry::{Figure, KernelFigures, Packing, Part, Payload, is_older_version};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use zebin::DescribedKernel;

pub struct IntelCompiler;

#[rustfmt::skip]
static CATALOGUE: Catalogue = Catalogue {
    name: "intel",
    platform: "Intel(R) OpenCL",
    usual: &[
        "skl", "kbl", "cfl", "whl", "aml", "cml", "icllp", "tgllp", "rkl", "adl-s", "adl-p", "adl-n", "acm-g10", "acm-g11",
        "mtl-u", "mtl-h", "arl-h", "lnl-m", "bmg-g21", "ptl-h", "ptl-u",
    ],
    others: &["dg1", "acm-g12", "bmg-g31"],
    how_to_install: "install Intel's `ocloc` (Debian 12: intel-opencl-icd; elsewhere: intel-ocloc) on PATH, or run \
        clbake's compilers/get-ocloc and name its folder in CLBAKE_COMPILERS",
    refusals_of_options: &["Unrecognized build options"],
    quirks: &intel::VENDOR.quirks,
};

/// Without the intermediate code, a driver cannot quietly compile again what was made for another product.
const ARGUMENTS: &str =
    "compile -file program.cl --format zebin -exclude_ir -output program -output_no_suffix";

const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// The driver repeats these of a program's options among its internal ones.
const ALSO_INTERNAL: [&str; 5] = [
    "-cl-intel-greater-than-4GB-buffer-required",
    "-cl-intel-gtpin-rera",
    "-cl-intel-128-GRF-per-thread",
    "-cl-intel-256-GRF-per-thread",
    "-cl-intel-enable-auto-large-GRF-mode",
];

/// What the system's own `ocloc` is made of.
const LIBRARIES: [&str; 3] = ["libocloc.so", "libigc.so.1", "libigc.so.2"];

/// From this version, `ocloc` takes its list of extensions from the driver's own code.
const SHARES_THE_DRIVERS_LIST: &str = "23.52";

fn toolchain(ocloc: PathBuf, search: &Search<'_>) -> Result<Toolchain, Error> {
    let answer = search.ask(&ocloc, &["query", "OCL_DRIVER_VERSION"]);
    let numbers = answer.trim().split('.').take(2);
    let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
    let [year, week] = numbers[..] else {
        return Err(format!("`{}` does not tell its version", ocloc.display()).into());
    };
    let help = search.ask(&ocloc, &["compile", "--help"]);
    let mentions = |word: &str| help.split([' ', ',', '\n']).any(|known| known == word);
    let mut arguments = Vec::new();
    // The OpenCL driver refuses the other mode, which newer versions choose for some products.
    if mentions("-stateful_address_mode") {
        arguments.extend(["-stateful_address_mode".into(), "bindful".into()]);
    }
    let mut files = vec![ocloc];
    if files[0]
        .parent()
        .is_some_and(|folder| tools::path_folders().iter().any(|known| known == folder))
    {
        files.extend(LIBRARIES.into_iter().filter_map(libraries::locate));
    }
    let version = format!("{year}.{week:02}");
    let is_sound = |product: &str| {
        clbake_entry::least_ocloc(product).is_none_or(|least| !is_older_version(&version, least))
    };
    let known = CATALOGUE
        .architectures()
        .filter(|product| mentions(product) && is_sound(product));
    Ok(Toolchain {
        description: format!("ocloc {version}"),
        files,
        least_driver_version: version.clone(),
        architectures: known.map(String::from).collect(),
        arguments,
    })
}

impl OfflineVendor for IntelCompiler {
    fn catalogue(&self) -> &'static Catalogue {
        &CATALOGUE
    }

    fn find(&self, search: &Search<'_>) -> Installed {
        let mut installed = Installed {
            why_none: "ocloc was not found".into(),
            ..Installed::default()
        };
        let candidates = tools::on_path("ocloc").into_iter();
        for ocloc in candidates.chain(tools::in_folders("ocloc", &search.folders(&TOOL_FOLDERS))) {
            if !installed.has(&ocloc) {
                installed.add(toolchain(ocloc, search));
            }
        }
        installed.put_oldest_first();
        installed
    }

    fn places_to_watch(&self, search: &Search<'_>) -> Vec<PathBuf> {
        search.tool_folders_to_watch()
    }

    fn needs_of(&self, product: &str) -> Option<String> {
        clbake_entry::least_ocloc(product).map(|least| format!("ocloc {least} or later"))
    }

    /// OpenCL's driver refuses bindless code.
    fn honours(&self, option: &str) -> bool {
        let is_own = option.starts_with("-cl-intel-") && !option.contains("bindless");
        is_standard_option(option)
            || is_own
            || matches!(
                option,
                ARGUMENT_INFO | "-cl-uniform-work-group-size" | "-cl-no-subgroup-ifp"
            )
    }

    /// Asking about the arguments of such a binary crashes older ones.
    fn least_driver_for(&self, options: &[String]) -> Option<&'static str> {
        options
            .iter()
            .any(|option| option == ARGUMENT_INFO)
            .then_some("22.49")
    }

    fn compile(&self, invocation: Invocation<'_>) -> Result<ChipCode, CompileError> {
        let Invocation {
            toolchain,
            architecture: product,
            options,
            folder,
            ..
        } = invocation;
        fs::write(folder.join("program.cl"), invocation.source)?;
        let mut ocloc = Command::new(&toolchain.files[0]);
        ocloc
            .args(ARGUMENTS.split(' '))
            .args(["-device", product])
            .args(&toolchain.arguments);
        ocloc.args(["-options", &options.join(" ")]);
        ocloc.args(["-internal_options", &internal_options(&invocation)]);
        let log: String = run_compiler(&mut ocloc, folder)
            .map_err(failure_of_back_end)?
            .replace("Build succeeded.", "")
            .trim()
            .into();
        // Newer versions add the ending all the same.
        let binary =
            fs::read(folder.join("program")).or_else(|_| fs::read(folder.join("program.bin")))?;
        let described = zebin::kernels_in(&String::from_utf8_lossy(&binary));
        let kernels = Vec::from_iter(described.iter().map(|kernel| kernel.reported.clone()));
        if kernels.is_empty() {
            return Err(Failure::LeftOut("its binary lists no kernel".into()).into());
        }
        if invocation.is_probe {
            return Ok(ChipCode::probe(kernels, log));
        }
        let mut products = intel::PRODUCTS.iter();
        let design = products.find(|known| known.name == product);
        let design = design.ok_or_else(|| Failure::Broke(format!("{product} is unknown")))?;
        let objections = objections(&binary, &described, design);
        if !objections.is_empty() {
            return Err(CompileError::Objections(objections));
        }
        let figures = described
            .iter()
            .map(|kernel| figures_of(kernel, design, &log));
        Ok(ChipCode {
            kernels,
            figures: figures.collect(),
            payload: Some(Payload {
                kind: format!("machine code for {product}"),
                parts: vec![Part::new("binary", binary, Packing::Small)],
            }),
            log,
        })
    }
}

/// Those that the driver passes, and `ocloc` does not.
fn internal_options(invocation: &Invocation<'_>) -> String {
    let Invocation {
        toolchain,
        architecture: product,
        options,
        ..
    } = *invocation;
    // Without this, storing a vector of three would also write its fourth place.
    let mut internal = vec![String::from("-fpreserve-vec3-type")];
    // The first stepping of each divides wrongly, and no query tells a stepping. The emulation is
    // right on all. For `rkl`, `ocloc` asks for it by itself.
    if matches!(product, "tgllp" | "dg1") {
        internal.push("-cl-intel-force-emu-sp-int32divrem".into());
    }
    internal.extend(
        options
            .iter()
            .filter(|option| ALSO_INTERNAL.contains(&option.as_str()))
            .cloned(),
    );
    if is_older_version(&toolchain.least_driver_version, SHARES_THE_DRIVERS_LIST) {
        internal.push(extensions::as_in_the_driver(product, options));
    }
    internal.join(" ")
}

/// In bytes.
fn local_memory_of(product: &Product) -> u64 {
    if product.version.0 >= 20 {
        128 << 10
    } else {
        64 << 10
    }
}

/// Some devices of a product allow less.
fn largest_group_of(product: &Product) -> u64 {
    match product.version {
        (..12, _) => 256,
        (12, ..50) => 512,
        _ => 1024,
    }
}

/// From a line such as `warning: kernel k  compiled SIMD8 allocated 128 regs and spilled around 526`.
fn spilled_registers(log: &str, kernel: &str) -> Option<u64> {
    let is_its = |line: &&str| {
        line.split([' ', '\''])
            .skip_while(|word| *word != "kernel")
            .skip(1)
            .find(|word| !word.is_empty())
            == Some(kernel)
    };
    let mut lines = log.lines().filter(is_its);
    lines.find_map(|line| line.split_once("spilled around ")?.1.trim().parse().ok())
}

/// The back end's errors have no place, unless there is debug information.
fn failure_of_back_end(error: CompileError) -> CompileError {
    const ABOUT_THE_PROGRAM: [&str; 4] = [
        "not supported",
        "exceeds",
        "undefined reference",
        "inline assembly",
    ];
    let CompileError::Rejected(log) = &error else {
        return error;
    };
    let mut objections = Vec::new();
    for message in log.lines().filter_map(|line| line.strip_prefix("error: ")) {
        if ABOUT_THE_PROGRAM
            .iter()
            .any(|words| message.contains(words))
        {
            objections.push(Objection::quoting(message));
        }
    }
    if objections.is_empty() {
        return error;
    }
    CompileError::Objections(objections)
}

/// `ocloc` leaves linking and the size of local memory to the driver, which would refuse the binary.
fn objections(binary: &[u8], kernels: &[DescribedKernel], product: &Product) -> Vec<Objection> {
    let mut objections = Vec::new();
    for name in zebin::undefined_symbols(binary) {
        objections.push(Objection::undefined(&name));
    }
    let limit = local_memory_of(product);
    for kernel in kernels.iter().filter(|kernel| kernel.local_bytes > limit) {
        objections.push(Objection::quoting(&format!(
            "local memory ({}) exceeds limit ({limit}) in '{}'",
            kernel.local_bytes, kernel.reported.name
        )));
    }
    objections
}

fn figures_of(kernel: &DescribedKernel, product: &Product, log: &str) -> KernelFigures {
    let mut figures = KernelFigures::new(&kernel.reported.name);
    figures.set(Figure::LargestGroup, largest_group_of(product));
    figures.set(Figure::LocalBytes, kernel.local_bytes);
    let register_bytes = if product.version.0 >= 20 { 64 } else { 32 };
    let registers = spilled_registers(log, &kernel.reported.name).unwrap_or(0);
    figures.set(Figure::SpilledBytes, registers * register_bytes);
    figures
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_driver_can_tell_every_target() {
        for name in CATALOGUE.usual.iter().chain(CATALOGUE.others) {
            assert!(
                intel::PRODUCTS.iter().any(|product| product.name == *name),
                "{name}"
            );
        }
    }
}
