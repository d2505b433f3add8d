//! Fifth stage: reads kernels and their types from the preprocessed tokens.

mod access;
pub mod declarations;
pub mod exports;
pub mod layout;
mod pack;
pub mod reader;
pub mod signature;
mod top_level;
pub mod types;
pub mod wording;
