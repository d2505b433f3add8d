//! The cache's settings, from code or else from the environment.

use clbake_entry::{parse_choice, parse_size, variable};
use etcetera::BaseStrategy;
use std::path::PathBuf;

const DEFAULT_LIMIT: u64 = 1 << 30;

/// What the disk cache may do. The twin of `CLBAKE_CACHE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CacheMode {
    /// Load, and store unless that would be slow.
    #[default]
    On,
    /// Load, and store even when that is slow.
    Always,
    /// Load, and write nothing.
    ReadOnly,
    /// Touch no cache.
    Off,
}

#[derive(Clone, Debug, Default)]
pub struct CacheSettings {
    pub dir: Option<PathBuf>,
    pub mode: Option<CacheMode>,
    pub limit: Option<u64>,
    pub shared: Option<bool>,
}

impl CacheSettings {
    pub const VARIABLES: [&str; 4] = [
        "CLBAKE_CACHE_DIR",
        "CLBAKE_CACHE",
        "CLBAKE_CACHE_SIZE",
        "CLBAKE_CACHE_SHARED",
    ];

    /// Fills in what the code left open.
    pub fn or_environment(&self) -> Result<Self, String> {
        let modes = [
            ("on", CacheMode::On),
            ("always", CacheMode::Always),
            ("read-only", CacheMode::ReadOnly),
            ("off", CacheMode::Off),
        ];
        let answers = [("yes", true), ("no", false), ("1", true), ("0", false)];
        let [dir, mode, limit, shared] = Self::VARIABLES;
        Ok(Self {
            dir: self.dir.clone().or_else(|| {
                std::env::var_os(dir)
                    .filter(|dir| !dir.is_empty())
                    .map(PathBuf::from)
            }),
            mode: variable(self.mode, mode, |text| parse_choice(text, &modes))?,
            limit: variable(self.limit, limit, parse_size)?,
            shared: variable(self.shared, shared, |text| parse_choice(text, &answers))?,
        })
    }

    pub fn dir_or_default(&self) -> Option<PathBuf> {
        let default = || {
            Some(
                etcetera::base_strategy::choose_native_strategy()
                    .ok()?
                    .cache_dir()
                    .join("clbake"),
            )
        };
        self.dir
            .clone()
            .or_else(|| default().filter(|dir| dir.is_absolute()))
    }

    pub fn limit_or_default(&self) -> u64 {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }
}
