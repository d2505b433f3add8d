//! The operand of `#include` and `__has_include`.

use crate::tokens::lexer::{Kind, Token, join};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderName {
    pub path: String,
    pub angled: bool,
}

impl HeaderName {
    /// Reads `"name"` or `<name>`. A backslash in it is no escape.
    pub fn parse(tokens: &[Token<'_>]) -> Option<Self> {
        let (first, rest) = tokens.split_first()?;
        if first.kind == Kind::String {
            return Some(Self {
                path: first.text.get(1..first.text.len() - 1)?.into(),
                angled: false,
            });
        }
        let text = first.is("<").then(|| join(rest))?;
        Some(Self {
            path: text.split_once('>')?.0.into(),
            angled: true,
        })
    }
}
