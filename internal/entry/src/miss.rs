//! Why a binary was not used.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// With what the build had to say.
    NotPrecompiled(&'static str),
    OtherProgram,
    /// It is made at run time, and was given no bundle.
    NoBundle,
    NotBundled,
    /// Its `source_on_miss` now makes other text.
    StaleRecording,
    EmbeddedOff,
    OtherDevice {
        part: String,
        made_for: String,
        found: String,
    },
    CacheOff,
    /// This variable of the driver names a file, which no key covers.
    FileInVariable(String),
    NoCacheFolder,
    Untrusted(PathBuf),
    Absent,
    /// With the system's number for the error, if it is the system's.
    Io(PathBuf, String, Option<i32>),
    Damaged(&'static str),
    NewerFormat(u32),
    /// The header has a field of this name, which this version does not know and may not skip.
    NewerField(String),
    /// It was made by the compiler `found`, such as `clang 19`.
    UnfitCompiler {
        chip: String,
        found: String,
        least: String,
    },
    Refused(String),
    DiedLoading,
    DiedStoring,
    /// Storing again did not help.
    CannotReload,
    NoBinary(String),
    NoIlSupport,
}

impl Miss {
    pub fn other_device(part: &str, made_for: &str, found: &str) -> Self {
        Self::OtherDevice {
            part: part.into(),
            made_for: made_for.into(),
            found: found.into(),
        }
    }

    pub fn io(path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::Io(path.into(), error.to_string(), error.raw_os_error())
    }

    pub fn unusable(path: impl Into<PathBuf>, cause: impl Into<String>) -> Self {
        Self::Io(path.into(), cause.into(), None)
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let or_none = |value: &str| {
            if value.is_empty() {
                "(none)".into()
            } else {
                format!("`{value}`")
            }
        };
        match self {
            Self::NotPrecompiled(reason) => write!(f, "nothing was precompiled: {reason}"),
            Self::OtherProgram => f.write_str(
                "these defines, options or sources are not among those that `cl_program!` declares",
            ),
            Self::NoBundle => f.write_str("the program is made at run time, and was given no `bundle`"),
            Self::NotBundled => f.write_str("the bundle lacks this program"),
            Self::StaleRecording => f.write_str(
                "the bundle's recording is stale: `source_on_miss` now makes other text; record it again",
            ),
            Self::OtherDevice {
                part,
                made_for,
                found,
            } => {
                write!(
                    f,
                    "the binary is for {part} {}, this device has {}",
                    or_none(made_for),
                    or_none(found)
                )
            }
            Self::EmbeddedOff => f.write_str("embedded binaries are switched off (CLBAKE_EMBEDDED)"),
            Self::CacheOff => f.write_str("the cache is off"),
            Self::FileInVariable(name) => write!(f, "{name} names a file, which may have changed since any binary was made"),
            Self::NoCacheFolder => {
                f.write_str("this user has no cache folder; set CLBAKE_CACHE_DIR")
            }
            Self::Untrusted(path) => write!(
                f,
                "another user can write to `{}`; make it private (chmod go-w), or set CLBAKE_CACHE_SHARED=yes",
                path.display()
            ),
            Self::Absent => f.write_str("the cache has no entry for this program and device"),
            Self::Io(path, cause, _) => write!(f, "cannot use `{}`: {cause}", path.display()),
            Self::Damaged(cause) => write!(f, "the entry is damaged: {cause}"),
            Self::NewerFormat(version) => {
                write!(f, "the entry has format {version}, from a newer clbake")
            }
            Self::NewerField(name) => write!(f, "the entry is from a newer clbake, and depends on its {name:?}"),
            Self::UnfitCompiler { chip, found, least } => write!(
                f,
                "the entry is stale: {found} made it, and code for {chip} is sound only from {least}"
            ),
            Self::Refused(cause) => write!(f, "the driver refused the binary: {cause}"),
            Self::DiedLoading => f.write_str("an earlier run ended while it loaded this binary, which may have crashed the driver"),
            Self::DiedStoring => f.write_str("the driver seems to crash when it is asked for this program's binary, which compiles every kernel"),
            Self::CannotReload => {
                f.write_str("the driver hands out no binary of this program that it can load again")
            }
            Self::NoBinary(cause) => write!(f, "the driver handed out no binary: {cause}"),
            Self::NoIlSupport => f.write_str("the device does not take SPIR-V"),
        }
    }
}
