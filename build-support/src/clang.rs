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
    /// `clang`, or else the newest of those that systems install as `clang-15` and the like.
    pub fn on_path() -> Option<Self> {
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
        let name = format!("clang{}", env::consts::EXE_SUFFIX);
        let plain = folders
            .iter()
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file());
        let executable = plain.or_else(|| newest_versioned(&folders))?;
        Some(Self { executable })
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
        let Some(status) = wait_with_limit(&mut child, pool.limit, &pool.cancelled)? else {
            return Ok(None);
        };
        Ok(Some((
            status.success(),
            String::from_utf8_lossy(&fs::read(output)?).into(),
        )))
    }
}

fn newest_versioned(folders: &[PathBuf]) -> Option<PathBuf> {
    let (mut newest, mut newest_version) = (None, Vec::new());
    for folder in folders {
        for item in folder.read_dir().into_iter().flatten().flatten() {
            if let Some(version) = version_in_name(&item.file_name().to_string_lossy())
                && version > newest_version
                && item.path().is_file()
            {
                (newest, newest_version) = (Some(item.path()), version);
            }
        }
    }
    newest
}

/// Of `clang-15`, `clang15` or `clang-6.0`.
fn version_in_name(name: &str) -> Option<Vec<u32>> {
    let rest = name
        .strip_prefix("clang")?
        .strip_suffix(env::consts::EXE_SUFFIX)?;
    let numbers = rest.trim_start_matches('-').split('.');
    numbers.map(|number| number.parse().ok()).collect()
}
