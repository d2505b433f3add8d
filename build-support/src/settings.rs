//! The settings of a build, and its error.

use crate::{CacheMode, Precompile, cargo, run};
use clbake_driver::{CacheSettings, variable};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) const TIMEOUT_VARIABLE: &str = "CLBAKE_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// [`precompile`](crate::precompile) with settings. Each wins over its environment variable.
///
/// ```no_run
/// clbake_build::Build::new().mode(clbake_build::Precompile::Require).precompile();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    pub(crate) mode: Option<Precompile>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) cache: CacheSettings,
    pub(crate) declarations: Vec<String>,
}

impl Build {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The twin of `CLBAKE_PRECOMPILE`. Where the package is built as someone's dependency,
    /// [`Precompile::Require`] set here acts as [`Precompile::Try`].
    pub fn mode(self, mode: Precompile) -> Self {
        Self {
            mode: Some(mode),
            ..self
        }
    }

    /// The twin of `CLBAKE_TIMEOUT`: how long one worker may take.
    pub fn timeout(self, limit: Duration) -> Self {
        Self {
            timeout: Some(limit),
            ..self
        }
    }

    /// The twin of `CLBAKE_CACHE_DIR`.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            cache: CacheSettings {
                dir: Some(folder.into()),
                ..self.cache
            },
            ..self
        }
    }

    /// The twin of `CLBAKE_CACHE`.
    pub fn cache(self, mode: CacheMode) -> Self {
        Self {
            cache: CacheSettings {
                mode: Some(mode),
                ..self.cache
            },
            ..self
        }
    }

    /// The twin of `CLBAKE_CACHE_SIZE`, in bytes.
    pub fn cache_size(self, bytes: u64) -> Self {
        Self {
            cache: CacheSettings {
                limit: Some(bytes),
                ..self.cache
            },
            ..self
        }
    }

    /// The twin of `CLBAKE_CACHE_SHARED`.
    pub fn cache_shared(self, shared: bool) -> Self {
        Self {
            cache: CacheSettings {
                shared: Some(shared),
                ..self.cache
            },
            ..self
        }
    }

    /// Adds a declaration that cannot be found in the package's files, such as one that another
    /// macro makes. Give what stands inside `cl_program! { … }`. The macro finds the result by the
    /// digest of the fields, so the module's name need not match.
    ///
    /// ```no_run
    /// clbake_build::Build::new()
    ///     .declare(r#"mod sort { sources: ["kernels/sort.cl"], defines: { T: "float" } }"#)
    ///     .precompile();
    /// ```
    pub fn declare(mut self, declaration: impl Into<String>) -> Self {
        self.declarations.push(declaration.into());
        self
    }

    /// Precompiles, and fails the build if a setting is wrong or `OUT_DIR` cannot be written.
    pub fn precompile(&self) {
        if let Err(error) = self.try_precompile() {
            cargo::fail(&error.0);
        }
    }

    /// Precompiles, and returns what [`precompile`](Self::precompile) would report. A rejected
    /// kernel is not among that: `cl_program!` reports it, at its declaration.
    pub fn try_precompile(&self) -> Result<(), Error> {
        run::run(self).map_err(Error)
    }
}

/// How long one worker may take.
pub fn time_limit(from_code: Option<Duration>) -> Result<Duration, String> {
    let parse = |text: &str| {
        let seconds = text
            .parse()
            .ok()
            .filter(|seconds: &f64| *seconds > 0.0)
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        seconds.ok_or_else(|| format!("{text:?} is not a number of seconds, such as `600`"))
    };
    Ok(variable(from_code, TIMEOUT_VARIABLE, parse)?.unwrap_or(DEFAULT_TIMEOUT))
}

pub(crate) fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> String {
    move |error| format!("cannot write `{}`: {error}", path.display())
}

/// A wrong setting, or a file that could not be written.
#[derive(Clone, Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
