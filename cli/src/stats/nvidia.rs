//! NVIDIA's figures: from the assembler's log, which an entry keeps, and from the cubin.

use super::cost::Costs;
use clbake_driver::vendor::nvidia::cubin;
use clbake_entry::{Entry, Figure};

pub fn costs(entry: &Entry) -> Costs {
    let mut costs = Costs::new();
    if let Some(label) = entry.labels().find(|label| label.ends_with("cubin"))
        && let Ok(cubin) = entry.part(label)
    {
        for (name, resources) in cubin::resources(&cubin).unwrap_or_default() {
            let cost = costs.entry(name).or_default();
            cost.registers = resources.registers;
            cost.private_bytes = resources.frame_bytes;
        }
    }
    for figures in &entry.header.figures {
        let cost = costs.entry(figures.kernel.clone()).or_default();
        cost.spilled_bytes = figures.get(Figure::SpilledBytes);
        cost.local_bytes = figures.get(Figure::LocalBytes);
        cost.largest_group = figures.get(Figure::LargestGroup);
    }
    costs
}
