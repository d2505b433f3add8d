//! Second stage: macros and the arithmetic of `#if`, which both later readings of a program use.

pub mod arithmetic;
pub mod defines;
pub mod definition;
pub mod expand;
