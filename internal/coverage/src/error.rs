//! Why a folder of baked entries cannot be used.

use clbake_entry::Miss;
use std::{fmt, io};

/// `file` is the record's path, as messages name it.
#[derive(Debug)]
pub enum Error {
    Open { file: String, cause: Miss },
    Read { file: String, cause: io::Error },
    TooLarge { file: String, limit: u64 },
    UnknownLine { file: String, line: usize },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open {
                file,
                cause: Miss::Damaged(cause),
            } => write!(f, "cannot read {file}: {cause}"),
            Self::Open { cause, .. } => cause.fmt(f),
            Self::Read { file, cause } => write!(f, "cannot read {file}: {cause}"),
            Self::TooLarge { file, limit } => {
                write!(f, "{file} is larger than the limit of {} MiB", limit >> 20)
            }
            Self::UnknownLine { file, line } => write!(
                f,
                "{file}:{line} is not a line that this version of clbake writes; restore the file, or delete the line"
            ),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Read { cause, .. } => Some(cause),
            _ => None,
        }
    }
}
