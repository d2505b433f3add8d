//! Splits C text into preprocessing tokens.
//!
//! This runs unoptimised inside build scripts and macros, hence the plain loops over bytes.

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
    /// Whether the token being read has a backslash-newline inside.
    continued: bool,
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
            continued: false,
            unclosed_comment: None,
        }
    }

    /// The tokens up to the end of the logical line, which is consumed.
    pub fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.token(true)).collect()
    }

    /// The next byte, after any backslash-newlines.
    fn peek(&mut self) -> u8 {
        while self.position < self.bytes.len() {
            let byte = self.bytes[self.position];
            if byte != b'\\' {
                return byte;
            }
            let mut after = self.position + 1;
            while matches!(self.bytes.get(after), Some(b' ' | b'\t')) {
                after += 1;
            }
            if self.bytes.get(after) != Some(&b'\n') {
                return byte;
            }
            self.position = after + 1;
            self.line += 1;
            self.continued = true;
        }
        END
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.position += 1;
        }
        found
    }

    fn eat_both(&mut self, first: u8, second: u8) -> bool {
        let before = (self.position, self.line);
        let found = self.eat(first) && self.eat(second);
        if !found {
            (self.position, self.line) = before;
        }
        found
    }

    fn token(&mut self, stop_at_newline: bool) -> Option<Token<'a>> {
        let mut spaced = self.starts_line;
        loop {
            match self.peek() {
                END => return None,
                b'\n' => {
                    self.position += 1;
                    self.line += 1;
                    self.starts_line = true;
                    if stop_at_newline {
                        return None;
                    }
                }
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => self.position += 1,
                b'/' if self.eat_both(b'/', b'/') => {
                    while !matches!(self.peek(), b'\n' | END) {
                        self.position += 1;
                    }
                }
                b'/' if self.eat_both(b'/', b'*') => self.skip_block_comment(),
                first => return Some(self.read(first, spaced)),
            }
            spaced = true;
        }
    }

    fn skip_block_comment(&mut self) {
        let first_line = self.line;
        loop {
            let byte = self.peek();
            if byte == END {
                self.unclosed_comment = Some(first_line);
                return;
            }
            self.position += 1;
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
        self.continued = false;
        self.position += 1;
        let kind = match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek().is_ascii_digit() => self.number(),
            b'"' => self.quoted(first, Kind::String),
            b'\'' => self.quoted(first, Kind::Char),
            _ if is_name_byte(first) => {
                while is_name_byte(self.peek()) {
                    self.position += 1;
                }
                Kind::Name
            }
            _ => {
                self.extend_punctuator(first);
                Kind::Punct
            }
        };
        let mut text = Cow::Borrowed(&self.text[offset..self.position]);
        if self.continued {
            text = Cow::Owned(without_continuations(&text));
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
            self.position += 1;
            if matches!(byte, b'e' | b'E' | b'p' | b'P') && matches!(self.peek(), b'+' | b'-') {
                self.position += 1;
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
            self.position += 1;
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

fn without_continuations(text: &str) -> String {
    text.split_inclusive('\n')
        .map(|line| match line.strip_suffix('\n') {
            Some(line) => line.rsplit_once('\\').map_or(line, |(kept, _)| kept),
            None => line,
        })
        .collect()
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
    fn a_quote_hides_a_comment_up_to_the_end_of_its_line() {
        assert_eq!(texts("\"/*\" it's /*\nb"), ["\"/*\"", "it", "'s /*", "b"]);
    }
}
