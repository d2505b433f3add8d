//! A worker from outside: a process with one context, which serves many tests and may die or hang at any.

use crate::Result;
use crate::arguments::Arguments;
use crate::protocol::{self, Greeting, Reply, Route};
use crate::test::Test;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;
use tempfile::TempDir;

/// A worker shares no driver's cache, or a route could run the code that another one compiled.
const DRIVER_CACHES: [&str; 3] = ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"];

pub struct Worker {
    pub device: String,
    child: Child,
    socket: BufReader<UnixStream>,
    timeout: Duration,
    scratch: TempDir,
}

impl Worker {
    pub fn start(arguments: &Arguments) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let timeout = Duration::from_secs(arguments.timeout.get());
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(timeout))?;
        ours.set_write_timeout(Some(timeout))?;
        let printed = scratch.path().join("stdout");
        let child = Command::new(std::env::current_exe()?)
            .arg(format!("--platform={}", arguments.platform))
            .arg("--worker")
            .arg(&printed)
            .envs(DRIVER_CACHES.map(|name| (name, scratch.path())))
            .stdin(OwnedFd::from(theirs))
            .stdout(File::create(&printed)?)
            .stderr(File::create(scratch.path().join("stderr"))?)
            .spawn()?;
        let mut worker = Self {
            device: String::new(),
            child,
            socket: BufReader::new(ours),
            timeout,
            scratch,
        };
        let greeting = worker.receive::<Greeting>();
        worker.device = greeting.map_err(|cause| format!("a worker did not start: {cause}"))??;
        Ok(worker)
    }

    pub fn run(&mut self, route: &Route, test: &Test) -> Reply {
        // If it cannot be sent, the worker is dead or stuck, and the read says which.
        let _ = protocol::send(self.socket.get_ref(), &(route, test));
        self.receive::<Reply>()?
    }

    fn receive<T: DeserializeOwned>(&mut self) -> std::result::Result<T, String> {
        let mut line = String::new();
        match self.socket.read_line(&mut line) {
            Ok(_) if line.ends_with('\n') => {
                serde_json::from_str(&line).map_err(|error| format!("a garbled reply: {error}"))
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(format!("it hung for {:?}", self.timeout))
            }
            _ => Err(self.cause_of_death()),
        }
    }

    fn cause_of_death(&mut self) -> String {
        let status = match self.child.wait() {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let said = fs::read(self.scratch.path().join("stderr")).unwrap_or_default();
        match String::from_utf8_lossy(&said).trim().lines().last() {
            Some(line) => format!("it crashed ({status}), having last said: {line}"),
            None => format!("it crashed ({status})"),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
