//! The cache's settings, from code or else from the environment.

use etcetera::BaseStrategy;
use std::path::PathBuf;

const DEFAULT_LIMIT: u64 = 1 << 30;

/// What the disk cache may do. The twin of `CLBAKE_CACHE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// `from_code`, or else the variable. An empty one counts as unset.
pub fn variable<T>(
    from_code: Option<T>,
    name: &str,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    match std::env::var_os(name).filter(|value| !value.is_empty() && from_code.is_none()) {
        Some(value) => parse(value.to_string_lossy().trim())
            .map(Some)
            .map_err(|cause| format!("{name}: {cause}")),
        None => Ok(from_code),
    }
}

pub fn parse_choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text))
        .map(|(_, value)| *value);
    chosen.ok_or_else(|| {
        format!(
            "{text:?} is not one of {}",
            choices
                .iter()
                .map(|(name, _)| format!("`{name}`"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    })
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let unit = unit.trim().to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit.trim_end_matches("IB").trim_end_matches('B'));
    let bytes = power.and_then(|power| number.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
    bytes.ok_or_else(|| format!("{text:?} is not a size; write one such as `4096`, `500M` or `2G`"))
}
