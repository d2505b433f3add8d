//! Splits C text into preprocessing tokens.
//!
//! This runs unoptimised inside build scripts and macros, hence the plain loops over bytes.

use crate::tokens::spelling::{line_splice, trigraph, wide_space};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Char,
    String,
    Punct,
    /// A quote that is never closed, with the rest of its line.
    Unclosed,
    /// A whole `#pragma`, made by the preprocessor.
    Pragma,
}

/// How a token depends on macros that only the device knows.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceDependence {
    /// It stands under the device's own `#if`.
    pub conditional: bool,
    /// Another device could have other tokens here.
    pub varies: bool,
    /// Another device could have whole declarations before it.
    pub after_gap: bool,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    pub offset: usize,
    pub line: usize,
    pub spaced: bool,
    pub starts_line: bool,
    /// A macro's name that was met inside its own expansion, and is never expanded.
    pub painted: bool,
    pub dependence: DeviceDependence,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn starts_directive(&self) -> bool {
        self.starts_line && self.is("#")
    }

    /// Another token in the same place.
    pub fn with<'b>(&self, kind: Kind, text: impl Into<Cow<'b, str>>) -> Token<'b> {
        let Self {
            offset,
            line,
            spaced,
            starts_line,
            dependence,
            ..
        } = *self;
        Token {
            kind,
            text: text.into(),
            offset,
            line,
            spaced,
            starts_line,
            painted: false,
            dependence,
        }
    }

    pub fn owned(&self) -> Token<'static> {
        self.with(self.kind, self.text.to_string())
    }
}

/// The tokens' text, with one space wherever there was any.
pub fn join(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token<'_>], open: usize) -> Option<usize> {
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return (index > open).then_some(index);
        }
    }
    None
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    pub position: usize,
    pub line: usize,
    starts_line: bool,
    /// How many bytes spell the character that was last peeked at.
    width: usize,
    /// Whether the token being read may have a backslash-newline or a trigraph inside.
    needs_cleaning: bool,
    /// Whether a trigraph or a rare line splice was met that bears on where directives are.
    pub met_rare_spelling: bool,
    /// How many of Unicode's spaces were met between tokens.
    pub wide_spaces: usize,
    /// The line of a `/*` that runs to the end of the text.
    pub unclosed_comment: Option<usize>,
}

