//! `check`.

pub mod as_cargo;
mod diagnostic;
mod messages;
mod script_warnings;
mod span;

use crate::baked_folder::BakedFolder;
use crate::machine::{Machine, judge_all};
use crate::packages::Package;
use crate::packaging::left_out_of_package;
use crate::selecting::{Dependencies, select};
use crate::selection::Selection;
use crate::shell::{Shell, count};
use crate::{Report, Result};
use clbake_build::__private::{ClangCheck, Goal, Plan};
use clbake_coverage::{BuildRecord, Complaints};
use clbake_syntax::Precompile;
use serde_json::json;

pub fn check(shell: &Shell, selection: &Selection) -> Result<Report> {
    let packages = select(shell, selection, Dependencies::None)?;
    let machine = Machine::discover(shell)?;
    let (mut all_errors, mut all_warnings) = (Vec::new(), Vec::new());
    for package in &packages {
        let setup = check_list(shell, package)?;
        all_errors.extend(setup.errors);
        all_warnings.extend(setup.warnings);
        if package.programs.is_empty() && package.shared_folders.is_empty() {
            continue;
        }
        let records = ask_compilers(shell, &machine, package)?;
        let baked = BakedFolder::read(package).ok();
        let is_baked = |digest| baked.as_ref().is_some_and(|one| one.has_any(digest));
        let judgement = judge_all(shell, package, &records, false, is_baked);
        let mut errors = Vec::new();
        for record in &records {
            for combination in record.unjudged() {
                let program = record.spec.describe(&record.name, combination);
                errors.push(format!("{program} was not checked: no device gave a verdict, and nor did clang; install one of them"));
            }
        }
        if !package.calls_precompile {
            errors.push(format!(
                "`{}` declares programs, and no build.rs of it calls `clbake_build::precompile()`",
                package.name
            ));
        }
        errors.extend(left_out_of_package(shell, package)?);
        for error in &errors {
            shell.error(error);
        }
        let problems = judgement.errors.len() + errors.len();
        if problems == 0 {
            let programs = count(package.programs.len(), "program", "programs");
            shell.status("Checked", &format!("{}: {programs}", package.name));
        } else {
            let problems = count(problems, "problem", "problems");
            shell.error(&format!("`{}` has {problems}", package.name));
        }
        let Complaints {
            errors: rejections,
            warnings,
            ..
        } = judgement;
        all_errors.extend(rejections.into_iter().chain(errors));
        all_warnings.extend(warnings);
    }
    Ok(Report {
        ok: all_errors.is_empty(),
        data: json!({ "errors": all_errors, "warnings": all_warnings }),
    })
}

/// Shows where the package's list of targets does not lead.
fn check_list(shell: &Shell, package: &Package) -> Result<Complaints> {
    let mut found = Complaints::default();
    if let Some(shortfall) = &package.shortfall {
        let is_required = Precompile::or_environment(None)? == Some(Precompile::Require);
        if shortfall.is_total && is_required {
            found.errors.push(shortfall.message.clone());
        } else {
            found.warnings.push(shortfall.message.clone());
        }
    }
    if package.publishes_inherited_targets {
        found.warnings.push(format!(
            "`cargo package` leaves `[workspace.metadata.clbake]` out of `{}`, so that once published it lists no \
            targets; list them under its own `[package.metadata.clbake]`, or set `publish = false`",
            package.name
        ));
    }
    found.warnings.iter().for_each(|text| shell.warning(text));
    found.errors.iter().for_each(|text| shell.error(text));
    Ok(found)
}

/// The records with the devices' verdicts, or clang's where no device gives one.
fn ask_compilers(shell: &Shell, machine: &Machine, package: &Package) -> Result<Vec<BuildRecord>> {
    let mut records = package.records();
    let offline = machine.offline_compilers(shell, &package.targets);
    let plan = Plan::new(
        &records,
        &machine.compilers(&offline),
        Goal::Verdict,
        package,
    )?;
    machine.run(shell, plan)?.add_to(&mut records);
    if let Some(clang) = ClangCheck::on_path() {
        let plan = Plan::for_unjudged(&records, &clang, package)?;
        machine.run(shell, plan)?.add_to(&mut records);
    }
    Ok(records)
}
