//! Finds the comments that document a kernel, an argument or a field.

use crate::tokens::lexer::{Kind, Lexer, Token};

/// Longer comments are licences or disabled code, not documentation.
const MAX_BYTES: usize = 8192;

/// The comments in and around one top-level declaration.
#[derive(Clone, Copy, Default)]
pub struct Comments<'p, 'a> {
    /// The whole program.
    pub text: &'p str,
    pub tokens: &'p [Token<'a>],
}

impl Comments<'_, '_> {
    /// The comment that stands directly above the declaration.
    pub fn on_declaration(&self) -> String {
        let end = self.tokens.first().map_or(0, |first| first.offset);
        let mut start = end.saturating_sub(MAX_BYTES);
        while !self.text.is_char_boundary(start) {
            start += 1;
        }
        let text = self.text[start..end].trim_end_matches([' ', '\t']);
        let text = text.strip_suffix('\n').unwrap_or(text);
        let text = text.trim_end_matches([' ', '\t']);
        let mut lines = Vec::new();
        if let Some(text) = text.strip_suffix("*/")
            && let Some((_, inside)) = text.rsplit_once("/*")
        {
            lines.extend(inside.lines().map(without_markers));
        } else {
            for line in text.rsplit('\n') {
                let Some(line) = line.trim_start().strip_prefix("//") else {
                    break;
                };
                lines.push(without_markers(line));
            }
            lines.reverse();
        }
        lines.join("\n").trim().into()
    }

    /// The comments before and after an argument or a field.
    pub fn on(&self, item: &[Token<'_>]) -> String {
        paragraphs(self.before(item), self.after(item))
    }

    /// Like [`Self::on`], for a field that may share its `declaration`, as in `float x, y;`.
    pub fn on_field(&self, field: &[Token<'_>], declaration: &[Token<'_>]) -> String {
        let (mut before, mut after) = (self.before(field), self.after(field));
        if before.is_empty() && field.len() < declaration.len() {
            before = self.before(declaration);
        }
        let last_line = |tokens: &[Token<'_>]| tokens.last().map(|last| last.line);
        if after.is_empty() && last_line(field) == last_line(declaration) {
            after = self.after(declaration);
        }
        paragraphs(before, after)
    }

    fn before(&self, item: &[Token<'_>]) -> String {
        let Some(first) = item.first() else {
            return String::new();
        };
        // All tokens of a macro have the offset of its name.
        let earlier = self.tokens.partition_point(|at| at.offset < first.offset);
        let Some(previous) = self.tokens[..earlier].last() else {
            return String::new();
        };
        // Directives and skipped code may stand between the two.
        let mut lexer = Lexer::new(&self.text[previous.offset..first.offset]);
        let mut start = previous.offset;
        while lexer.next().is_some() {
            start = previous.offset + lexer.position;
        }
        let gap = BetweenTokens::at(self.text, start);
        let free = &gap.comments[gap.trailing(previous.is(";"))..];
        let detached = free.iter().rposition(|comment| comment.line_ends > 1);
        wording(&free[detached.map_or(0, |index| index + 1)..])
    }

    fn after(&self, item: &[Token<'_>]) -> String {
        let (Some(first), Some(last)) = (item.first(), item.last()) else {
            return String::new();
        };
        let later = self.tokens.partition_point(|at| at.offset <= last.offset);
        let separator = self.tokens.get(later);
        let separator = separator.filter(|next| matches!(&*next.text, "," | ";" | ")"));
        let inside = BetweenTokens::at(self.text, self.end_of(last));
        let inside = wording(&inside.comments[..inside.trailing(separator.is_some())]);
        let Some(separator) = separator.filter(|_| inside.is_empty()) else {
            return inside;
        };
        // After a list that has one line, a comment is about all of it.
        let line_start = self.text[..first.offset].trim_end_matches([' ', '\t']);
        if separator.is(")") && !line_start.ends_with('\n') {
            return String::new();
        }
        let outside = BetweenTokens::at(self.text, self.end_of(separator));
        wording(&outside.comments[..outside.trailing(!separator.is(","))])
    }

    /// Where the token ends in the text, or else the use of the macro that made it.
    fn end_of(&self, token: &Token<'_>) -> usize {
        let mut lexer = Lexer::new(&self.text[token.offset..]);
        let is_name = lexer.next().is_some_and(|first| first.kind == Kind::Name);
        if is_name && self.text[token.offset + lexer.position..].starts_with('(') {
            let mut depth = 0;
            for next in lexer.by_ref() {
                depth += i32::from(next.is("(")) - i32::from(next.is(")"));
                if depth == 0 {
                    break;
                }
            }
        }
        token.offset + lexer.position
    }
}

struct Comment<'t> {
    /// Without `//`, `/*` and `*/`.
    text: &'t str,
    /// Where it starts in its line, if it starts with `//`.
    column: Option<usize>,
    /// How many lines end between it and whatever comes next.
    line_ends: usize,
}

impl Comment<'_> {
    /// The text after Doxygen's `///<` or `/**<`, which mark a comment on what came before.
    fn backward_text(&self) -> Option<&str> {
        self.text.strip_prefix(['/', '*', '!'])?.strip_prefix('<')
    }
}

/// What stands between two tokens.
struct BetweenTokens<'t> {
    /// How many lines end before the first comment.
    line_ends: usize,
    comments: Vec<Comment<'t>>,
}

impl<'t> BetweenTokens<'t> {
    fn at(text: &'t str, start: usize) -> Self {
        let mut rest = &text[start..];
        let line_ends = skip_space(&mut rest);
        let mut comments = Vec::new();
        loop {
            let (inside, column);
            if let Some(opened) = rest.strip_prefix("//") {
                let before = &text[..text.len() - rest.len()];
                column = before.rsplit('\n').next().map(|line| line.chars().count());
                (inside, rest) = opened.split_at(opened.find('\n').unwrap_or(opened.len()));
            } else if let Some(opened) = rest.strip_prefix("/*") {
                column = None;
                (inside, rest) = opened.split_once("*/").unwrap_or((opened, ""));
            } else {
                return Self {
                    line_ends,
                    comments,
                };
            }
            comments.push(Comment {
                text: inside,
                column,
                line_ends: skip_space(&mut rest),
            });
        }
    }

