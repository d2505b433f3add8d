//! Checks kernels with clang, on a machine with no device to ask.

use crate::worker::{Pool, Task, wait_with_limit};
use clbake_driver::{BuildLog, vendor};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

pub struct Clang {
    pub executable: PathBuf,
}

impl Clang {
    pub fn on_path() -> Option<Self> {
        let name = format!("clang{}", env::consts::EXE_SUFFIX);
        let found = env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file());
        found.map(|executable| Self { executable })
    }

    /// Each error in rustc's style. `None` if clang gave no verdict.
    pub fn check(&self, pool: &Pool, task: &Task) -> Option<Vec<String>> {
        let source = task.tree.splice(&task.defines).ok()?;
        let (passed, output) = pool
            .in_folder(|folder| pool.in_turn(|| self.run(pool, task, source.text(), folder)))
            .ok()??;
        let log = BuildLog::map(&output, vendor::of_platform(""), &source);
        // With no place in it, the failure is clang's own.
        if passed {
            Some(Vec::new())
        } else {
            (!log.diagnostics.is_empty()).then(|| log.errors())
        }
    }

    fn run(
        &self,
        pool: &Pool,
        task: &Task,
        source: &str,
        folder: &Path,
    ) -> io::Result<Option<(bool, String)>> {
        let (input, output) = (folder.join("program.cl"), folder.join("output"));
        fs::write(&input, source)?;
        let changes_meaning = |option: &&String| {
            option.starts_with("-cl-std=")
                || ["-cl-fast-relaxed-math", "-cl-single-precision-constant"]
                    .contains(&option.as_str())
        };
        let mut child = Command::new(&self.executable)
            .args([
                "-x",
                "cl",
                "-cl-std=CL1.2",
                "--target=spir64",
                "-fsyntax-only",
                "-fno-caret-diagnostics",
                "-w",
            ])
            .args([
                "-Xclang",
                "-finclude-default-header",
                "-D__OPENCL_VERSION__=120",
            ])
            .args(task.options.iter().filter(changes_meaning))
            .arg(&input)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&output)?)
            .spawn()?;
        let Some(status) = wait_with_limit(&mut child, pool.limit)? else {
            return Ok(None);
        };
        Ok(Some((
            status.success(),
            String::from_utf8_lossy(&fs::read(output)?).into(),
        )))
    }
}
