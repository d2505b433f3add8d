//! NVIDIA's figures: from the assembler's log, which an entry keeps, and from the cubin.

use super::cost::Costs;
use clbake_entry::{Entry, Figure};
use object::{File, Object, ObjectSection, ObjectSymbol, SymbolIndex};

/// The form of a record in `.nv.info` that has a length, and the two attributes that are read.
const SIZED: u8 = 4;
const FRAME_BYTES: u8 = 0x11;
const REGISTERS: u8 = 0x2f;

pub fn costs(entry: &Entry) -> Costs {
    let mut costs = Costs::new();
    if let Some(label) = entry.labels().find(|label| label.ends_with("cubin"))
        && let Ok(cubin) = entry.part(label)
    {
        read_cubin(&cubin, &mut costs);
    }
    for figures in &entry.header.figures {
        let cost = costs.entry(figures.kernel.clone()).or_default();
        cost.spilled_bytes = figures.get(Figure::SpilledBytes);
        cost.local_bytes = figures.get(Figure::LocalBytes);
        cost.largest_group = figures.get(Figure::LargestGroup);
    }
    costs
}

fn read_cubin(cubin: &[u8], costs: &mut Costs) -> Option<()> {
    let cubin = File::parse(cubin).ok()?;
    let mut records = cubin.section_by_name(".nv.info")?.data().ok()?;
    while let Some((&[form, attribute, low, high], rest)) = records.split_first_chunk() {
        let length = if form == SIZED {
            u16::from_le_bytes([low, high])
        } else {
            0
        };
        let value;
        (value, records) = rest.split_at_checked(length.into())?;
        let (FRAME_BYTES | REGISTERS, ([symbol, number], [])) = (attribute, value.as_chunks())
        else {
            continue;
        };
        let symbol = cubin
            .symbol_by_index(SymbolIndex(u32::from_le_bytes(*symbol) as usize))
            .ok()?;
        let cost = costs.entry(symbol.name().ok()?.into()).or_default();
        let number = Some(u32::from_le_bytes(*number).into());
        match attribute {
            REGISTERS => cost.registers = number,
            _ => cost.private_bytes = number,
        }
    }
    Some(())
}
