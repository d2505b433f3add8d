//! A worker from outside: a process with one context, which serves many tests and may die or hang at any.

use crate::Result;
use crate::protocol::{self, Greeting, MARK, Reply, Route};
use crate::test::Test;
use clbake_driver::vendor;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// How to start this executable again, so that it calls [`crate::serve`].
pub struct WorkerCommand {
    /// The path for `serve` follows them.
    pub arguments: Vec<String>,
    /// An empty value removes the variable.
    pub variables: Vec<(String, String)>,
    /// A test that takes longer by one route has hung.
    pub timeout: Duration,
}

pub struct Worker {
    pub device: String,
    child: Child,
    /// Of its standard error.
    lines: Receiver<String>,
    timeout: Duration,
    _scratch: TempDir,
}

impl Worker {
    pub fn start(how: &WorkerCommand) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let printed = scratch.path().join("stdout");
        let mut command = Command::new(std::env::current_exe()?);
        command.args(&how.arguments).arg(&printed);
        for (name, value) in &how.variables {
            if value.is_empty() {
                command.env_remove(name);
            } else {
                command.env(name, value);
            }
        }
        // It shares no driver's cache, or a route could run the code that another one compiled.
        let caches = vendor::ALL.map(|vendor| vendor.quirks.cache_variable);
        for name in caches.into_iter().flatten().chain(["XDG_CACHE_HOME"]) {
            command.env(name, scratch.path());
        }
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(File::create(&printed)?)
            .stderr(Stdio::piped())
            .spawn()?;
        let mut worker = Self {
            device: String::new(),
            lines: lines_of(child.stderr.take().ok_or("a worker has no pipe")?),
            child,
            timeout: how.timeout,
            _scratch: scratch,
        };
        let greeting = worker.receive::<Greeting>();
        worker.device = greeting.map_err(|cause| format!("a worker did not start: {cause}"))??;
        Ok(worker)
    }

    pub(crate) fn run(&mut self, route: &Route, test: &Test) -> Reply {
        if let Some(input) = &self.child.stdin {
            // If it cannot be sent, the worker is dead, and the read says how it died.
            let _ = protocol::send(input, &(route, test));
        }
        self.receive::<Reply>()?
    }

    fn receive<T: DeserializeOwned>(&mut self) -> std::result::Result<T, String> {
        let started = Instant::now();
        let mut last_words = None;
        loop {
            let time_left = self.timeout.saturating_sub(started.elapsed());
            let line = match self.lines.recv_timeout(time_left) {
                Ok(line) if !time_left.is_zero() => line,
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death(last_words)),
                _ => return Err(format!("it hung for {:?}", self.timeout)),
            };
            match line.split_once(MARK) {
                Some((_, message)) => {
                    return serde_json::from_str(message)
                        .map_err(|error| format!("a garbled reply: {error}"));
                }
                None if line.is_empty() => {}
                None => last_words = Some(line),
            }
        }
    }

    fn cause_of_death(&mut self, last_words: Option<String>) -> String {
        let status = match self.child.wait() {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        match last_words {
            Some(line) => format!("it crashed ({status}), having last said: {line}"),
            None => format!("it crashed ({status})"),
        }
    }
}

/// Read by a thread, since a pipe has no time limit.
fn lines_of(pipe: ChildStderr) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(pipe)
            .split(b'\n')
            .map_while(|line| line.ok())
        {
            let _ = sender.send(String::from_utf8_lossy(&line).trim().into());
        }
    });
    receiver
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
