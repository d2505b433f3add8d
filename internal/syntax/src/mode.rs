//! What a build does about kernels.

use clbake_data::wire_enum;
use clbake_entry::{parse_choice, variable};

/// What a build does about kernels. The twin of `CLBAKE_PRECOMPILE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precompile {
    /// Precompile for whatever devices there are.
    Try,
    /// Report errors, and embed nothing.
    Check,
    /// Touch no driver.
    Off,
    /// Fail the build if a program is left without a binary.
    Require,
    /// The default. As `Try`, but an unoptimised dev build only checks a large program on PoCL, which would
    /// compile every kernel. That program then starts from source.
    Quick,
}
wire_enum!(Precompile { 0 => Try, 1 => Check, 2 => Off, 3 => Require, 4 => Quick });

impl Precompile {
    #[doc(hidden)]
    pub const VARIABLE: &str = "CLBAKE_PRECOMPILE";

    #[doc(hidden)]
    pub fn or_environment(from_code: Option<Self>) -> Result<Option<Self>, String> {
        let modes = [
            ("try", Self::Try),
            ("check", Self::Check),
            ("off", Self::Off),
            ("require", Self::Require),
            ("quick", Self::Quick),
        ];
        variable(from_code, Self::VARIABLE, |text| parse_choice(text, &modes))
    }
}
