//! First stage: a file's bytes as text, and that text as tokens.

pub mod lexer;
pub mod spelling;
pub mod text;
