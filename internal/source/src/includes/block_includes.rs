//! The last step of splicing, after which no driver can find an include in the string.
//!
//! Every real include is gone by then, but one may be left in what the lexer took for a comment, and
//! compilers differ on where comments are. So this trusts no reading: wherever a line could start
//! such a directive, `error ` goes before its name. That is nothing in a comment, and loud outside one.

use crate::includes::directive::reads_file;
use crate::tokens::spelling::{line_splice, trigraph};

/// How far some reading of the text has come towards a directive's name. Several can be under way.
#[derive(Clone, Copy, Default)]
struct Readings {
    before_hash: Blanks,
    after_hash: Blanks,
}

/// Readings that are in the blanks and comments before a token.
#[derive(Clone, Copy, Default)]
struct Blanks {
    blank: bool,
    after_slash: bool,
    in_comment: bool,
    after_star: bool,
}

impl Blanks {
    fn after(self, byte: u8) -> Self {
        let is_blank = matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | 0x80..);
        let closes = self.after_star && byte == b'/';
        let in_comment = self.in_comment || self.after_star && !closes;
        Self {
            blank: self.blank && is_blank || closes,
            after_slash: self.blank && byte == b'/',
            in_comment: in_comment && byte != b'*' || self.after_slash && byte == b'*',
            after_star: in_comment && byte == b'*',
        }
    }
}

/// The same text, with the same lines, and no directive that reads a file.
pub fn block_includes(text: &str) -> String {
    let mut blocked = String::with_capacity(text.len());
    let mut copied = 0;
    for offset in names_of_includes(text) {
        blocked.push_str(&text[copied..offset]);
        blocked.push_str("error ");
        copied = offset;
    }
    blocked + &text[copied..]
}

fn names_of_includes(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut offsets = Vec::new();
    let mut readings = Readings::default();
    readings.before_hash.blank = true;
    let mut position = 0;
    while position < bytes.len() {
        let rest = &bytes[position..];
        if let Some(length) = line_splice(rest) {
            // All compilers agree on a plain backslash-newline, but not on the longer kinds.
            readings.before_hash.blank |= length > 2;
            position += length;
            continue;
        }
        if readings.after_hash.blank && reads_file(&word(rest)) {
            offsets.push(position);
        }
        let (byte, length) = character(rest);
        let is_hash = readings.before_hash.blank && byte == b'#';
        readings.before_hash = readings.before_hash.after(byte);
        readings.before_hash.blank |= byte == b'\n';
        readings.after_hash = readings.after_hash.after(byte);
        readings.after_hash.blank |= is_hash;
        position = next_of_interest(bytes, position + length, readings);
    }
    offsets
}

/// The first character, in its plain spelling, and its length.
fn character(bytes: &[u8]) -> (u8, usize) {
    if let Some(plain) = trigraph(bytes) {
        return (plain, 3);
    }
    match bytes {
        [b'%', ..] => {
            let after = skip_splices(&bytes[1..]);
            if after.starts_with(b":") {
                return (b'#', bytes.len() - after.len() + 1);
            }
            (b'%', 1)
        }
        // An escaped character may be one of Unicode's spaces.
        [b'\\', letter @ (b'u' | b'U'), rest @ ..] => {
            let most = if *letter == b'u' { 4 } else { 8 };
            let digits = rest
                .iter()
                .take(most)
                .take_while(|byte| byte.is_ascii_hexdigit());
            (b' ', 2 + digits.count())
        }
        _ => (bytes[0], 1),
    }
}

fn skip_splices(mut bytes: &[u8]) -> &[u8] {
    while let Some(length) = line_splice(bytes) {
        bytes = &bytes[length..];
    }
    bytes
}

/// The letters at the start of `bytes`, up to a splice that some compiler may take for the line's end.
fn word(mut bytes: &[u8]) -> String {
    let mut word = String::new();
    while let [letter @ (b'a'..=b'z' | b'_'), rest @ ..] = bytes {
        word.push(char::from(*letter));
        if reads_file(&word) && line_splice(rest).is_some() {
            break;
        }
        bytes = skip_splices(rest);
    }
    word
}

/// Skips what cannot change `readings`. This runs unoptimised over whole programs, hence the plain loops.
fn next_of_interest(bytes: &[u8], mut position: usize, readings: Readings) -> usize {
    let Readings {
        before_hash,
        after_hash,
    } = readings;
    if before_hash.after_slash
        || before_hash.after_star
        || after_hash.after_slash
        || after_hash.after_star
    {
        return position;
    }
    let end = bytes.len();
    if before_hash.blank || after_hash.blank {
        while position < end && matches!(bytes[position], b' ' | b'\t') {
            position += 1;
        }
    } else {
        let in_comment = before_hash.in_comment || after_hash.in_comment;
        while position < end {
            match bytes[position] {
                b'\n' | b'\\' | b'?' => break,
                b'*' if in_comment => break,
                _ => position += 1,
            }
        }
    }
    position
}

#[cfg(test)]
mod tests {
    use super::block_includes;

    #[test]
    fn whatever_could_be_an_include_becomes_an_error() {
        for (before, name) in [
            ("/*\n#", "include \"a\" */"),
            ("x\n /* a\n */ %\\\n: /**/\t", "inc\\\nlude_next <a>"),
            ("??=\u{a0}", "import <a>"),
            ("\\u00a0#", "embed <a>"),
            ("// ??/\n#", "include <a>"),
            ("// \\ \n#", "__include_macros <a>"),
            ("/*\n/*/ */ #", "include<a>"),
        ] {
            assert_eq!(
                block_includes(&format!("{before}{name}")),
                format!("{before}error {name}")
            );
        }
    }

    #[test]
    fn what_no_compiler_takes_for_an_include_is_left_alone() {
        for text in [
            "puts(\"#include */ #include\");",
            "#define TEXT(include) \\\n#include",
            "/* a */ import(é);\n#\ninclude\n#included\n// #include <a>",
        ] {
            assert_eq!(block_includes(text), text);
        }
    }
}
