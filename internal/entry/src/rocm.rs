//! Which of AMD's runtimes and compilers an offline entry can count on.

/// ROCm raises its number only on the branch of a release. This is that of 5.6, which loads version 5
/// of code objects, and of all that are released from its main branch, such as 7.14.
pub const LEAST_DRIVER: &str = "3581";
/// Stored entries with this one are read as if they had [`LEAST_DRIVER`]. No other vendor has the number.
pub(crate) const FORMER_LEAST_DRIVER: &str = "3614";
