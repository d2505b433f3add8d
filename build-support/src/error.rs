//! The one error type.

use clbake_entry::Miss;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// A wrong setting, or a file that could not be written.
#[derive(Clone, Debug)]
pub struct Error(BuildCause);

#[derive(Clone, Debug)]
enum BuildCause {
    /// In words for the user, who has to change a setting or a declaration.
    Input(String),
    /// What could not be done, such as `write`, and to which file.
    Io(
        &'static str,
        Option<PathBuf>,
        Arc<AssertUnwindSafe<io::Error>>,
    ),
    Entry(Miss),
    Coverage(Arc<AssertUnwindSafe<clbake_coverage::Error>>),
}

impl Error {
    /// For `map_err`.
    #[doc(hidden)]
    pub fn on_file(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| {
            Self(BuildCause::Io(
                action,
                Some(path.into()),
                Arc::new(AssertUnwindSafe(error)),
            ))
        }
    }

    /// For `map_err`, where no file is involved.
    #[doc(hidden)]
    pub fn trying_to(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| {
            Self(BuildCause::Io(
                action,
                None,
                Arc::new(AssertUnwindSafe(error)),
            ))
        }
    }
}

/// A parser's message.
#[doc(hidden)]
impl From<String> for Error {
    fn from(message: String) -> Self {
        Self(BuildCause::Input(message))
    }
}

#[doc(hidden)]
impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self(BuildCause::Input(message.into()))
    }
}

#[doc(hidden)]
impl From<Miss> for Error {
    fn from(miss: Miss) -> Self {
        Self(BuildCause::Entry(miss))
    }
}

#[doc(hidden)]
impl From<clbake_coverage::Error> for Error {
    fn from(error: clbake_coverage::Error) -> Self {
        Self(BuildCause::Coverage(Arc::new(AssertUnwindSafe(error))))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            BuildCause::Input(message) => f.write_str(message),
            BuildCause::Io(action, Some(path), error) => {
                write!(f, "cannot {action} `{}`: {}", path.display(), error.0)
            }
            BuildCause::Io(action, None, error) => write!(f, "cannot {action}: {}", error.0),
            BuildCause::Entry(miss) => miss.fmt(f),
            BuildCause::Coverage(error) => error.0.fmt(f),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0 {
            BuildCause::Io(.., error) => Some(&error.0),
            BuildCause::Coverage(error) => error.0.source(),
            BuildCause::Input(_) | BuildCause::Entry(_) => None,
        }
    }
}
