//! What is left to do after `bake` or `import`.

use crate::Result;
use crate::baked_folder::BakedFolder;
use crate::packages::Package;
use crate::problems::Problems;
use crate::shell::Shell;
use clbake_build::__private::{Compiler, LiveDriver};
use clbake_coverage::{describe, id_of};
use clbake_entry::Identity;

/// `before` is the folder as the command found it. Returns the ids of what still lacks an entry.
pub fn remind(
    shell: &Shell,
    before: &BakedFolder<'_>,
    devices: &[LiveDriver],
) -> Result<Vec<String>> {
    let package = before.package;
    let now = BakedFolder::read(package)?;
    let is_first_record = now.coverage.is_recorded && !before.coverage.is_recorded;
    if let Some(problem) = &package.set_up_problem {
        shell.warning(problem);
    } else if is_first_record && package.folder.is_for_dependency && !package.calls_precompile {
        shell.warning(&format!(
            "`{0}` has no build script to watch for its first entries; if it was built before, run \
            `cargo clean -p {0}` once, and with `--release`",
            package.name
        ));
    }

    let problems = Problems::of(&now);
    if problems.uncovered.is_empty() {
        return Ok(Vec::new());
    }
    let (mut names, mut notes) = (Vec::new(), String::new());
    for (id, name) in &problems.uncovered {
        names.push(name.clone());
        if let Some((_, target)) = now.coverage.members().find(|(known, _)| *known == id)
            && let Some(covered) = target.identity()
            && let Some(successor) = successor_of(covered, devices)
            && *name != describe_device(successor)
        {
            notes += &format!(
                "\n  = note: this machine has {}; if that replaces {id}, as after a driver's upgrade, drop that one",
                describe_device(successor)
            );
        }
    }
    shell.warning(&format!(
        "`{}` still lacks entries for {}; until it has them, `bake --check` fails{notes}{}",
        package.name,
        names.join(", "),
        problems.how_to_close(&now)
    ));
    Ok(problems.uncovered.into_keys().collect())
}

/// After `bake --no-devices`, which neither renews nor drops what earlier bakes made for devices.
pub fn remind_of_devices(shell: &Shell, package: &Package) -> Result<()> {
    let folder = BakedFolder::read(package)?;
    let (mut ids, mut names) = (Vec::new(), Vec::new());
    for (id, target) in folder.coverage.members() {
        if target.identity().is_some() {
            ids.push(id.clone());
            names.push(describe(id, target));
        }
    }
    if !ids.is_empty() {
        shell.warning(&format!(
            "`{}` still covers {} from before, and `--no-devices` does not change that\n  \
            = help: to ship and owe nothing for devices, run `cargo clbake drop {} {}`",
            package.name,
            names.join(", "),
            package.folder.flags,
            ids.join(" ")
        ));
    }
    Ok(())
}

fn successor_of<'a>(covered: &Identity, devices: &'a [LiveDriver]) -> Option<&'a LiveDriver> {
    devices.iter().find(|driver| {
        let here = &driver.device.identity;
        ["device", "platform"]
            .iter()
            .all(|part| here.get(part).trim() == covered.get(part))
    })
}

fn describe_device(driver: &LiveDriver) -> String {
    describe(&id_of(driver.target()), driver.target())
}
