//! A file's directives, and what their shape says about including it twice.

use crate::tokens::lexer::{Lexer, Token};
use std::ops::Range;

pub struct Directive {
    /// From the `#` to the start of the next line.
    pub range: Range<usize>,
    pub line: usize,
    pub next_line: usize,
    pub name: String,
    pub operands: Vec<Token<'static>>,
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
    fn requires_undefined(&self) -> Option<&str> {
        let texts: Vec<&str> = self.operands.iter().map(|token| &*token.text).collect();
        match (&*self.name, &texts[..]) {
            ("ifndef", [name])
            | ("if", ["!", "defined", name] | ["!", "defined", "(", name, ")"]) => Some(name),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Outline {
    pub directives: Vec<Directive>,
    /// The macro of an include guard around the whole file.
    pub guard: Option<String>,
    pub has_pragma_once: bool,
    /// Whether that pragma stands under no `#if`.
    pub always_once: bool,
    /// A mistake that would spill into the including file if this one were spliced, and its line.
    pub flaw: Option<(&'static str, usize)>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let mut lexer = Lexer::new(text);
        let mut open_lines: Vec<usize> = Vec::new();
        // A guarded file has one item at its top level: the guard's group.
        let mut top_level_items = 0;
        while let Some(hash) = lexer.next() {
            if !hash.starts_directive() {
                top_level_items += open_lines.is_empty() as usize;
                continue;
            }
            let mut tokens = lexer.rest_of_line().into_iter();
            let directive = Directive {
                range: hash.offset..lexer.position,
                line: hash.line,
                next_line: lexer.line,
                name: tokens
                    .next()
                    .map(|name| name.text.into_owned())
                    .unwrap_or_default(),
                operands: tokens.map(|token| token.owned()).collect(),
            };
            if directive.is_pragma_once() {
                outline.has_pragma_once = true;
                outline.always_once |= open_lines.is_empty();
            } else if open_lines.len() <= usize::from(directive.continues_group()) {
                top_level_items += 1;
            }
            if directive.opens_group() {
                open_lines.push(hash.line);
            } else if open_lines.is_empty()
                && (directive.continues_group() || directive.name == "endif")
            {
                outline
                    .flaw
                    .get_or_insert(("this directive has no #if", hash.line));
            } else if directive.name == "endif" {
                open_lines.pop();
            }
            outline.directives.push(directive);
        }
        outline.flaw = (lexer
            .unclosed_comment
            .map(|line| ("this comment is never closed", line)))
        .or(outline.flaw)
        .or(open_lines
            .last()
            .map(|line| ("this #if has no #endif", *line)));
        let mut directives = outline
            .directives
            .iter()
            .filter(|directive| !directive.is_pragma_once());
        if let (1, Some(first), Some(second)) =
            (top_level_items, directives.next(), directives.next())
        {
            let guard = first
                .requires_undefined()
                .filter(|name| second.name == "define" && second.first_operand() == *name);
            outline.guard = guard.map(String::from);
        }
        outline
    }
}
