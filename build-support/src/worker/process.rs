//! Starts one worker, and waits for its answer.

use super::error::WorkerError;
use super::family;
use super::messages::{ANSWER_FILE, FOLDER_VARIABLE, REQUEST_FILE, WorkerRequest};
use clbake_data::wire::Wire;
use clbake_entry::publish;
use clbake_syntax::out_dir::{encode_with_checksum, read_checked};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How much of a failed worker's output is shown.
const LAST_WORDS: u64 = 600;
/// The one that this system's programs look at first.
const TEMPORARY_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

/// `folder` is this worker's alone. An empty value in `variables` removes that variable.
pub fn ask<T: Wire>(
    request: &WorkerRequest,
    folder: &Path,
    variables: &[(String, String)],
    limit: Duration,
    cancelled: &AtomicBool,
) -> Result<T, WorkerError> {
    if cancelled.load(Ordering::Relaxed) {
        return Err(WorkerError::Cancelled);
    }
    let output = folder.join("output");
    let mut command = prepare(request, folder, variables).map_err(cannot_run(folder))?;
    let status = run(&mut command, folder, &output, limit, cancelled)?;
    read_checked(&folder.join(ANSWER_FILE)).ok_or_else(|| WorkerError::Crashed {
        status,
        last_words: last_words(&output).unwrap_or_default(),
    })
}

pub fn cannot_run(folder: &Path) -> impl Fn(io::Error) -> WorkerError {
    move |cause| WorkerError::CannotRun {
        folder: folder.into(),
        cause,
    }
}

/// Kills the process and its children if it takes longer than `limit`, or is cancelled.
pub fn run(
    command: &mut Command,
    folder: &Path,
    output: &Path,
    limit: Duration,
    cancelled: &AtomicBool,
) -> Result<ExitStatus, WorkerError> {
    let mut start_and_wait = || {
        // Not to the script's own output, where a driver's words would be read as Cargo's directives.
        let output = File::create(output)?;
        command
            .stdin(Stdio::piped())
            .stdout(output.try_clone()?)
            .stderr(output);
        // So that whatever a killed compiler leaves goes with its folder.
        command.env(TEMPORARY_VARIABLE, folder);
        family::start_own(command);
        wait_with_limit(&mut command.spawn()?, limit, cancelled)
    };
    match start_and_wait().map_err(cannot_run(folder))? {
        Some(status) => Ok(status),
        None if cancelled.load(Ordering::Relaxed) => Err(WorkerError::Cancelled),
        None => Err(WorkerError::TimedOut(limit)),
    }
}

fn prepare(
    request: &WorkerRequest,
    folder: &Path,
    variables: &[(String, String)],
) -> io::Result<Command> {
    publish(&folder.join(REQUEST_FILE), &encode_with_checksum(request))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env(FOLDER_VARIABLE, folder);
    for (name, value) in variables {
        if value.is_empty() {
            command.env_remove(name)
        } else {
            command.env(name, value)
        };
    }
    Ok(command)
}

fn wait_with_limit(
    child: &mut Child,
    limit: Duration,
    cancelled: &AtomicBool,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit && !cancelled.load(Ordering::Relaxed) {
        if let Some(status) = child.try_wait()? {
            if status.code().is_none() {
                family::kill(child);
            }
            return Ok(Some(status));
        }
        std::thread::sleep(
            (started.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(20)),
        );
    }
    family::kill(child);
    child.kill()?;
    child.wait().map(|_| None)
}

fn last_words(output: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(output)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(LAST_WORDS),
    ))?;
    file.read_to_end(&mut bytes)?;
    Ok(format!("\n{}", String::from_utf8_lossy(&bytes).trim())
        .trim_end()
        .into())
}
