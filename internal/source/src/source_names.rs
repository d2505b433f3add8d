//! Which names a program's text can read, and the defines that look like misspellings of them.

use crate::{Define, Kind, Lexer, Tree};
use clbake_data::{Diagnostic, Place};
use std::collections::BTreeSet;

/// The names and numbers in a program, in every branch of every conditional.
#[derive(Default)]
pub struct SourceNames {
    words: BTreeSet<String>,
    /// The words in strings, which `_Pragma` and `push_macro` read.
    quoted: BTreeSet<String>,
    has_pasting: bool,
}

impl SourceNames {
    /// The value of one of `defines` can read another.
    pub fn of<'d>(tree: &Tree, defines: impl IntoIterator<Item = &'d Define>) -> Self {
        let mut names = Self::default();
        for file in tree.files.values() {
            names.add(&file.text);
        }
        for define in defines {
            names.add(define.value());
        }
        names
    }

    /// Counts `text` as part of the program.
    pub fn add(&mut self, text: &str) {
        for token in Lexer::new(text) {
            match token.kind {
                Kind::Name | Kind::Number => self.add_word(&token.text),
                Kind::String | Kind::Unclosed => {
                    let words = token.text.split(|c: char| !c.is_alphanumeric() && c != '_');
                    self.quoted.extend(words.map(String::from));
                }
                _ => self.has_pasting |= token.is("##") || token.is("%:%:"),
            }
        }
    }

    fn add_word(&mut self, word: &str) {
        if !self.words.contains(word) {
            self.words.insert(word.into());
        }
    }

    /// Whether a macro of this name could be read. Where that is in doubt, it is true.
    pub fn reads(&self, name: &str) -> bool {
        self.words.contains(name)
            || self.quoted.contains(name)
            || self.has_pasting && self.can_paste(name)
    }

    fn can_paste(&self, name: &str) -> bool {
        let has_any_number = self.words.contains("__LINE__") || self.words.contains("__COUNTER__");
        let is_piece = |piece: &str| {
            self.words.contains(piece) || has_any_number && piece.parse::<u32>().is_ok()
        };
        // Where a run of pieces from the start can end.
        let mut ends = vec![0];
        for end in 1..=name.len() {
            let mut pieces = ends.iter().filter_map(|start| name.get(*start..end));
            if pieces.any(is_piece) {
                ends.push(end);
            }
        }
        ends.last() == Some(&name.len())
    }

    /// The warning for a define that is never read, if a name that is read is close to it.
    pub fn warning_of(&self, define: &str, tree: &Tree) -> Option<Diagnostic> {
        if self.reads(define) {
            return None;
        }
        let scored = |word| Some((slips_between(define, word)?, word));
        let (_, near) = self
            .words
            .iter()
            .map(String::as_str)
            .filter_map(scored)
            .min()?;
        let message =
            format!("`{define}` is defined, and the source never reads it; did you mean `{near}`?");
        Some(Diagnostic::error(message).at(first_place(tree, near)))
    }
}

/// `None` if they are too far apart for one to be a misspelling of the other.
fn slips_between(define: &str, word: &str) -> Option<usize> {
    let most = match define.len().min(word.len()) {
        ..2 => return None,
        2..6 => 1,
        _ => 2,
    };
    if define.eq_ignore_ascii_case(word) {
        return Some(0);
    }
    let is_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    if is_number || define.len().abs_diff(word.len()) > most {
        return None;
    }
    Some(edit_distance(define.as_bytes(), word.as_bytes())).filter(|slips| *slips <= most)
}

/// Two neighbours that changed places count as one edit.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut rows = vec![Vec::from_iter(0..=b.len())];
    for i in 1..=a.len() {
        let mut row = vec![i];
        for j in 1..=b.len() {
            let replacing = rows[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
            let mut least = replacing.min(rows[i - 1][j] + 1).min(row[j - 1] + 1);
            if i > 1 && j > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
                least = least.min(rows[i - 2][j - 2] + 1);
            }
            row.push(least);
        }
        rows.push(row);
    }
    rows[a.len()][b.len()]
}

fn first_place(tree: &Tree, name: &str) -> Option<Place> {
    let sources = tree.sources.iter().filter_map(|name| tree.files.get(name));
    sources.chain(tree.files.values()).find_map(|file| {
        let token = Lexer::new(&file.text).find(|token| token.is(name))?;
        let before = &file.text[..token.offset];
        let start_of_line = before.rfind('\n').map_or(0, |end| end + 1);
        Some(file.place(token.line, token.offset - start_of_line + 1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> SourceNames {
        let mut names = SourceNames::default();
        names.add(text);
        names
    }

    #[test]
    fn a_name_is_read_in_any_branch_by_pasting_and_in_a_pragma_but_not_in_a_comment() {
        for (text, is_read) in [
            ("#if 0\nTILE_2\n#endif", true),
            ("TI\\\nLE_2", true),
            ("_Pragma(\"unroll TILE_2\")", true),
            ("#define T(n) TILE_##n\nT(2)", true),
            ("#define T(n) TILE_##n\nU(__LINE__)", true),
            ("#define T(n) TILE_##n\nT(3)", false),
            ("TILE_ 2 TILE_22", false),
            ("/* TILE_2 */ // TILE_2", false),
        ] {
            assert_eq!(names(text).reads("TILE_2"), is_read, "{text}");
        }
    }

    #[test]
    fn only_an_unread_name_that_is_close_to_a_read_one_draws_a_warning() {
        let names = names("int n = TS * TILE + BLOCK_SIZE + 16;");
        let near = |define| {
            let message = names.warning_of(define, &Tree::default())?.message;
            message.rsplit('`').nth(1).map(String::from)
        };
        for (define, meant) in [
            ("ST", "TS"),
            ("TIEL", "TILE"),
            ("tile", "TILE"),
            ("BLOKSIZE", "BLOCK_SIZE"),
        ] {
            assert_eq!(near(define).as_deref(), Some(meant));
        }
        for define in ["TILE", "N", "A6", "TAPE", "UNUSED"] {
            assert_eq!(near(define), None, "{define}");
        }
    }
}
