//! Checks kernels with clang, on a machine with no device to ask.

use super::interface::{Compiler, Goal, tag_of};
use super::tools;
use crate::installed_file;
use crate::worker::{Pool, Task};
use clbake_data::{Compiled, LocalSizes, LogStyle};
use clbake_driver::finishing::{Failure, Output};
use clbake_entry::{OfflineTarget, Target};
use clbake_source::TypeCheck;
use clbake_syntax::Spec;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

const ARGUMENTS: &str = "-x cl -cl-std=CL1.2 --target=spir64 -fsyntax-only -fno-caret-diagnostics -w \
    -Xclang -finclude-default-header -D__OPENCL_VERSION__=120";

pub struct ClangCheck {
    executable: PathBuf,
    target: Target,
}

impl ClangCheck {
    pub fn on_path() -> Option<Self> {
        let executable = tools::on_path("clang").into_iter().next()?;
        let target = OfflineTarget {
            vendor: "clang".into(),
            architecture: "spir64".into(),
        };
        Some(Self {
            executable,
            target: Target::Offline(target),
        })
    }

    /// With all that clang printed.
    fn run(&self, pool: &Pool, task: &Task, text: &str) -> Result<(ExitStatus, String), Failure> {
        pool.in_folder(|folder| {
            let input = folder.join("program.cl");
            fs::write(&input, text).map_err(|error| Failure::Broke(error.to_string()))?;
            let mut command = Command::new(&self.executable);
            command.args(ARGUMENTS.split_whitespace());
            command.args(task.options.iter().filter(|option| changes_meaning(option)));
            pool.run_tool(command.arg(&input), folder)
                .map_err(Failure::from)
        })
    }
}

fn changes_meaning(option: &str) -> bool {
    option.starts_with("-cl-std=")
        || matches!(
            option,
            "-cl-fast-relaxed-math" | "-cl-single-precision-constant"
        )
}

impl Compiler for ClangCheck {
    fn target(&self) -> &Target {
        &self.target
    }

    fn name(&self) -> String {
        "clang".into()
    }

    fn tag(&self, _: &LocalSizes, requires: &[String]) -> String {
        tag_of(installed_file::fingerprint(&self.executable), requires)
    }

    fn wants(&self, _: &Spec, _: usize) -> bool {
        true
    }

    fn compile(&self, pool: &Pool, task: &Task, _: Goal) -> Result<Output, Failure> {
        let source = task.source()?;
        let check = TypeCheck::new(&source, &task.options, &task.requires);
        let (mut log, judgement) = check.compile(|text| {
            let (status, printed) = match self.run(pool, task, text) {
                Ok(ended) => ended,
                Err(failure) => return Compiled::Broken(failure),
            };
            let log = source.map_log(&printed, LogStyle::CLANG);
            if status.success() {
                Compiled::Built(log, None)
            } else if log.diagnostics.is_empty() {
                // With no place in it, the failure is clang's own.
                Compiled::Broken(Failure::Broke(printed))
            } else {
                Compiled::Rejected(Failure::Rejected(log), printed)
            }
        })?;
        // Its macros are no device's, so it cannot speak for signatures that depend on those.
        if let Some(judgement) = judgement
            && !check.signatures().depends_on_device
        {
            let target = "any device that compiles as clang does";
            log.diagnostics.extend(judgement.verdict.warnings(target));
        }
        Ok(Output {
            bytes: Box::default(),
            log,
        })
    }
}
