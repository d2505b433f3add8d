//! `bake --check`.

use crate::baked_folder::BakedFolder;
use crate::problems::{Problem, Problems, warn_of_omissions};
use crate::selecting::{Dependencies, select};
use crate::selection::Selection;
use crate::shell::{Shell, count};
use crate::{Report, Result, kept_files};
use serde_json::json;

pub fn check(shell: &Shell, selection: &Selection, dependencies: bool) -> Result<Report> {
    let mut all = Vec::new();
    for package in select(shell, selection, Dependencies::asked(dependencies))? {
        let folder = BakedFolder::read(&package)?;
        warn_of_omissions(shell, &folder);
        kept_files::report(shell, &package.folder, &folder.kept);
        let problems = Problems::of(&folder);
        if problems
            .audit
            .rows
            .iter()
            .any(|row| !row.expected.is_empty())
        {
            shell.print(&problems.audit.table());
        }
        if let Some(shortfall) = &package.shortfall {
            if shortfall.is_total {
                shell.error(&shortfall.message);
                let what = &shortfall.message;
                all.push(json!({ "package": package.name, "kind": "unreached", "what": what }));
            } else {
                shell.warning(&shortfall.message);
            }
        }
        for Problem { kind, what } in &problems.all {
            shell.print(&format!("{kind}: {what}"));
            all.push(json!({ "package": package.name, "kind": kind, "what": what }));
        }
        if problems.all.is_empty() {
            if !package.shortfall.as_ref().is_some_and(|one| one.is_total) {
                shell.status("Fresh", &package.name);
            }
            continue;
        }
        let mut help = problems.how_to_close(&folder);
        if help.is_empty() && problems.all.iter().any(|problem| problem.kind != "unused") {
            help = format!(
                "; run `cargo clbake bake {}` on each device's machine, or import from there",
                package.folder.flags
            );
        }
        let found = count(problems.all.len(), "problem", "problems");
        shell.error(&format!(
            "{found} in the baked entries of `{}`{help}",
            package.name
        ));
    }
    Ok(Report {
        ok: all.is_empty(),
        data: json!({ "problems": all }),
    })
}
