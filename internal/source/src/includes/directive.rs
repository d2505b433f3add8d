//! One directive of a file.

use crate::tokens::lexer::Token;
use std::ops::Range;

/// The name of the directives that are none: text that is, or may expand to, a `_Pragma` operator.
pub const OPERATOR: &str = "(operator)";

pub struct Directive {
    /// From the `#` to the start of the next line.
    pub range: Range<usize>,
    pub line: usize,
    /// The line of what follows `range`.
    pub next_line: usize,
    /// A line marker, `# 1 "a.cl"`, is named `line`.
    pub name: String,
    pub operands: Vec<Token<'static>>,
    /// The text of a `#warning` or the like, if a `/*` in it must not be left to open a comment.
    pub message: Option<String>,
}

impl Directive {
    pub fn first_operand(&self) -> &str {
        self.operands.first().map_or("", |token| &token.text)
    }

    pub fn is_pragma_once(&self) -> bool {
        self.name == "pragma" && self.first_operand() == "once"
    }

    pub fn opens_group(&self) -> bool {
        matches!(&*self.name, "if" | "ifdef" | "ifndef")
    }

    pub fn continues_group(&self) -> bool {
        matches!(&*self.name, "elif" | "elifdef" | "elifndef" | "else")
    }

    /// The macro of `#ifndef X` or `#if !defined(X)`.
    pub fn requires_undefined(&self) -> Option<&str> {
        let texts: Vec<&str> = self.operands.iter().map(|token| &*token.text).collect();
        match (&*self.name, &texts[..]) {
            ("ifndef", [name])
            | ("if", ["!", "defined", name] | ["!", "defined", "(", name, ")"]) => Some(name),
            _ => None,
        }
    }
}

/// Whether a directive with this name makes a compiler read a file.
pub fn reads_file(name: &str) -> bool {
    matches!(
        name,
        "include" | "include_next" | "import" | "embed" | "__include_macros"
    )
}

pub fn is_has_include(token: &Token<'_>) -> bool {
    token.is("__has_include") || token.is("__has_include_next")
}
