//! What happened when a program was loaded on one device.

mod unread;

pub(crate) use unread::UnreadDefines;

use crate::Key;
use crate::bundle::MissingProgram;
use clbake_driver::Readiness;
use opencl3::types::cl_device_id;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The route by which a program reached a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// A binary in the executable.
    Embedded,
    /// A binary in the disk cache.
    Cache,
    /// A binary or program that the caller gave, or the binary of a twin device.
    Binary,
    /// Compiled from SPIR-V.
    Il,
    /// Compiled from source.
    Source,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Whether a load succeeded on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The program is ready.
    Success,
    /// No route was left.
    Failed,
}

/// The driver's `CL_PROGRAM_BINARY_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryType {
    /// There is no binary, or the driver does not say.
    None,
    /// Compiled and not linked.
    CompiledObject,
    /// A library.
    Library,
    /// Ready to run.
    Executable,
}

impl BinaryType {
    pub(crate) fn from_driver(code: u32) -> Self {
        match code {
            cl3::program::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT => Self::CompiledObject,
            cl3::program::CL_PROGRAM_BINARY_TYPE_LIBRARY => Self::Library,
            cl3::program::CL_PROGRAM_BINARY_TYPE_EXECUTABLE => Self::Executable,
            _ => Self::None,
        }
    }
}

/// Why a route was passed over. Its `Display` says what to do about it.
#[derive(Clone)]
pub struct Miss {
    pub(crate) route: Origin,
    pub(crate) cause: clbake_entry::Miss,
    /// What a bundle lacks.
    pub(crate) sought: Option<Arc<MissingProgram>>,
}

impl Miss {
    pub(crate) fn new(route: Origin, cause: clbake_entry::Miss) -> Self {
        Self {
            route,
            cause,
            sought: None,
        }
    }

    /// The route that did not serve.
    pub fn route(&self) -> Origin {
        self.route
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not {}: {}", self.route, self.cause)?;
        match &self.sought {
            Some(sought) => write!(f, "; {sought}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Miss {}

/// What happened on one device. Its `Display` is a short report.
#[derive(Clone, Debug)]
pub struct BuildInfo {
    pub(crate) device: usize,
    pub(crate) device_name: String,
    pub(crate) key: Key,
    pub(crate) status: Status,
    pub(crate) origin: Origin,
    pub(crate) options: Vec<String>,
    pub(crate) log: String,
    pub(crate) binary_type: BinaryType,
    /// `None` if the load failed.
    pub(crate) readiness: Option<Readiness>,
    pub(crate) duration: Duration,
    pub(crate) misses: Vec<Miss>,
    pub(crate) unread_defines: UnreadDefines,
    pub(crate) is_stored: bool,
    /// `None` also if there was nothing to store.
    pub(crate) why_not_stored: Option<String>,
}

impl BuildInfo {
    pub(crate) fn set_stored(&mut self, outcome: Result<(), impl fmt::Display>) {
        self.is_stored = outcome.is_ok();
        self.why_not_stored = outcome.err().map(|cause| cause.to_string());
    }

    /// The device.
    pub fn device(&self) -> cl_device_id {
        self.device as cl_device_id
    }

    /// The device's name, with its platform and driver version.
    pub fn device_name(&self) -> &str {
        &self.device_name
    }

    /// The key of this program on this device.
    pub fn key(&self) -> Key {
        self.key
    }

    /// Whether the load succeeded here.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The route that served, or the last one tried.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The options that the driver got.
    pub fn options(&self) -> &[String] {
        &self.options
    }

    /// The compiler's whole log, mapped to the user's files. A binary has the log of its compile.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The type of the driver's binary.
    pub fn binary_type(&self) -> BinaryType {
        self.binary_type
    }

    /// Whether the driver may still run a compiler for this program, when a kernel is created or launched.
    /// On PoCL it speaks of typed launches: a raw kernel always compiles at an undeclared local size.
    pub fn may_compile(&self) -> bool {
        self.why_may_compile().is_some()
    }

    /// Why it [may](Self::may_compile).
    pub fn why_may_compile(&self) -> Option<&str> {
        self.readiness?.why_not()
    }

    /// How long the load took on this device, storing included.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Why each earlier route was passed over.
    pub fn misses(&self) -> &[Miss] {
        &self.misses
    }

    /// A line for each define that the source never reads, and that is close to a name which it
    /// does read. The build warns of those in a declaration. Each call reads the source.
    pub fn warnings(&self) -> Vec<String> {
        self.unread_defines.warnings()
    }

    /// Whether this load stored its result in the cache.
    pub fn stored(&self) -> bool {
        self.is_stored
    }

    /// Why a result that was compiled was not stored.
    pub fn why_not_stored(&self) -> Option<&str> {
        self.why_not_stored.as_deref()
    }
}

impl fmt::Display for BuildInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failed = if self.status == Status::Success {
            ""
        } else {
            " failed"
        };
        write!(
            f,
            "{}: {}{failed} in {:.1?}",
            self.device_name, self.origin, self.duration
        )?;
        for warning in self.warnings() {
            write!(f, "\n  warning: {warning}")?;
        }
        for miss in &self.misses {
            write!(f, "\n  {miss}")?;
        }
        if let Some(cause) = self.why_may_compile() {
            write!(f, "\n  a launch may compile: {cause}")?;
        }
        match &self.why_not_stored {
            Some(cause) => write!(f, "\n  not stored: {cause}"),
            None if self.is_stored => f.write_str("\n  stored in the cache"),
            None => Ok(()),
        }
    }
}
