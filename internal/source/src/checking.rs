//! Last stage: has a compiler confirm the signatures that were read.

mod claims;
mod conditions;
mod subject;
mod trial;
pub mod type_check;
