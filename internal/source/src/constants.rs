//! C's constant expressions, for `#if`, array lengths, enumerators and exports.

pub mod constant;
pub mod expression;
pub mod scalar;
pub mod wide;
