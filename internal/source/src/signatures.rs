//! Last stage: reads kernels and their types from the preprocessed tokens.

pub mod constant;
pub mod declarations;
pub mod exports;
pub mod layout;
pub mod reader;
pub mod signature;
pub mod types;
