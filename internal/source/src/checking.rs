//! Last stage: has a compiler confirm the signatures that were read.

mod claims;
mod conditions;
mod subject;
pub mod summary;
mod trial;
pub mod type_check;
