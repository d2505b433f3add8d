//! The one error type.

use crate::build_info::{BuildInfo, Miss, Origin};
use clbake_data::Diagnostic;
use clbake_driver::DriverError;
use opencl3::error_codes::ClError;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, io};

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad define, option, file, setting, grid or device was given.
    Input,
    /// A driver rejected the program.
    Build,
    /// A device lacks a required extension or an image's format or size, or takes no SPIR-V.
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
///
/// Its message is complete. Its [`source`](std::error::Error::source) is for code to downcast: opencl3's
/// `ClError` where a driver failed, and for an entry an `io::Error` or a [`Miss`].
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<Arc<Cause>>,
    builds: Vec<BuildInfo>,
    /// Whether another candidate of `tune` might not have it.
    is_dropout: bool,
}

enum Cause {
    Driver(ClError),
    /// It is only ever read, so a panic cannot leave it half changed.
    Io(AssertUnwindSafe<io::Error>),
    Entry(Miss),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            cause: None,
            builds: Vec::new(),
            is_dropout: false,
        }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn in_source(diagnostic: Diagnostic) -> Self {
        Self::input(diagnostic.to_string())
    }

    pub(crate) fn entry(miss: clbake_entry::Miss) -> Self {
        let error = Self::new(ErrorKind::Entry, miss.to_string());
        error.with_cause(Cause::Entry(Miss::new(Origin::Binary, miss)))
    }

    pub(crate) fn driver(error: DriverError) -> Self {
        Self::new(ErrorKind::Driver, error.to_string()).with_code(error.code)
    }

    pub(crate) fn with_code(self, code: i32) -> Self {
        self.with_cause(Cause::Driver(ClError(code)))
    }

    pub(crate) fn with_io(self, error: io::Error) -> Self {
        self.with_cause(Cause::Io(AssertUnwindSafe(error)))
    }

    fn with_cause(mut self, cause: Cause) -> Self {
        self.0.cause = Some(Arc::new(cause));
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

    /// For an `#error`, a limit of the device, or a launch that fails.
    pub(crate) fn dropout(mut self) -> Self {
        self.0.is_dropout = true;
        self
    }

    pub(crate) fn is_dropout(&self) -> bool {
        self.0.is_dropout
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The OpenCL error code, if a driver gave one.
    pub fn code(&self) -> Option<i32> {
        match self.0.cause.as_deref() {
            Some(Cause::Driver(ClError(code))) => Some(*code),
            _ => None,
        }
    }

    /// For a failed load, what happened on each device, those that succeeded included.
    pub fn builds(&self) -> &[BuildInfo] {
        &self.0.builds
    }
}

/// Lets `?` work on an opencl3 call. The kind is [`ErrorKind::Driver`].
impl From<ClError> for Error {
    fn from(ClError(code): ClError) -> Self {
        Self::driver(DriverError::of("an OpenCL call")(code))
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self.0.cause.as_deref()? {
            Cause::Driver(code) => Some(code),
            Cause::Io(error) => Some(&error.0),
            Cause::Entry(miss) => Some(miss),
        }
    }
}
