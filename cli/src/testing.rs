//! `test`: Cargo's tests on Oclgrind, which fail if it reports anything.

mod findings;
mod loads;
mod oclgrind;
mod report;
mod runs;
mod transcript;

use crate::cargo_arguments::CargoArguments;
use crate::interrupt::Interrupt;
use crate::shell::{Shell, count};
use crate::workspace::{Workspace, cargo, root_of};
use crate::{Report, Result, programs};
use clbake_build::Error;
use clbake_driver::notes;
use clbake_syntax::MemberPath;
use findings::{Fault, Faults};
use loads::{Loads, NotLoaded};
use oclgrind::Oclgrind;
use runs::ActedVendor;
use serde_json::json;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};
use transcript::{Transcript, TranscriptItem};

/// More combinations than this are counted, not named.
const MAX_NAMED: usize = 20;

/// What all the runs of the tests have shown.
#[derive(Default)]
struct TestResults {
    runs: Vec<ActedVendor>,
    failed_runs: Vec<ActedVendor>,
    typed_launches: usize,
    faults: Vec<Fault>,
    loads: Loads,
}

pub fn test(shell: &Shell, arguments: &CargoArguments) -> Result<Report> {
    let mut arguments = arguments.clone();
    let chosen = runs::take_chosen(&mut arguments)?;
    let workspace = Workspace::open(&arguments.workspace())?;
    let oclgrind = Oclgrind::find(workspace.metadata.target_directory.as_ref())?;
    let interrupt = Interrupt::hold_back().map_err(Error::trying_to("handle signals"))?;
    let scratch = tempfile::tempdir().map_err(Error::trying_to("make a temporary folder"))?;
    let (folder, pipe) = (scratch.path(), scratch.path().join(notes::PIPE));
    make_pipe(&pipe).map_err(Error::on_file("make", &pipe))?;
    let prepare = |vendor: ActedVendor| -> Result<Command> {
        let mut command = cargo_test(shell, &arguments);
        oclgrind.show_to(&mut command, &pipe);
        command.env(notes::VARIABLE, folder);
        if let Some(vendor) = vendor {
            oclgrind::size_like(vendor, &mut command);
        }
        let file = folder.join(notes::VENDOR);
        fs::write(&file, vendor.unwrap_or_default()).map_err(Error::on_file("write", &file))?;
        Ok(command)
    };
    let obey_interrupt = || interrupt.obey(|| drop(fs::remove_dir_all(folder)));

    let mut results = TestResults::default();
    for vendor in runs::all() {
        let is_due = match &chosen[..] {
            [] => vendor.is_none_or(|name| results.loads.differ_on(name)),
            chosen => chosen.contains(&vendor),
        };
        if is_due {
            results.add_run(shell, prepare(vendor)?, folder, vendor)?;
            obey_interrupt();
        }
    }
    let mut launches = results.typed_launches;
    for &vendor in &results.runs {
        if launches == 0 && results.error().is_none() {
            shell.status(
                "Counting",
                "launches in a second run of the tests, since none was typed",
            );
            launches = count_launches(prepare(vendor)?, &pipe)?;
            obey_interrupt();
        }
    }

    let mut not_loaded = Vec::new();
    // Cargo stops at the first executable that fails, and the list would blame the rest.
    if results.failed_runs.is_empty() {
        not_loaded = results
            .loads
            .not_loaded(folder, &workspace, &arguments, &chosen);
    }
    warn_of_not_loaded(shell, &not_loaded);
    show_faults(shell, &workspace, &results.faults);
    let mut error = results.error();
    if error.is_none() && launches == 0 {
        error = Some("no kernel ran on Oclgrind, so nothing was checked".into());
    }
    match &error {
        Some(error) => shell.error(error),
        None => shell.status("Checked", &results.summary(launches)),
    }
    let runs = Vec::from_iter(results.runs.iter().map(|run| runs::name(*run)));
    Ok(Report {
        ok: error.is_none(),
        data: json!({
            "launches": launches, "findings": results.faults, "runs": runs, "not_loaded": not_loaded, "error": error,
        }),
    })
}

/// A fault in `inline("…")` is shown at its line of Rust.
fn show_faults(shell: &Shell, workspace: &Workspace, faults: &[Fault]) {
    let mut messages = Vec::from_iter(faults.iter().map(|fault| format!("{fault}\n")));
    for root in workspace.selected.iter().map(root_of) {
        if !messages
            .iter()
            .any(|message| message.contains("--> <inline"))
        {
            break;
        }
        let mut member_path = MemberPath::new(&root, &root);
        for (program, index, source) in programs::declarations(&root).inline {
            member_path.add_inline(&program, index, source);
        }
        for message in &mut messages {
            *message = member_path.locate(message);
        }
    }
    messages.iter().for_each(|message| shell.error(message));
}

impl TestResults {
    fn add_run(
        &mut self,
        shell: &Shell,
        command: Command,
        folder: &Path,
        vendor: ActedVendor,
    ) -> Result<()> {
        if vendor.is_some() {
            shell.status("Testing", &format!("with {}", runs::describe(&[vendor])));
        }
        let mut faults = Faults::new(folder, vendor);
        let have_passed = run(command, &folder.join(notes::PIPE), |item| match item {
            TranscriptItem::Line(line) => shell.print(&line),
            TranscriptItem::Test(name) => faults.start_test(name),
            TranscriptItem::Note(note) => {
                self.loads.add_note(&note);
                faults.add_note(note);
            }
            TranscriptItem::Report(report) => faults.add_report(report),
        })?;
        let (typed_launches, mut faults) = faults.finish();
        faults.retain(|fault| !self.faults.iter().any(|known| fault.repeats(known)));
        self.faults.extend(faults);
        self.typed_launches += typed_launches;
        self.runs.push(vendor);
        if !have_passed {
            self.failed_runs.push(vendor);
        }
        Ok(())
    }

    fn error(&self) -> Option<String> {
        let mut causes = Vec::new();
        if !self.faults.is_empty() {
            let faults = count(self.faults.len(), "fault", "faults");
            causes.push(format!("Oclgrind reported {faults}"));
        }
        if !self.failed_runs.is_empty() {
            causes.push(format!(
                "`cargo test` failed{}",
                self.with(&self.failed_runs)
            ));
        }
        (!causes.is_empty()).then(|| causes.join(", and "))
    }

    fn summary(&self, launches: usize) -> String {
        let what = match self.typed_launches {
            0 => count(launches, "launch", "launches"),
            typed => count(typed, "typed launch", "typed launches") + ", and any others,",
        };
        format!("{what} on Oclgrind{}", self.with(&self.runs))
    }

    /// Names some of the runs, unless no vendor had one.
    fn with(&self, runs: &[ActedVendor]) -> String {
        match self.runs[..] {
            [None] => String::new(),
            _ => format!(" with {}", runs::describe(runs)),
        }
    }
}

fn warn_of_not_loaded(shell: &Shell, all: &[NotLoaded]) {
    if all.is_empty() {
        return;
    }
    let mut message = String::from("no test loaded these declared combinations:");
    for combination in all.iter().take(MAX_NAMED) {
        message += &format!("\n  {combination}");
    }
    if all.len() > MAX_NAMED {
        message += &format!(
            "\n  and {} more, which `--json` lists",
            all.len() - MAX_NAMED
        );
    }
    shell.warning(&(message + "\n  = help: a test can loop over `PROGRAM.combinations(&gpu)?`"));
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
