//! `devices`.

use crate::describe::identity_json;
use crate::machine::Machine;
use crate::shell::Shell;
use crate::{Report, Result};
use clbake_build::__private::Compiler;
use clbake_coverage::id_of;
use clbake_driver::vendor;
use serde_json::json;

pub fn devices(shell: &Shell) -> Result<Report> {
    let mut devices = Vec::new();
    for device in &Machine::discover(shell)?.devices {
        let identity = &device.device.identity;
        let finishing = vendor::of(identity).finishing.describe();
        shell.print(&identity.to_string());
        for (name, value) in &identity.parts {
            let words: Vec<&str> = value.split_whitespace().collect();
            shell.print(&format!("  {name:<18} {}", words.join(" ")));
        }
        shell.print(&format!("  {:<18} {finishing}", "finishing"));
        let id = id_of(device.target());
        shell.print(&format!("  {:<18} {id}", "id"));
        devices.push(
            json!({ "id": id, "identity": identity_json(device.target()), "finishing": finishing }),
        );
    }
    if devices.is_empty() {
        shell.error("this machine has no OpenCL device");
    }
    Ok(Report {
        ok: !devices.is_empty(),
        data: json!({ "devices": devices }),
    })
}
