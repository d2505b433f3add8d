//! Intel. `ocloc` is the graphics driver's own compiler.

mod extensions;

use super::toolchain::{
    AskTool, Catalogue, CompileError, Compiled, Invocation, OfflineVendor, is_standard_option,
    run_compiler, work_group_in,
};
use crate::compilers::tools;
use crate::libraries;
use crate::worker::Toolchain;
use clbake_driver::finishing::Failure;
use clbake_driver::vendor::intel;
use clbake_entry::{Packing, Part, Payload, ReportedKernel, is_older_version};
use std::fs;
use std::process::Command;

pub struct Intel;

#[rustfmt::skip]
static CATALOGUE: Catalogue = Catalogue {
    name: "intel",
    platform: "Intel(R) OpenCL",
    company: "Intel(R) Corporation",
    usual: &[
        "skl", "kbl", "cfl", "whl", "aml", "cml", "icllp", "tgllp", "rkl", "adl-s", "adl-p", "adl-n", "acm-g10", "acm-g11",
        "mtl-u", "mtl-h", "arl-h", "lnl-m", "bmg-g21", "ptl-h", "ptl-u",
    ],
    others: &["dg1", "acm-g12", "bmg-g31"],
    how_to_install: "install Intel's `ocloc` (Debian: intel-opencl-icd; Intel's own packages: intel-ocloc), and put it on PATH",
    quirks: &intel::VENDOR.quirks,
};

/// Without the intermediate code, a driver cannot quietly compile again what was made for another product.
const ARGUMENTS: &str =
    "compile -file program.cl --format zebin -exclude_ir -output program -output_no_suffix";

/// From this version, `ocloc` takes its list of extensions from the driver's own code.
const SHARES_THE_DRIVERS_LIST: &str = "23.52";

impl OfflineVendor for Intel {
    fn catalogue(&self) -> &'static Catalogue {
        &CATALOGUE
    }

    fn find(&self, ask: &AskTool<'_>) -> Result<Toolchain, String> {
        let ocloc = tools::on_path("ocloc")
            .into_iter()
            .next()
            .ok_or("ocloc was not found")?;
        let answer = ask(&ocloc, &["query", "OCL_DRIVER_VERSION"]).unwrap_or_default();
        let numbers: Vec<u32> = answer
            .trim()
            .split('.')
            .take(2)
            .map_while(|number| number.parse().ok())
            .collect();
        let [year, week] = numbers[..] else {
            return Err(format!("`{}` does not tell its version", ocloc.display()));
        };
        let help = ask(&ocloc, &["compile", "--help"]).unwrap_or_default();
        let mentions = |word: &str| help.split([' ', ',', '\n']).any(|known| known == word);
        let mut arguments = Vec::new();
        // The OpenCL driver refuses the other mode, which newer versions choose for some products.
        if mentions("-stateful_address_mode") {
            arguments.extend(["-stateful_address_mode".into(), "bindful".into()]);
        }
        let mut files = vec![ocloc];
        files.extend(
            ["libocloc.so", "libigc.so.1", "libigc.so.2"]
                .into_iter()
                .filter_map(libraries::locate),
        );
        let all = CATALOGUE.usual.iter().chain(CATALOGUE.others);
        Ok(Toolchain {
            description: format!("ocloc {year}.{week:02}"),
            files,
            least_driver_version: format!("{year}.{week:02}"),
            architectures: all
                .filter(|product| mentions(product))
                .map(|product| product.to_string())
                .collect(),
            arguments,
        })
    }

    /// Not `-cl-kernel-arg-info`: asking about the arguments of such a binary crashes older drivers.
    fn honours(&self, option: &str) -> bool {
        is_standard_option(option)
            || matches!(
                option,
                "-cl-uniform-work-group-size" | "-cl-no-subgroup-ifp"
            )
    }

    fn compile(&self, invocation: Invocation<'_>) -> Result<Compiled, CompileError> {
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
        // As the driver has it. Without that, storing a vector of three would also write its fourth place.
        let mut internal = String::from("-fpreserve-vec3-type ");
        if is_older_version(&toolchain.least_driver_version, SHARES_THE_DRIVERS_LIST) {
            internal += &extensions::as_in_the_driver(product, options);
        }
        ocloc.args(["-internal_options", &internal]);
        let log = run_compiler(&mut ocloc, folder)?
            .replace("Build succeeded.", "")
            .trim()
            .into();
        // Newer versions add the ending all the same.
        let binary =
            fs::read(folder.join("program")).or_else(|_| fs::read(folder.join("program.bin")))?;
        let kernels = kernels_in(&String::from_utf8_lossy(&binary));
        if kernels.is_empty() {
            return Err(Failure::LeftOut("its binary lists no kernel".into()).into());
        }
        let payload = Payload {
            kind: format!("machine code for {product}"),
            parts: vec![Part::new("binary", binary, Packing::Small)],
        };
        Ok(Compiled {
            kernels,
            payload: (!invocation.is_probe).then_some(payload),
            log,
        })
    }
}

/// From the binary's description of itself, which is YAML of a fixed shape: under `kernels` each
/// kernel's needs, and under `kernels_misc_info` the arguments of those that have any.
fn kernels_in(binary: &str) -> Vec<ReportedKernel> {
    let Some(start) = binary.rfind("\nkernels:\n") else {
        return Vec::new();
    };
    let mut kernels: Vec<ReportedKernel> = Vec::new();
    let mut section = "";
    let mut current = None;
    for line in binary[start + 1..]
        .lines()
        .take_while(|line| *line != "...")
    {
        if !line.starts_with(' ') {
            section = line;
            current = None;
        } else if let Some(name) = line.strip_prefix("  - name:") {
            let name = name.trim().trim_matches('\'');
            if section == "kernels:" {
                kernels.push(ReportedKernel {
                    name: name.into(),
                    arg_count: Some(0),
                    work_group: None,
                });
            }
            current = kernels.iter().rposition(|kernel| kernel.name == name);
        } else if let Some(index) = current {
            let kernel = &mut kernels[index];
            match (section, line.trim().split_once(':')) {
                ("kernels:", Some(("required_work_group_size", sizes))) => {
                    kernel.work_group = work_group_in(sizes)
                }
                ("kernels_misc_info:", Some(("- index", _))) => {
                    kernel.arg_count = kernel.arg_count.map(|count| count + 1)
                }
                _ => {}
            }
        }
    }
    kernels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_read_from_a_binarys_description() {
        let text = "ELF---\nkernels:\n  - name: k\n    execution_env:\n      required_work_group_size: [ 4, 2, 1 ]\n  - name: 'y'\n\
            kernels_misc_info:\n  - name: k\n    args_info:\n      - index: 0\n        name: o\n      - index: 1\n...\n  - name: code";
        let found: Vec<_> = kernels_in(text)
            .into_iter()
            .map(|kernel| (kernel.name, kernel.arg_count, kernel.work_group))
            .collect();
        assert_eq!(
            found,
            [
                ("k".into(), Some(2), Some([4, 2, 1])),
                ("y".into(), Some(0), None)
            ]
        );
    }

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
