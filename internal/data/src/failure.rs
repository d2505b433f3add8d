//! Why a compile gave no code. Workers, stored results, build records and inventories all hold this.

use crate::{BuildLog, wire_enum};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The compiler found errors in the source.
    Rejected(BuildLog),
    /// The driver compiles nothing with these options, or hands out no binary. It would do so again.
    Declined(String),
    /// A time-out, or anything else that may not happen again.
    Broke(String),
    /// The compiler's process died. The runtime then does not ask that driver for a binary.
    Crashed(String),
    /// An offline compiler cannot make code that is sure to be the driver's.
    LeftOut(String),
    /// The target lacks an extension that the program requires.
    Unwanted,
    /// The target's compiler is not installed. This says how to get it.
    NoCompiler(String),
}
wire_enum!(Failure {
    0 => Rejected(log), 1 => Declined(cause), 2 => Broke(cause), 3 => Crashed(cause), 4 => LeftOut(cause),
    5 => Unwanted, 6 => NoCompiler(help)
});

impl Failure {
    /// Whether the compiler itself failed, so that it might have accepted the source.
    pub fn is_the_compilers(&self) -> bool {
        matches!(self, Self::Declined(_) | Self::Broke(_) | Self::Crashed(_))
    }
}
