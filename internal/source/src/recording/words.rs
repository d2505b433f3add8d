//! Any text as one word of a line. Not Rust's `{:?}`, which changes with the version of Unicode.

use std::fmt::Write;
use std::str::Chars;

pub fn write(text: &str) -> String {
    let is_bare = |c: char| c.is_ascii_graphic() && c != '"' && c != '\\';
    if !text.is_empty() && text.chars().all(is_bare) {
        return text.into();
    }
    let mut word = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => word.extend(['\\', character]),
            _ if character.is_control() => {
                let _ = write!(word, "\\x{:02x}", character as u32);
            }
            _ => word.push(character),
        }
    }
    word + "\""
}

/// `None` if a quote or an escape is not whole.
pub fn read_all(line: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start_matches(' '));
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix('"') {
            let mut characters = inside.chars();
            words.push(read_quoted(&mut characters)?);
            rest = characters.as_str();
        } else {
            let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
            words.push(word.into());
            rest = after;
        }
        rest = rest.trim_start_matches(' ');
    }
    Some(words)
}

fn read_quoted(characters: &mut Chars<'_>) -> Option<String> {
    let mut word = String::new();
    loop {
        match characters.next()? {
            '"' => return Some(word),
            '\\' => match characters.next()? {
                'x' => {
                    let high = characters.next()?.to_digit(16)?;
                    let low = characters.next()?.to_digit(16)?;
                    word.push(char::from_u32(high * 16 + low)?);
                }
                escaped => word.push(escaped),
            },
            character => word.push(character),
        }
    }
}
