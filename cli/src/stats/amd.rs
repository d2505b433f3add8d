//! AMD's figures, from the note that each code object has.

use super::cost::{Cost, Costs};
use clbake_entry::Entry;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{Endianness, Object, ObjectSymbol, SymbolKind};
use serde::Deserialize;

const METADATA_NOTE: u32 = 32;
const REGISTER_BYTES: u64 = 4;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_count")]
    registers: Option<u64>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: Option<u64>,
    #[serde(rename = ".vgpr_spill_count")]
    spilled_registers: Option<u64>,
    #[serde(rename = ".sgpr_spill_count")]
    spilled_scalar_registers: Option<u64>,
    #[serde(rename = ".private_segment_fixed_size")]
    private_bytes: Option<u64>,
    #[serde(rename = ".uses_dynamic_stack", default)]
    has_growing_stack: bool,
    #[serde(rename = ".group_segment_fixed_size")]
    local_bytes: Option<u64>,
    #[serde(rename = ".max_flat_workgroup_size")]
    largest_group: Option<u64>,
}

/// An entry can hold two code objects, for runtimes that define other macros. The worse counts.
pub fn costs(entry: &Entry) -> Costs {
    let mut costs = Costs::new();
    for code in entry.labels().filter_map(|label| entry.part(label).ok()) {
        for (kernel, cost) in read(&code).unwrap_or_default() {
            let known = costs.entry(kernel).or_insert(cost);
            if cost.severity() > known.severity() {
                *known = cost;
            }
        }
    }
    costs
}

fn read(code: &[u8]) -> Option<Costs> {
    let elf = ElfFile64::<Endianness>::parse(code).ok()?;
    let Metadata { kernels } = rmp_serde::from_slice(metadata_in(&elf, code)?).ok()?;
    let is_a_kernel = |name: &str| kernels.iter().any(|kernel| kernel.name == name);
    let mut functions = elf
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text);
    let has_functions = functions.any(|symbol| symbol.name().is_ok_and(|name| !is_a_kernel(name)));
    let mut costs = Costs::new();
    for kernel in kernels {
        let private_bytes = kernel.private_bytes.filter(|_| !kernel.has_growing_stack);
        // The count is the kernel's own. What a function that is not inlined spills shows only as stack.
        let may_hide_spills = has_functions && private_bytes != Some(0);
        let spilled = kernel
            .spilled_registers
            .filter(|count| *count > 0 || !may_hide_spills);
        let cost = Cost {
            registers: kernel.registers,
            scalar_registers: kernel.scalar_registers,
            spilled_scalar_registers: kernel.spilled_scalar_registers,
            simd_width: None,
            spilled_bytes: spilled.map(|count| count.saturating_mul(REGISTER_BYTES)),
            private_bytes,
            local_bytes: kernel.local_bytes,
            largest_group: kernel.largest_group,
        };
        costs.insert(kernel.name, cost);
    }
    Some(costs)
}

fn metadata_in<'a>(elf: &ElfFile64<'a, Endianness>, code: &'a [u8]) -> Option<&'a [u8]> {
    let endian = elf.endian();
    let sections = elf.elf_section_table().iter();
    let mut notes = sections
        .filter_map(|section| section.notes(endian, code).ok()?)
        .flatten()
        .flatten();
    let note =
        notes.find(|note| note.name() == b"AMDGPU" && note.n_type(endian) == METADATA_NOTE)?;
    Some(note.desc())
}
