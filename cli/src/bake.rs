//! `bake` and `bake --check`.

use crate::arguments::Selection;
use crate::baked_folder::BakedFolder;
use crate::machine::{Machine, judge_all};
use crate::packages::{Package, select};
use crate::shell::{Shell, count, entries};
use crate::{Report, Result};
use clbake_build::__private::{Answer, Goal, Memory, Plan, Question};
use clbake_driver::vendor;
use clbake_entry::Entry;
use clbake_source::Tree;
use clbake_syntax::baked::BakedFile;
use clbake_syntax::{Precompile, Verdict};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

pub fn bake(shell: &Shell, selection: &Selection, portable: bool) -> Result<Report> {
    let packages = select(shell, selection)?;
    let machine = Machine::discover(shell)?;

    let reports = packages
        .iter()
        .map(|package| bake_package(shell, &machine, package, portable))
        .collect::<Result<Vec<Report>>>()?;
    Ok(Report {
        ok: reports.iter().all(|report| report.ok),
        data: json!({ "packages": reports.into_iter().map(|report| report.data).collect::<Value>() }),
    })
}

/// The package's `clbake/` folder as the planner's memory.
struct Baking<'a> {
    shell: &'a Shell,
    package: &'a Package,
    folder: &'a BakedFolder,
    portable: bool,
    fresh: AtomicUsize,
    written: Mutex<Vec<String>>,
}

impl Memory for Baking<'_> {
    fn tree(&self, question: &Question<'_>) -> Result<Tree> {
        Ok(self.package.combination_of(question).tree.clone())
    }

    fn recall(&self, question: &Question<'_>) -> Result<Option<Answer>> {
        let combination = self.package.combination_of(question);
        let Some(entry) = self.folder.finished(question.key, combination) else {
            return Ok(None);
        };
        self.fresh.fetch_add(1, Ordering::Relaxed);
        // It may have to be marked as portable.
        self.keep_entry(question, entry)?;
        Ok(Some(Verdict::Accepted(None).into()))
    }

    fn keep_entry(&self, question: &Question<'_>, entry: &Entry) -> Result<Option<String>> {
        let combination = self.package.combination_of(question);
        if let Some(file) = self
            .folder
            .put(self.package, combination, entry, self.portable)?
        {
            self.shell.status(
                "Baked",
                &format!("{} for {}", combination.describe(), entry.header.target),
            );
            self.written
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(file);
        }
        Ok(None)
    }
}

fn bake_package(
    shell: &Shell,
    machine: &Machine,
    package: &Package,
    portable: bool,
) -> Result<Report> {
    let offline = machine.offline_compilers(package)?;
    if machine.devices.is_empty() && offline.is_empty() {
        return Err(format!(
            "this machine has no OpenCL device to bake for, and `{}` lists no targets; see `cargo clbake targets`, or `cargo clbake import` for a machine that has no Rust",
            package.name
        ));
    }
    let folder = BakedFolder::read(package);
    let baking = Baking {
        shell,
        package,
        folder: &folder,
        portable,
        fresh: AtomicUsize::new(0),
        written: Mutex::default(),
    };
    let mut records = package.records();
    // A missing compiler is an error here.
    for record in &mut records {
        record.mode = Precompile::Require;
    }
    let plan = Plan::new(&records, &machine.compilers(&offline), Goal::Entry, &baking)?;
    let results = machine.run(shell, plan)?;
    let has_failure = results
        .outcomes
        .iter()
        .any(|(.., outcome)| matches!(outcome.verdict, Verdict::Failed(_) | Verdict::Crashed(_)));
    results.add_to(&mut records);
    let judgement = judge_all(shell, &records);
    let fresh = baking.fresh.into_inner();
    let mut written = baking
        .written
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    written.sort();

    // A typo must not cost the entries of other machines: they are fresh again once it is undone.
    let doomed = folder
        .stale
        .iter()
        .chain(folder.damaged.iter().map(|(file, _)| file))
        .filter(|_| judgement.errors.is_empty());
    let removed: Vec<&BakedFile> = doomed
        .filter(|file| !written.contains(&file.shown()))
        .collect();
    for file in &removed {
        std::fs::remove_file(&file.path)
            .map_err(|error| format!("cannot remove `{}`: {error}", file.path.display()))?;
        shell.status("Removed", &file.shown());
    }
    let summary = format!(
        "{}: {} written, {} fresh, {} removed",
        package.name,
        entries(written.len()),
        fresh,
        removed.len()
    );
    let ok = judgement.errors.is_empty() && !has_failure;
    if ok {
        shell.status("Finished", &summary);
    } else {
        shell.error(&format!("could not bake all of {summary}"));
    }
    let removed: Vec<String> = removed.into_iter().map(BakedFile::shown).collect();
    let data = json!({
        "package": package.name, "written": written, "fresh": fresh, "removed": removed,
        "errors": judgement.errors, "warnings": judgement.warnings,
    });
    Ok(Report { ok, data })
}

pub fn check(shell: &Shell, selection: &Selection) -> Result<Report> {
    let mut all = Vec::new();
    for package in select(shell, selection)? {
        let problems = problems(&package);
        problems
            .iter()
            .for_each(|(kind, what)| shell.print(&format!("{kind}: {what}")));
        if problems.is_empty() {
            shell.status("Fresh", &package.name);
        } else {
            let found = count(problems.len(), "problem", "problems");
            shell.error(&format!("{found} in the baked entries of `{0}`; run `cargo clbake bake -p {0}` on each device's machine, or import from there", package.name));
        }
        all.extend(
            problems
                .into_iter()
                .map(|(kind, what)| json!({ "package": package.name, "kind": kind, "what": what })),
        );
    }
    Ok(Report {
        ok: all.is_empty(),
        data: json!({ "problems": all }),
    })
}

fn problems(package: &Package) -> Vec<(&'static str, String)> {
    let folder = BakedFolder::read(package);
    let mut problems: Vec<(&str, String)> = folder
        .stale
        .iter()
        .map(|file| ("stale", file.shown()))
        .collect();
    problems.extend(
        folder
            .damaged
            .iter()
            .map(|(file, miss)| ("damaged", format!("{} ({miss})", file.shown()))),
    );
    for combination in package
        .combinations()
        .into_iter()
        .filter(|combination| !combination.is_incomplete())
    {
        if folder.devices.is_empty() {
            problems.push((
                "missing",
                format!("{} has no entry", combination.describe()),
            ));
        }
        // Whatever device one program was baked for, all are expected for.
        for device in folder
            .devices
            .iter()
            .filter(|device| combination.wants(device))
        {
            match folder.current.get(&device.key(combination.digest())) {
                None => problems.push((
                    "missing",
                    format!("{} for {device}", combination.describe()),
                )),
                Some((file, Entry { header, .. }))
                    if header.local_sizes.is_some()
                        && !vendor::is_complete(header, combination.local_sizes()) =>
                {
                    problems.push((
                        "stale",
                        format!("{} (finished for other local sizes)", file.shown()),
                    ));
                }
                Some(_) => {}
            }
        }
    }
    problems
}
