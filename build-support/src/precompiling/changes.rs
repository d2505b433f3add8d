//! Says why a program is compiled again, for `cargo build -vv`.

use crate::out_dir::OutDir;
use crate::planner::CompileJob;
use clbake_coverage::BuildRecord;
use clbake_entry::Target;
use clbake_source::Defines;
use clbake_syntax::out_dir::RECORD;
use std::collections::{BTreeMap, BTreeSet};

/// The file with the targets that the last run asked about.
pub const TARGETS: &str = "last.targets";

/// What the last run of the build script left in `OUT_DIR`.
pub struct LastBuild {
    records: Vec<BuildRecord>,
    targets: Vec<Target>,
}

impl LastBuild {
    pub fn read(out: &OutDir) -> Self {
        let mut records = Vec::new();
        for item in out.folder.read_dir().into_iter().flatten().flatten() {
            if item
                .path()
                .extension()
                .is_some_and(|extension| extension == RECORD)
            {
                records.extend(out.peek::<BuildRecord>(&item.file_name().to_string_lossy()));
            }
        }
        Self {
            records,
            targets: out.peek(TARGETS).unwrap_or_default(),
        }
    }

    pub fn explain(&self, compile_job: &CompileJob<'_>) -> String {
        let record = compile_job.record;
        let program = record.spec.describe(&record.name, compile_job.combination);
        let causes = self.causes(compile_job).join("; ");
        format!(
            "compiling {program} for {}: {causes}",
            compile_job.compiler.name()
        )
    }

    fn causes(&self, compile_job: &CompileJob<'_>) -> Vec<String> {
        let now = compile_job.record;
        // Modules in different places may have one name.
        let namesakes = self.records.iter().filter(|old| old.name == now.name);
        let Some(old) = namesakes
            .max_by_key(|old| (old.spec == now.spec, old.spec.sources == now.spec.sources))
        else {
            return vec!["it is new to this profile".into()];
        };
        let mut causes = differences("the file", &files(old), &files(now));
        let new_defines = &now.spec.combinations[compile_job.combination];
        let define_changes =
            |old: &Defines| differences("the define", &defines(old), &defines(new_defines));
        let nearest = old
            .spec
            .combinations
            .iter()
            .map(define_changes)
            .min_by_key(Vec::len);
        causes.extend(nearest.unwrap_or_default());
        if old.spec.options != now.spec.options {
            causes.push("the options changed".into());
        }
        if old.spec.local_sizes != now.spec.local_sizes {
            causes.push("the local sizes changed".into());
        }
        if old.spec.vendors != now.spec.vendors {
            causes.push("its `vendors` changed".into());
        }
        if old.mode != now.mode {
            causes.push("the mode of precompiling changed".into());
        }
        causes.extend(self.target_changes(compile_job.compiler.target()));
        if causes.is_empty() && old.spec != now.spec {
            causes.push("its declaration changed".into());
        } else if causes.is_empty() {
            causes.push(
                "the last result is gone or was a failure, or the compiler's files changed".into(),
            );
        }
        causes
    }

    /// Against the nearest earlier target of the same platform or vendor.
    fn target_changes(&self, target: &Target) -> Vec<String> {
        let now = target.parts();
        let mut candidates = Vec::new();
        for old in &self.targets {
            let old = old.parts();
            if old.first() == now.first() {
                let (old, now) = (old.into_iter().collect(), now.iter().copied().collect());
                candidates.push(differences("the driver's", &old, &now));
            }
        }
        let nearest = candidates.into_iter().min_by_key(Vec::len);
        nearest.unwrap_or_else(|| vec!["this driver is new".into()])
    }
}

type Values<'a> = BTreeMap<&'a str, &'a str>;

/// A copy is named for its content.
fn files(record: &BuildRecord) -> Values<'_> {
    let files = record.analysis.files.iter();
    files.map(|file| (&*file.name, &*file.copy)).collect()
}

fn defines(defines: &Defines) -> Values<'_> {
    defines
        .iter()
        .map(|define| (define.head(), define.value()))
        .collect()
}

fn differences(kind: &str, old: &Values<'_>, now: &Values<'_>) -> Vec<String> {
    let names: BTreeSet<&&str> = old.keys().chain(now.keys()).collect();
    let mut found = Vec::new();
    for name in names {
        let change = match (old.get(name), now.get(name)) {
            (None, _) => "is new",
            (_, None) => "is gone",
            (before, after) if before != after => "changed",
            _ => continue,
        };
        found.push(format!("{kind} `{name}` {change}"));
    }
    found
}
