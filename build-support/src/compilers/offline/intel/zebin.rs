//! Reads the little that a build needs of Intel's binary, which is an ELF file of 64 bits.

use crate::compilers::offline::toolchain::work_group_in;
use clbake_data::ReportedKernel;
use std::ffi::CStr;

/// Those that the driver fills in.
const DRIVERS_SYMBOLS: [&str; 3] = ["__INTEL_", "INTEL_PATCH_", "__SubDeviceID"];

pub struct DescribedKernel {
    pub reported: ReportedKernel,
    pub local_bytes: u64,
}

/// From the binary's description of itself, which is YAML of a fixed shape: under `kernels` each
/// kernel's needs, and under `kernels_misc_info` the arguments of those that have any.
pub fn kernels_in(binary: &str) -> Vec<DescribedKernel> {
    let Some(start) = binary.rfind("\nkernels:\n") else {
        return Vec::new();
    };
    let mut kernels: Vec<DescribedKernel> = Vec::new();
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
                let reported = ReportedKernel {
                    name: name.into(),
                    arg_count: Some(0),
                    work_group: None,
                };
                kernels.push(DescribedKernel {
                    reported,
                    local_bytes: 0,
                });
            }
            current = kernels
                .iter()
                .rposition(|kernel| kernel.reported.name == name);
        } else if let Some(index) = current {
            let DescribedKernel {
                reported,
                local_bytes,
            } = &mut kernels[index];
            match (section, line.trim().split_once(':')) {
                ("kernels:", Some(("required_work_group_size", sizes))) => {
                    reported.work_group = work_group_in(sizes)
                }
                ("kernels:", Some(("slm_size", bytes))) => {
                    *local_bytes = bytes.trim().parse().unwrap_or(0)
                }
                ("kernels_misc_info:", Some(("- index", _))) => {
                    reported.arg_count = reported.arg_count.map(|count| count + 1)
                }
                _ => {}
            }
        }
    }
    kernels
}

/// The functions and variables that the code uses, and that neither it nor the driver has.
pub fn undefined_symbols(binary: &[u8]) -> Vec<String> {
    let symbols = symbols(binary).unwrap_or_default();
    let is_defined = |name: &str| {
        name.is_empty()
            || symbols.contains(&(name, true))
            || DRIVERS_SYMBOLS.iter().any(|start| name.starts_with(start))
    };
    let mut names = Vec::new();
    for &(name, has_section) in &symbols {
        if !has_section && !is_defined(name) {
            names.push(name.into());
        }
    }
    names
}

/// Each name, and whether it lies in a section.
fn symbols(elf: &[u8]) -> Option<Vec<(&str, bool)>> {
    const SECTION_BYTES: usize = 64;
    const SYMBOL_BYTES: usize = 24;
    const SYMBOL_TABLE: usize = 2;
    let (start, count) = (number(elf, 0x28, 8)?, number(elf, 0x3c, 2)?);
    let sections: Vec<&[u8]> = elf
        .get(start..)?
        .chunks(SECTION_BYTES)
        .take(count)
        .collect();
    let content = |section: &[u8]| {
        elf.get(number(section, 0x18, 8)?..)?
            .get(..number(section, 0x20, 8)?)
    };
    let table = sections
        .iter()
        .find(|section| number(section, 4, 4) == Some(SYMBOL_TABLE))?;
    let names = content(sections.get(number(table, 0x28, 4)?)?)?;
    let mut symbols = Vec::new();
    for symbol in content(table)?.chunks(SYMBOL_BYTES) {
        let name = CStr::from_bytes_until_nul(names.get(number(symbol, 0, 4)?..)?).ok()?;
        symbols.push((name.to_str().ok()?, number(symbol, 6, 2)? != 0));
    }
    Some(symbols)
}

fn number(bytes: &[u8], offset: usize, length: usize) -> Option<usize> {
    let mut wide = [0; 8];
    wide[..length].copy_from_slice(bytes.get(offset..offset + length)?);
    u64::from_le_bytes(wide).try_into().ok()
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
            .map(|kernel| kernel.reported)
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
}
