//! A failed call to a driver.

use cl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, error_text,
};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverError {
    pub call: &'static str,
    pub code: i32,
    /// The build log, as the driver wrote it.
    pub log: String,
}

impl DriverError {
    /// For `map_err`.
    pub fn of(call: &'static str) -> impl Fn(i32) -> Self {
        move |code| Self {
            call,
            code,
            log: String::new(),
        }
    }

    pub fn rejects_source(&self) -> bool {
        self.code == CL_BUILD_PROGRAM_FAILURE
    }

    pub fn rejects_options(&self) -> bool {
        // AMD answers a build as if it were a compile.
        matches!(
            self.code,
            CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS
        )
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match error_text(self.code) {
            name if name.starts_with("UNKNOWN") => {
                write!(f, "{} returned {}", self.call, self.code)
            }
            name => write!(f, "{} returned {name}", self.call),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_codes_for_bad_options_are_a_refusal() {
        let refuses = |code: i32| DriverError::of("clBuildProgram")(code).rejects_options();
        assert_eq!([-43, -66, -11].map(refuses), [true, true, false]);
    }
}
