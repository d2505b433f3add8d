//! Starts one worker, and waits for its answer.

use super::error::WorkerError;
use super::{ANSWER, FOLDER_VARIABLE, REQUEST, WorkerRequest, inside};
use clbake_driver::publish;
use clbake_source::wire::Wire;
use clbake_syntax::out_dir::{read_sealed, seal};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How much of a failed worker's output is shown.
const LAST_WORDS: u64 = 600;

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
    let status = start(request, folder, &output, variables)
        .and_then(|mut child| wait_with_limit(&mut child, limit, cancelled));
    match status {
        Ok(Some(status)) => read_sealed(&folder.join(ANSWER)).ok_or_else(|| WorkerError::Crashed {
            status,
            last_words: last_words(&output).unwrap_or_default(),
        }),
        Ok(None) if cancelled.load(Ordering::Relaxed) => Err(WorkerError::Cancelled),
        Ok(None) => Err(WorkerError::TimedOut(limit)),
        Err(cause) => Err(WorkerError::CannotRun {
            folder: folder.into(),
            cause,
        }),
    }
}

fn start(
    request: &WorkerRequest,
    folder: &Path,
    output: &Path,
    variables: &[(String, String)],
) -> io::Result<Child> {
    inside::keep_constructor();
    publish(&folder.join(REQUEST), &seal(request))?;
    // Not to the script's own output, where a driver's words would be read as Cargo's directives.
    let output = File::create(output)?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env(FOLDER_VARIABLE, folder)
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output);
    for (name, value) in variables {
        if value.is_empty() {
            command.env_remove(name)
        } else {
            command.env(name, value)
        };
    }
    command.spawn()
}

/// Kills the child and returns `None` if it takes longer than `limit`, or is cancelled.
pub fn wait_with_limit(
    child: &mut Child,
    limit: Duration,
    cancelled: &AtomicBool,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit && !cancelled.load(Ordering::Relaxed) {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (started.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(20)),
        );
    }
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
