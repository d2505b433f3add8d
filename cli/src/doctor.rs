//! `doctor`: runs the self-check kernels on each device by every route, and compares the results.

mod driver_cache;
mod entries;
mod examination;
mod kernels;
mod privacy;
mod report;

use crate::arguments::Doctor;
use crate::machine::Machine;
use crate::shell::Shell;
use crate::{Report, Result};
use serde_json::json;
use std::env::consts::{ARCH, OS};

pub fn doctor(shell: &Shell, arguments: &Doctor) -> Result<Report> {
    if let Some([device, printed]) = arguments.worker.as_deref() {
        examination::serve(&device.to_string_lossy(), printed)?;
        return Ok(Report {
            ok: true,
            data: json!({}),
        });
    }
    let tests = kernels::tests(&arguments.only)?;
    let machine = Machine::discover(shell)?;
    let wanted = arguments.device.to_lowercase();
    let mut reports = Vec::new();
    for driver in &machine.devices {
        if driver.device.to_string().to_lowercase().contains(&wanted) {
            shell.status("Checking", &driver.device.to_string());
            reports.push(examination::examine(shell, &machine.pool, driver, &tests)?);
        }
    }
    let problems: Vec<String> = machine
        .problems
        .iter()
        .map(|text| privacy::scrub(text))
        .collect();
    // After an interrupt this ends the process, so that no half of a report is printed.
    drop(machine);
    if reports.is_empty() && !wanted.is_empty() {
        return Err(format!(
            "no device has {wanted:?} in its name; `cargo clbake devices` lists them"
        )
        .into());
    }

    let version = env!("CARGO_PKG_VERSION");
    shell.print(&format!("clbake {version} on {ARCH} {OS}"));
    for problem in &problems {
        shell.print(&format!("\nFINDING: {problem}"));
    }
    for report in &reports {
        shell.print(&format!("\n{report}"));
    }
    let ok =
        problems.is_empty() && !reports.is_empty() && reports.iter().all(|report| report.is_well());
    let is_slow = reports.iter().any(|report| report.slow_start.is_some());
    shell.print(match (ok, reports.is_empty()) {
        (true, _) if is_slow => {
            "\nEvery route gives what a plain source build gives, but programs start slowly. The remedy is above."
        }
        (true, _) => "\nEvery route gives what a plain source build gives.",
        (false, true) => "\nThis machine has no OpenCL device.",
        (false, false) => "\nSomething is wrong. Please put this text in a bug report.",
    });
    let data = json!({ "version": version, "system": OS, "processor": ARCH, "problems": problems, "devices": reports });
    Ok(Report { ok, data })
}
