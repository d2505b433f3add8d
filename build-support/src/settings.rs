//! What a build script's code has set. The environment fills in the rest.

use clbake_driver::CacheSettings;
use clbake_entry::variable;
use clbake_syntax::Precompile;
use std::time::Duration;

pub const TIMEOUT_VARIABLE: &str = "CLBAKE_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub mode: Option<Precompile>,
    pub timeout: Option<Duration>,
    pub cache: CacheSettings,
    pub declarations: Vec<String>,
}

/// How long one worker may take.
pub fn time_limit(from_code: Option<Duration>) -> Result<Duration, String> {
    let parse = |text: &str| match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(limit)) if !limit.is_zero() => Ok(limit),
        _ => Err(format!(
            "{text:?} is not a number of seconds, such as `600`"
        )),
    };
    Ok(variable(from_code, TIMEOUT_VARIABLE, parse)?.unwrap_or(DEFAULT_TIMEOUT))
}
