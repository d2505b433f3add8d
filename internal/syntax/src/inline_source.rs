//! The way back from a place in an inline source to the Rust literal that holds it.

use clbake_data::Place;
use std::fs;
use std::path::{Path, PathBuf};

/// Where an `inline("…")` stands.
#[derive(Clone, Debug)]
pub struct InlineSource {
    /// The literal's value.
    pub text: String,
    pub file: PathBuf,
    /// Of the literal's start, from 1.
    pub line: usize,
    /// In characters.
    pub column: usize,
}

/// A Rust file as rustc's lexer gets it.
pub fn read_rust_file(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A character of a literal's value, and the offset in the Rust file of what spells it.
type Spelled = (char, usize);

impl InlineSource {
    /// A line of the text, as a compiler gets it.
    pub(crate) fn line_text(&self, line: usize) -> String {
        let characters = self.text.chars().map(|character| (character, 0));
        let line = line_of(&Vec::from_iter(characters), line);
        line.iter().map(|(character, _)| character).collect()
    }

    /// Where a place in the text is spelled, or else where the literal starts. `shown` names the file.
    pub(crate) fn place(&self, shown: &str, line: usize, column: usize) -> Option<Place> {
        let rust = read_rust_file(&self.file)?;
        let lines_before = rust.split_inclusive('\n').take(self.line.checked_sub(1)?);
        let line_start: usize = lines_before.map(str::len).sum();
        let mut characters = rust[line_start..].char_indices();
        let start = line_start + characters.nth(self.column.checked_sub(1)?)?.0;

        let is_the_text =
            |value: &Vec<Spelled>| value.iter().map(|one| one.0).eq(self.text.chars());
        let value = read_literal(&rust, start).filter(is_the_text);
        let offset = value.and_then(|value| offset_in(&line_of(&value, line), column));
        let (before, after) = rust.split_at(offset.unwrap_or(start));
        let line_start = before.rsplit('\n').next()?;
        Some(Place {
            file: shown.into(),
            line: before.matches('\n').count() + 1,
            column: line_start.len() + 1,
            text: format!("{line_start}{}", after.split('\n').next()?),
        })
    }
}

/// Counts lines as sources are read: any kind of line end, and no byte-order mark.
fn line_of(value: &[Spelled], wanted: usize) -> Vec<Spelled> {
    let (mut line, mut previous, mut found) = (1, '\n', Vec::new());
    for &(character, offset) in value {
        match character {
            '\n' if previous == '\r' => {}
            '\n' | '\r' => line += 1,
            '\u{feff}' if matches!(previous, '\n' | '\r') => {}
            _ if line == wanted => found.push((character, offset)),
            _ => {}
        }
        previous = character;
    }
    found
}

/// `column` is in bytes, and 0 stands for the line's first word.
fn offset_in(line: &[Spelled], column: usize) -> Option<usize> {
    let mut bytes = 0;
    for (character, offset) in line {
        bytes += character.len_utf8();
        if bytes >= column && (column > 0 || !character.is_whitespace()) {
            return Some(*offset);
        }
    }
    // Just past the end, as for a missing `;`.
    line.last().map(|(_, offset)| *offset)
}

/// The value of the string literal at `start`.
fn read_literal(rust: &str, start: usize) -> Option<Vec<Spelled>> {
    let (prefix, body) = rust[start..].split_once('"')?;
    let body_start = rust.len() - body.len();
    let spelled = |(index, character): (usize, char)| (character, body_start + index);
    if let Some(hashes) = prefix.strip_prefix('r') {
        let (text, _) = body.split_once(&format!("\"{hashes}"))?;
        return Some(text.char_indices().map(spelled).collect());
    }
    let (mut value, mut rest) = (Vec::new(), body);
    while !rest.starts_with('"') {
        let index = body.len() - rest.len();
        if let Some(continued) = rest.strip_prefix("\\\n") {
            rest = continued.trim_start_matches([' ', '\t', '\n', '\r']);
        } else {
            value.push(spelled((index, take_character(&mut rest)?)));
        }
    }
    Some(value)
}

fn take_character(rest: &mut &str) -> Option<char> {
    let from_hex = |digits: &str| {
        let number = u32::from_str_radix(&digits.replace(['{', '_'], ""), 16);
        char::from_u32(number.ok()?)
    };
    let mut characters = rest.chars();
    let first = characters.next()?;
    let escape = if first == '\\' {
        characters.next()
    } else {
        None
    };
    *rest = characters.as_str();
    let digits;
    (digits, *rest) = match escape {
        None => return Some(first),
        Some('n') => return Some('\n'),
        Some('r') => return Some('\r'),
        Some('t') => return Some('\t'),
        Some('0') => return Some('\0'),
        Some('x') => rest.split_at_checked(2)?,
        Some('u') => rest.split_once('}')?,
        quoted => return quoted,
    };
    from_hex(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The place of `oops` in the literal, which starts at 2:12 of a file with these line ends.
    fn place_of_oops(literal: &str, text: &str, line_end: &str) -> String {
        let file = std::env::temp_dir().join(clbake_entry::unique_name());
        let rust = format!("\u{feff}// first\n/*é*/ call({literal});\n");
        fs::write(&file, rust.replace('\n', line_end)).unwrap();
        let before = text.split("oops").next().unwrap().replace("\r\n", "\n");
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap().len() + 1;
        let source = InlineSource {
            text: text.into(),
            file: file.clone(),
            line: 2,
            column: 12,
        };
        let place = source.place("a.rs", line, column).unwrap();
        fs::remove_file(file).unwrap();
        format!("{} {}", place.line, &place.text[place.column - 1..])
    }

    #[test]
    fn every_spelling_of_a_literal_leads_to_the_word() {
        for (literal, expected) in [
            (r#""a oops""#, r#"2 oops");"#),
            ("\"a\n\n  é oops b\nc\"", "4 oops b"),
            ("r##\"\"#\\n\n\\ oops\n\"##", "3 oops"),
            (r#""a\r\n\t\"\\\x41\u{e9_} oops\n""#, r#"2 oops\n");"#),
            ("\"a\\n\\\n\n   b \\\n   oops\"", "5 oops\");"),
            (r#""\x6fops""#, r#"2 \x6fops");"#),
        ] {
            let text = syn::parse_str::<syn::LitStr>(literal).unwrap().value();
            for line_end in ["\n", "\r\n"] {
                assert_eq!(place_of_oops(literal, &text, line_end), expected);
            }
        }
    }

    #[test]
    fn a_text_that_is_not_spelled_there_leads_to_the_start() {
        assert_eq!(place_of_oops("made!()", "\noops", "\n"), "2 made!());");
        assert_eq!(place_of_oops("\"a\nb\"", "\noops", "\n"), "2 \"a");
    }
}