    /// How many of the comments are about the code before them. `is_closed` says that this holds
    /// even for one that has more code after it on its line.
    fn trailing(&self, is_closed: bool) -> usize {
        let ends_line = self.comments.iter().any(|comment| comment.line_ends > 0);
        let (mut line_ends, mut column) = (self.line_ends, None);
        for (index, comment) in self.comments.iter().enumerate() {
            let is_beside = line_ends == 0 && (is_closed || ends_line);
            let goes_on = line_ends == 1 && column.is_some() && column == comment.column;
            if !is_beside && !goes_on && comment.backward_text().is_none() {
                return index;
            }
            (line_ends, column) = (comment.line_ends, comment.column);
        }
        self.comments.len()
    }
}

/// Returns how many lines end in the space.
fn skip_space(text: &mut &str) -> usize {
    let (space, rest) = text.split_at(text.len() - text.trim_start().len());
    *text = rest;
    space.matches('\n').count()
}

fn wording(comments: &[Comment<'_>]) -> String {
    let mut lines = Vec::new();
    for comment in comments {
        let text = comment.backward_text().unwrap_or(comment.text);
        lines.extend(text.split('\n').map(without_markers));
    }
    let text = lines.join("\n");
    if text.len() > MAX_BYTES {
        return String::new();
    }
    text.trim().into()
}

fn paragraphs(first: String, second: String) -> String {
    format!("{first}\n\n{second}").trim().into()
}

fn without_markers(line: &str) -> &str {
    let line = line.trim().trim_start_matches(['*', '/', '!']);
    line.trim_end_matches('*').trim()
}
