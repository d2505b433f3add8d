//! The one error type.

use crate::BuildInfo;
use clbake_driver::DriverError;
use clbake_source::Diagnostic;
use std::fmt;

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad define, option, file, setting, grid or device was given.
    Input,
    /// A driver rejected the program.
    Build,
    /// A device lacks a required extension, or takes no SPIR-V.
    Unsupported,
    /// The program is not in the cache and has no source, or has no such kernel.
    NotFound,
    /// A kernel's signature is not the one that its typed launch was made for.
    Signature,
    /// An entry is damaged, does not fit, or cannot be read or written.
    Entry,
    /// Some other call to a driver failed.
    Driver,
}

/// What went wrong. For a failed load, it holds each device's log, mapped to the user's files.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    code: Option<i32>,
    builds: Vec<BuildInfo>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            code: None,
            builds: Vec::new(),
        }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn source(diagnostic: Diagnostic) -> Self {
        Self::input(diagnostic.to_string())
    }

    pub(crate) fn entry(miss: clbake_entry::Miss) -> Self {
        Self::new(ErrorKind::Entry, miss.to_string())
    }

    pub(crate) fn driver(error: DriverError) -> Self {
        Self::new(ErrorKind::Driver, error.to_string()).with_code(error.code)
    }

    pub(crate) fn with_code(mut self, code: i32) -> Self {
        self.0.code = Some(code);
        self
    }

    pub(crate) fn reworded(mut self, message: impl FnOnce(&str) -> String) -> Self {
        self.0.message = message(&self.0.message);
        self
    }

    pub(crate) fn with_builds(mut self, builds: Vec<BuildInfo>) -> Self {
        self.0.builds = builds;
        self
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The OpenCL error code, if a driver gave one.
    pub fn code(&self) -> Option<i32> {
        self.0.code
    }

    /// For a failed load, what happened on each device, those that succeeded included.
    pub fn builds(&self) -> &[BuildInfo] {
        &self.0.builds
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// As `Display`, so that `unwrap` and `?` in `main` show a driver's errors readably.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
