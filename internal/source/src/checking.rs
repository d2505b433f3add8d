//! Last stage: has a compiler confirm the signatures that were read.

mod claims;
mod conditions;
pub mod judge;
pub mod verdict;
