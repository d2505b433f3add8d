//! Why a worker brought no answer.

use clbake_driver::finishing::Failure;
use std::fmt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Debug)]
pub enum WorkerError {
    CannotRun {
        folder: PathBuf,
        cause: std::io::Error,
    },
    Crashed {
        status: ExitStatus,
        last_words: String,
    },
    TimedOut(Duration),
    Cancelled,
    /// The driver no longer lists the device that discovery found.
    DeviceGone,
    /// No worker was started, after too many time-outs on this device.
    KnownToHang,
}

impl fmt::Display for WorkerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotRun { folder, cause } => {
                write!(f, "cannot run a worker in `{}`: {cause}", folder.display())
            }
            Self::Crashed { status, last_words } => {
                write!(f, "the driver crashed ({status}){last_words}")
            }
            Self::TimedOut(limit) => write!(
                f,
                "the driver did not finish in time ({limit:?}; CLBAKE_TIMEOUT sets the limit)"
            ),
            Self::Cancelled => f.write_str("the work was interrupted"),
            Self::DeviceGone => f.write_str("the device is no longer there"),
            Self::KnownToHang => f.write_str("the driver has hung on other programs"),
        }
    }
}

impl From<WorkerError> for Failure {
    fn from(error: WorkerError) -> Self {
        match error {
            WorkerError::Crashed { .. } => Self::Crashed(error.to_string()),
            _ => Self::Broke(error.to_string()),
        }
    }
}