const END: u8 = 0;

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            bytes: text.as_bytes(),
            position: 0,
            line: 1,
            starts_line: true,
            width: 1,
            needs_cleaning: false,
            met_rare_spelling: false,
            wide_spaces: 0,
            unclosed_comment: None,
        }
    }

    /// The tokens up to the end of the logical line, which is consumed.
    pub fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.token(true)).collect()
    }

    /// The next token, unless the logical line ends first. Then that line's end is consumed.
    pub fn next_on_line(&mut self) -> Option<Token<'a>> {
        self.token(true)
    }

    /// Like [`Self::next_on_line`], but reads `<name>` and `"name"` as one string with no comments or escapes.
    pub fn header_name(&mut self) -> Option<Token<'a>> {
        let token = self.next_on_line()?;
        let close = match self.bytes[token.offset] {
            b'<' => b'>',
            b'"' => b'"',
            _ => return Some(token),
        };
        let mut inside = self.clone();
        inside.position = token.offset + 1;
        inside.line = token.line;
        while !inside.eat(close) {
            if matches!(inside.peek(), b'\n' | END) {
                return Some(token);
            }
            inside.position += inside.width;
        }
        *self = inside;
        let text = cleaned(&self.text[token.offset..self.position], false);
        Some(token.with(Kind::String, text))
    }

    /// The rest of the logical line as a message, in which nothing starts a comment.
    pub fn rest_as_message(&mut self) -> String {
        let start = self.position;
        while !matches!(self.peek(), b'\n' | END) {
            self.position += self.width;
        }
        let message = cleaned(&self.text[start..self.position], true);
        self.next_on_line();
        message
    }

    /// For a reader of directives: skips the rest of a line of code, but stops at whatever may start a
    /// comment, a literal, a line splice, `_Pragma` or `pop_macro`.
    pub fn skip_plain_code(&mut self) {
        let (bytes, end) = (self.bytes, self.bytes.len());
        let mut position = self.position;
        while position < end {
            match bytes[position] {
                b'\n' | b'/' | b'"' | b'\'' | b'\\' | b'?' | END => break,
                b'_' | b'p' if position == 0 || !is_name_byte(bytes[position - 1]) => break,
                _ => position += 1,
            }
        }
        self.position = position;
    }

    /// The next character, after any backslash-newlines. A trigraph or a wide space reads as the plain one.
    fn peek(&mut self) -> u8 {
        self.width = 1;
        while self.position < self.bytes.len() {
            let byte = self.bytes[self.position];
            if !matches!(byte, b'\\' | b'?' | 0xc2..=0xe3) {
                return byte;
            }
            let rest = &self.bytes[self.position..];
            if let Some(length) = line_splice(rest) {
                self.met_rare_spelling |=
                    rest[..length].iter().any(|byte| !b"\\ \t\n".contains(byte));
                self.position += length;
                self.line += 1;
                self.needs_cleaning = true;
                continue;
            }
            if let Some(plain) = trigraph(rest) {
                self.met_rare_spelling |= matches!(plain, b'#' | b'\\' | b'^');
                self.width = 3;
                self.needs_cleaning = true;
                return plain;
            }
            if let Some(length) = wide_space(rest) {
                self.width = length;
                return b' ';
            }
            return byte;
        }
        END
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.position += self.width;
        }
        found
    }

    fn eat_both(&mut self, first: u8, second: u8) -> bool {
        let before = (self.position, self.line, self.width);
        let found = self.eat(first) && self.eat(second);
        if !found {
            (self.position, self.line, self.width) = before;
        }
        found
    }

    fn token(&mut self, stop_at_newline: bool) -> Option<Token<'a>> {
        let mut spaced = self.starts_line;
        loop {
            match self.peek() {
                END => return None,
                b'\n' => {
                    self.position += self.width;
                    self.line += 1;
                    self.starts_line = true;
                    if stop_at_newline {
                        return None;
                    }
                }
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => {
                    if self.width > 1 {
                        self.wide_spaces += 1;
                    }
                    self.position += self.width;
                }
                b'/' if self.eat_both(b'/', b'/') => {
                    while !matches!(self.peek(), b'\n' | END) {
                        self.position += self.width;
                        self.skip_plain_comment_text();
                    }
                }
                b'/' if self.eat_both(b'/', b'*') => self.skip_block_comment(),
                first => return Some(self.read(first, spaced)),
            }
            spaced = true;
        }
    }

    /// Skips the bytes that mean nothing in any comment, faster than [`Self::peek`] would.
    fn skip_plain_comment_text(&mut self) {
        let (bytes, end) = (self.bytes, self.bytes.len());
        let mut position = self.position;
        while position < end && !matches!(bytes[position], b'*' | b'\n' | b'\\' | b'?' | END) {
            position += 1;
        }
        self.position = position;
    }

    /// The same for the ASCII characters of a name.
    fn skip_plain_name_text(&mut self) {
        let (bytes, end) = (self.bytes, self.bytes.len());
        let mut position = self.position;
        while position < end
            && matches!(bytes[position], b'a'..=b'z' | b'_' | b'A'..=b'Z' | b'0'..=b'9')
        {
            position += 1;
        }
        self.position = position;
    }

    fn skip_block_comment(&mut self) {
        let first_line = self.line;
        loop {
            self.skip_plain_comment_text();
            let byte = self.peek();
            if byte == END {
                self.unclosed_comment = Some(first_line);
                return;
            }
            self.position += self.width;
            if byte == b'\n' {
                self.line += 1;
            }
            if byte == b'*' && self.eat(b'/') {
                return;
            }
        }
    }

    fn read(&mut self, first: u8, spaced: bool) -> Token<'a> {
        let (offset, line) = (self.position, self.line);
        self.needs_cleaning = self.width > 1;
        self.position += self.width;
        let kind = match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek().is_ascii_digit() => self.number(),
            b'"' => self.quoted(first, Kind::String),
            b'\'' => self.quoted(first, Kind::Char),
            _ if is_name_byte(first) => {
                self.skip_plain_name_text();
                while is_name_byte(self.peek()) {
                    self.position += self.width;
                }
                Kind::Name
            }
            _ => {
                self.extend_punctuator(first);
                Kind::Punct
            }
        };
        let mut text = Cow::Borrowed(&self.text[offset..self.position]);
        if self.needs_cleaning {
            // A literal's trigraphs stay, because in C++ they are none.
            let is_literal = matches!(first, b'"' | b'\'');
            text = Cow::Owned(cleaned(&text, is_literal));
        }
        if matches!(first, b'%' | b'<' | b':')
            && let Some(plain) = undigraph(&text)
        {
            text = Cow::Borrowed(plain);
        }
        let starts_line = self.starts_line;
        self.starts_line = false;
        let dependence = DeviceDependence {
            conditional: false,
            varies: false,
            after_gap: false,
        };
        Token {
            kind,
            text,
            offset,
            line,
            spaced,
            starts_line,
            painted: false,
            dependence,
        }
    }

    fn number(&mut self) -> Kind {
        loop {
            let byte = self.peek();
            if !is_name_byte(byte) && byte != b'.' {
                return Kind::Number;
            }
            self.position += self.width;
            if matches!(byte, b'e' | b'E' | b'p' | b'P') && matches!(self.peek(), b'+' | b'-') {
                self.position += self.width;
            }
        }
    }

    fn quoted(&mut self, quote: u8, kind: Kind) -> Kind {
        let mut escaped = false;
        loop {
            let byte = self.peek();
            if matches!(byte, b'\n' | END) {
                return Kind::Unclosed;
            }
            self.position += self.width;
            if byte == quote && !escaped {
                return kind;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }

    /// Reads the rest of the longest punctuator that starts with `first`, and says if there was any.
    fn extend_punctuator(&mut self, first: u8) -> bool {
        match first {
            b'.' => self.eat_both(b'.', b'.'),
            b'#' => self.eat(b'#'),
            b':' => self.eat(b'>'),
            b'-' => self.eat(b'>') || self.eat(b'-') || self.eat(b'='),
            b'+' | b'&' | b'|' => self.eat(first) || self.eat(b'='),
            b'*' | b'/' | b'^' | b'=' | b'!' => self.eat(b'='),
            b'%' if self.eat(b':') => {
                self.eat_both(b'%', b':');
                true
            }
            b'%' => self.eat(b'=') || self.eat(b'>'),
            b'<' if self.eat(b':') || self.eat(b'%') => true,
            b'<' | b'>' => {
                let doubled = self.eat(first);
                self.eat(b'=') || doubled
            }
            _ => false,
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.token(false)
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}

/// `text` without its backslash-newlines.
fn cleaned(text: &str, keep_trigraphs: bool) -> String {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    while let [first, ..] = rest {
        if let Some(length) = line_splice(rest) {
            rest = &rest[length..];
        } else if !keep_trigraphs && let Some(plain) = trigraph(rest) {
            bytes.push(plain);
            rest = &rest[3..];
        } else {
            bytes.push(*first);
            rest = &rest[1..];
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn undigraph(text: &str) -> Option<&'static str> {
    Some(match text {
        "%:" => "#",
        "%:%:" => "##",
        "<:" => "[",
        ":>" => "]",
        "<%" => "{",
        "%>" => "}",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<String> {
        Lexer::new(text).map(|token| token.text.into()).collect()
    }

    #[test]
    fn the_longest_token_wins() {
        assert_eq!(
            texts("a+++b<<=1e+5...x"),
            ["a", "++", "+", "b", "<<=", "1e+5...x"]
        );
        assert_eq!(texts("..%:%:<::>"), [".", ".", "##", "[", "]"]);
    }

    #[test]
    fn a_backslash_joins_lines_even_inside_a_token_or_a_comment() {
        assert_eq!(texts("a\\\nb /\\\n* *\\ \n/ c // \\\nd"), ["ab", "c"]);
    }

    #[test]
    fn trigraphs_and_wide_spaces_read_as_the_plain_characters() {
        assert_eq!(texts("??=a??/\nb ???( ??!??!"), ["#", "ab", "?", "[", "||"]);
        assert_eq!(texts("\"??/\"\" a\u{a0}é\u{3000}"), ["\"??/\"\"", "a", "é"]);
    }

    #[test]
    fn a_header_name_holds_no_comment_or_escape() {
        for name in ["<a//b/*c>", "<it's  here>", "\"a\\\"", "<:a%>"] {
            assert_eq!(
                Lexer::new(&format!(" {name}= \""))
                    .header_name()
                    .unwrap()
                    .text,
                name
            );
        }
        assert_eq!(Lexer::new("<a\n>").header_name().unwrap().text, "<");
    }

    #[test]
    fn a_quote_hides_a_comment_up_to_the_end_of_its_line() {
        assert_eq!(texts("\"/*\" it's /*\nb"), ["\"/*\"", "it", "'s /*", "b"]);
    }
}
