//! This process's memory, as Linux counts it.

use crate::Result;

fn status_kb(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(field))
        .ok_or("the kernel reports no memory")?;
    Ok(line.trim().trim_end_matches(" kB").parse()?)
}

pub fn resident_kb() -> Result<f64> {
    status_kb("VmRSS:")
}

pub fn peak_kb() -> Result<f64> {
    status_kb("VmHWM:")
}
