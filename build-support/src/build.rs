//! The public way to precompile with settings, and its error.

use crate::error::Error;
use crate::settings::Settings;
use crate::{cargo, run};
use clbake_driver::CacheMode;
use clbake_syntax::Precompile;
use std::path::PathBuf;
use std::time::Duration;

/// [`precompile`](crate::precompile) with settings. Each wins over its environment variable.
///
/// ```no_run
/// clbake_build::Build::new().mode(clbake_build::Precompile::Require).precompile();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    settings: Settings,
}

impl Build {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The twin of `CLBAKE_PRECOMPILE`. Where the package is built as someone's dependency,
    /// [`Precompile::Require`] set here acts as [`Precompile::Try`].
    pub fn mode(mut self, mode: Precompile) -> Self {
        self.settings.mode = Some(mode);
        self
    }

    /// The twin of `CLBAKE_TIMEOUT`: how long one worker may take.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = Some(limit);
        self
    }

    /// The twin of `CLBAKE_TARGETS`: devices to compile for that need not be present, in any profile.
    /// Either replaces the list in `[package.metadata.clbake]`, which serves release builds. Where
    /// the package is built as someone's dependency, the variable wins.
    ///
    /// ```no_run
    /// clbake_build::Build::new().targets(["nvidia", "amd:gfx1100"]).precompile();
    /// ```
    pub fn targets(mut self, targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.targets = Some(targets.into_iter().map(Into::into).collect());
        self
    }

    /// The twin of `CLBAKE_CACHE_DIR`.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.cache.dir = Some(folder.into());
        self
    }

    /// The twin of `CLBAKE_CACHE`.
    pub fn cache(mut self, mode: CacheMode) -> Self {
        self.settings.cache.mode = Some(mode);
        self
    }

    /// The twin of `CLBAKE_CACHE_SIZE`, in bytes.
    pub fn cache_size(mut self, bytes: u64) -> Self {
        self.settings.cache.limit = Some(bytes);
        self
    }

    /// The twin of `CLBAKE_CACHE_SHARED`.
    pub fn cache_shared(mut self, shared: bool) -> Self {
        self.settings.cache.shared = Some(shared);
        self
    }

    /// Adds a declaration that cannot be found in the package's files, such as one that another
    /// macro makes. Give what stands inside `cl_program! { … }`. The macro finds the result by the
    /// digest of the fields, so the module's name need not match. For a bundle, give the whole of
    /// `cl_bundle!("recorded")`.
    ///
    /// ```no_run
    /// clbake_build::Build::new()
    ///     .declare(r#"mod sort { sources: ["kernels/sort.cl"], defines: { T: "float" } }"#)
    ///     .precompile();
    /// ```
    pub fn declare(mut self, declaration: impl Into<String>) -> Self {
        self.settings.declarations.push(declaration.into());
        self
    }

    /// Lets the packages that depend on this one include the headers in `folder`, which is a path
    /// from the package root or an absolute one. Call it again to share another folder.
    ///
    /// The package needs a name for them in its Cargo.toml, such as `links = "shapes"`. Its users
    /// then write `include_dirs: [dep("shapes")]`. The headers that its own dependencies share are
    /// passed on, so that these may include those.
    ///
    /// ```no_run
    /// clbake_build::Build::new().share_headers("include").precompile();
    /// ```
    pub fn share_headers(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.shared_headers.push(folder.into());
        self
    }

    /// Precompiles, and fails the build if a setting is wrong or `OUT_DIR` cannot be written.
    pub fn precompile(&self) {
        if let Err(error) = self.try_precompile() {
            cargo::fail(&error.to_string());
        }
    }

    /// Precompiles, and returns what [`precompile`](Self::precompile) would report. A rejected
    /// kernel is not among that: `cl_program!` reports it, at its declaration.
    pub fn try_precompile(&self) -> Result<(), Error> {
        run::run(&self.settings)
    }
}
