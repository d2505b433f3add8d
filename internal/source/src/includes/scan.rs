//! Finds a file's directives, each read as a compiler reads that kind.

use crate::includes::directive::{Directive, OPERATOR, is_has_include, reads_file};
use crate::includes::header_name::HeaderName;
use crate::tokens::lexer::{Kind, Lexer, Token};

/// What to make of a `/*` that a message leaves open, as in `#warning see kernels/*.cl`.
///
/// To clang it is text in a branch that is taken, and a comment in one that is skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Messages {
    /// Text, except in an `#error`: no program that builds takes that branch.
    AsUsual,
    AlwaysText,
    NeverText,
}

#[derive(Default)]
pub struct Scan {
    pub directives: Vec<Directive>,
    /// Whether there is a token outside all directives and `#if`s.
    pub has_unconditional_text: bool,
    /// Macros that a `_Pragma` may restore.
    pub restored_by_operator: Vec<String>,
    /// The line of a `/*` that runs to the end of the file.
    pub unclosed_comment: Option<usize>,
    pub has_open_message: bool,
    /// See [`crate::Tree::mended`].
    pub mended: bool,
}

impl Scan {
    pub fn of(text: &str, messages: Messages) -> Self {
        let mut scan = Self::default();
        let mut lexer = Lexer::new(text);
        let bytes = text.as_bytes();
        let mut depth = 0usize;
        let mut is_first_text = true;
        let mut wide_spaces = 0;
        let mut may_restore = false;
        while let Some(token) = lexer.next() {
            if token.starts_directive() {
                let directive = scan.directive(&token, &mut lexer, messages);
                if directive.opens_group() {
                    depth += 1;
                } else if directive.name == "endif" {
                    depth = depth.saturating_sub(1);
                }
                if directive.name == "define" {
                    may_restore |= directive.operands.iter().any(names_pop_macro);
                }
                scan.directives.push(directive);
                scan.mended |= lexer.wide_spaces > wide_spaces;
            } else {
                scan.has_unconditional_text |= depth == 0;
                // The first byte rules out most tokens, which matters unoptimised.
                let may_matter = matches!(bytes[token.offset], b'_' | b'p' | b'"');
                let is_operator = may_matter && token.is("_Pragma");
                may_restore |= may_matter && names_pop_macro(&token);
                if is_first_text || is_operator {
                    let operator = operator(&token, &mut lexer);
                    may_restore |= operator.is_some();
                    scan.directives.extend(operator);
                }
                is_first_text = false;
                lexer.skip_plain_code();
            }
            wide_spaces = lexer.wide_spaces;
        }
        if may_restore && text.contains("pop_macro") {
            scan.restored_by_operator = restored_by_operator(text);
        }
        scan.unclosed_comment = lexer.unclosed_comment;
        scan.mended |= lexer.met_rare_spelling;
        scan
    }

    fn directive(
        &mut self,
        hash: &Token<'_>,
        lexer: &mut Lexer<'_>,
        messages: Messages,
    ) -> Directive {
        let mut name = String::new();
        let mut operands = Vec::new();
        let mut message = None;
        if let Some(first) = lexer.next_on_line() {
            if first.kind == Kind::Number {
                name = "line".into();
                operands.push(first.owned());
            } else {
                name = first.text.into_owned();
            }
            message = self.open_message(&name, lexer, messages);
            if message.is_none() {
                self.read_operands(&name, lexer, &mut operands);
            }
        }
        Directive {
            range: hash.offset..lexer.position,
            line: hash.line,
            next_line: lexer.line,
            name,
            operands,
            message,
        }
    }

    /// Reads the rest of the line as text, if it is a message that would otherwise end somewhere else.
    fn open_message(
        &mut self,
        name: &str,
        lexer: &mut Lexer<'_>,
        messages: Messages,
    ) -> Option<String> {
        let is_mark = name == "pragma" && lexer.clone().next_on_line()?.is("mark");
        if !is_mark && !matches!(name, "warning" | "error") {
            return None;
        }
        let mut as_text = lexer.clone();
        let message = as_text.rest_as_message();
        let mut as_tokens = lexer.clone();
        as_tokens.rest_of_line();
        if as_tokens.position == as_text.position && as_tokens.unclosed_comment.is_none() {
            return None;
        }
        self.has_open_message = true;
        if messages == Messages::NeverText || messages == Messages::AsUsual && name == "error" {
            return None;
        }
        self.mended = true;
        *lexer = as_text;
        Some(message.trim().into())
    }

    fn read_operands(
        &mut self,
        name: &str,
        lexer: &mut Lexer<'_>,
        operands: &mut Vec<Token<'static>>,
    ) {
        let is_condition = matches!(name, "if" | "elif");
        let mut header_is_next = reads_file(name);
        loop {
            let token = if header_is_next {
                lexer.header_name()
            } else {
                lexer.next_on_line()
            };
            let Some(token) = token else { return };
            if header_is_next && token.kind == Kind::String {
                let as_tokens: Vec<Token<'_>> = Lexer::new(&token.text).collect();
                let whole = HeaderName::parse(std::slice::from_ref(&token));
                self.mended |= HeaderName::parse(&as_tokens) != whole;
            }
            header_is_next =
                is_condition && token.is("(") && operands.last().is_some_and(is_has_include);
            operands.push(token.owned());
        }
    }
}

/// Reads `_Pragma("…")`, or a line that may be a macro for `_Pragma("once")`: `NAME` or `NAME(once)`.
fn operator(first: &Token<'_>, lexer: &mut Lexer<'_>) -> Option<Directive> {
    if first.kind != Kind::Name {
        return None;
    }
    let mut ahead = lexer.clone();
    let mut operands = vec![first.owned()];
    if lexer.clone().next_on_line().is_some() {
        let open = ahead.next_on_line().filter(|token| token.is("("))?;
        let operand = ahead.next_on_line()?;
        let close = ahead.next_on_line().filter(|token| token.is(")"))?;
        if operand.kind != Kind::String && !operand.is("once") {
            return None;
        }
        operands.extend([open.owned(), operand.owned(), close.owned()]);
    }
    *lexer = ahead;
    Some(Directive {
        range: first.offset..lexer.position,
        line: first.line,
        next_line: lexer.line,
        name: OPERATOR.into(),
        operands,
        message: None,
    })
}

fn names_pop_macro(token: &Token<'_>) -> bool {
    matches!(
        token.text.as_bytes(),
        b"pop_macro" | [b'"', b'p', b'o', b'p', b'_', ..]
    )
}

/// The names in `"pop_macro(\"X\")"`, and in `pop_macro("X")` anywhere but after `#pragma`.
fn restored_by_operator(text: &str) -> Vec<String> {
    let tokens: Vec<Token<'_>> = Lexer::new(text).collect();
    let mut names = Vec::new();
    for window in tokens.windows(4) {
        let quoted = match window {
            [before, word, _, name] if word.is("pop_macro") && !before.is("pragma") => &name.text,
            [_, _, string, _] if string.text.starts_with("\"pop_macro") => &string.text[1..],
            _ => continue,
        };
        if let Some(name) = quoted.split('"').nth(1) {
            names.push(name.trim_end_matches('\\').into());
        }
    }
    names
}
