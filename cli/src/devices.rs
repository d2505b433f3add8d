//! `devices`.

use crate::describe::identity_json;
use crate::machine::Machine;
use crate::shell::Shell;
use crate::{Report, Result};
use clbake_build::__private::Compiler;
use clbake_driver::vendor;
use serde_json::json;

pub fn devices(shell: &Shell) -> Result<Report> {
    let mut devices = Vec::new();
    for device in &Machine::discover(shell)?.devices {
        let identity = &device.device.identity;
        let finishing = vendor::of(identity).finishing.describe();
        shell.print(&identity.to_string());
        for (name, value) in identity
            .parts
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .chain([("finishing", finishing)])
        {
            shell.print(&format!(
                "  {name:<18} {}",
                value.split_whitespace().collect::<Vec<_>>().join(" ")
            ));
        }
        devices.push(json!({ "identity": identity_json(device.target()), "finishing": finishing }));
    }
    if devices.is_empty() {
        shell.error("this machine has no OpenCL device");
    }
    Ok(Report {
        ok: !devices.is_empty(),
        data: json!({ "devices": devices }),
    })
}
