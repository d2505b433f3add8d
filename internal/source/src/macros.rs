//! Second stage: macros, which both later readings of a program use.

pub mod defines;
pub mod definition;
pub mod expand;
