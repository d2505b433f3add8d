//! `test`: Cargo's tests on Oclgrind, which fail if it reports anything.

mod findings;
mod oclgrind;
mod report;
mod transcript;

use crate::cargo_arguments::CargoArguments;
use crate::interrupt::Interrupt;
use crate::shell::{Shell, count};
use crate::workspace::{Workspace, cargo};
use crate::{Report, Result};
use clbake_build::Error;
use clbake_driver::notes;
use findings::Faults;
use oclgrind::Oclgrind;
use serde_json::json;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};
use transcript::{Transcript, TranscriptItem};

pub fn test(shell: &Shell, arguments: &CargoArguments) -> Result<Report> {
    let workspace = Workspace::open(&arguments.workspace())?;
    let oclgrind = Oclgrind::find(workspace.metadata.target_directory.as_ref())?;
    let interrupt = Interrupt::hold_back().map_err(Error::trying_to("handle signals"))?;
    let scratch = tempfile::tempdir().map_err(Error::trying_to("make a temporary folder"))?;
    let (folder, pipe) = (scratch.path(), scratch.path().join(notes::PIPE));
    make_pipe(&pipe).map_err(Error::on_file("make", &pipe))?;
    let command = || {
        let mut command = cargo_test(shell, arguments);
        oclgrind.show_to(&mut command, &pipe);
        command.env(notes::VARIABLE, folder);
        command
    };
    let obey_interrupt = || interrupt.obey(|| drop(std::fs::remove_dir_all(folder)));

    let mut findings = Faults::new(folder);
    let have_passed = run(command(), &pipe, |item| match item {
        TranscriptItem::Line(line) => shell.print(&line),
        TranscriptItem::Test(name) => findings.start_test(name),
        TranscriptItem::Note(note) => findings.add_note(note),
        TranscriptItem::Report(report) => findings.add_report(report),
    })?;
    obey_interrupt();
    let (typed_launches, findings) = findings.finish();
    let mut launches = typed_launches;
    if launches == 0 && findings.is_empty() && have_passed {
        shell.status(
            "Counting",
            "launches in a second run of the tests, since none was typed",
        );
        launches = count_launches(command(), &pipe)?;
        obey_interrupt();
    }

    for finding in &findings {
        shell.error(&format!("{finding}\n"));
    }
    let error = if !findings.is_empty() {
        Some(format!(
            "Oclgrind reported {}",
            count(findings.len(), "fault", "faults")
        ))
    } else if !have_passed {
        Some("`cargo test` failed".into())
    } else if launches == 0 {
        Some("no kernel ran on Oclgrind, so nothing was checked".into())
    } else {
        None
    };
    match &error {
        Some(error) => shell.error(error),
        None if typed_launches > 0 => {
            let typed = count(typed_launches, "typed launch", "typed launches");
            shell.status("Checked", &format!("{typed}, and any others, on Oclgrind"));
        }
        None => shell.status(
            "Checked",
            &format!("{} on Oclgrind", count(launches, "launch", "launches")),
        ),
    }
    Ok(Report {
        ok: error.is_none(),
        data: json!({ "launches": launches, "findings": findings, "error": error }),
    })
}

/// One test at a time, each named before it runs: Oclgrind takes one thread, and names no test.
fn cargo_test(shell: &Shell, arguments: &CargoArguments) -> Command {
    let mut arguments = arguments.clone();
    arguments.take_values(&["--test-threads", "--format"]);
    arguments.take_flag(&["--quiet", "-q"]);
    let mut flags = shell.flags_for_cargo();
    flags.retain(|flag| flag != "--quiet");
    let mut command = cargo();
    command.arg("test").args(flags).args(&arguments.words);
    command
        .env("RUST_TEST_THREADS", "1")
        .env("CARGO_TERM_QUIET", "false");
    command
}

/// Oclgrind can tell of every launch, but only on the standard output that tests may look at.
fn count_launches(mut command: Command, pipe: &Path) -> Result<usize> {
    command
        .env("OCLGRIND_INST_COUNTS", "1")
        .stderr(Stdio::null());
    let mut launches = 0;
    run(command, pipe, |item| {
        if let TranscriptItem::Line(line) = item {
            launches += usize::from(line.contains("Instructions executed for kernel"));
        }
    })?;
    Ok(launches)
}

/// A file would not do: each of Oclgrind's contexts empties its log.
fn make_pipe(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends with a NUL.
    match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Returns whether the command succeeded.
fn run(mut command: Command, pipe: &Path, mut take: impl FnMut(TranscriptItem)) -> Result<bool> {
    let mut run = move || -> io::Result<bool> {
        // Opening one end alone would wait for the other.
        let both_ends = File::options().read(true).write(true).open(pipe)?;
        let printed = BufReader::new(File::open(pipe)?);
        command.stdout(File::options().write(true).open(pipe)?);
        let mut cargo = command.spawn()?;
        // The pipe ends only when no writer is left.
        command.stdout(Stdio::null());
        drop(both_ends);
        let mut transcript = Transcript::default();
        for line in printed.split(b'\n') {
            transcript.add(&String::from_utf8_lossy(&line?), &mut take);
        }
        transcript.finish(&mut take);
        Ok(cargo.wait()?.success())
    };
    run().map_err(Error::trying_to("run cargo"))
}
