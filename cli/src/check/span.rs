//! A place in a message, as a span of rustc's JSON.

use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// Finds the files that one package's messages name.
pub struct SpanFinder<'a> {
    pub workspace_root: &'a Path,
    /// The folders that a relative name may start from.
    pub bases: Vec<PathBuf>,
}

impl SpanFinder<'_> {
    /// `place` is `file:line` or `file:line:column`. `None` if it names no line on disk.
    pub fn span(&self, place: &str) -> Option<Value> {
        let (name, line, column) = split_place(place)?;
        let mut paths = self.bases.iter().map(|base| base.join(name));
        let path = paths.find(|path| path.is_file())?;
        let bytes = fs::read(&path).ok()?;
        let (offset, raw_line) = line_at(&bytes, line)?;
        let text = String::from_utf8_lossy(raw_line);
        let (start, end) = marked_range(&text, column);
        // Compilers count bytes, and rustc counts characters.
        let [column_start, column_end] = [start, end].map(|at| text[..at].chars().count() + 1);
        let file = path.strip_prefix(self.workspace_root).unwrap_or(&path);
        Some(json!({
            "file_name": file.to_string_lossy(),
            "byte_start": offset + start.min(raw_line.len()),
            "byte_end": offset + end.min(raw_line.len()),
            "line_start": line,
            "line_end": line,
            "column_start": column_start,
            "column_end": column_end,
            "is_primary": true,
            "text": [{ "text": text, "highlight_start": column_start, "highlight_end": column_end }],
            "label": null,
            "suggested_replacement": null,
            "suggestion_applicability": null,
            "expansion": null,
        }))
    }
}

fn split_place(place: &str) -> Option<(&str, usize, Option<usize>)> {
    fn split_number(text: &str) -> Option<(&str, usize)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = split_number(place)?;
    Some(match split_number(rest) {
        Some((name, line)) => (name, line, Some(last)),
        None => (rest, last, None),
    })
}

/// The offset and the bytes of a line, whatever ends the file's lines.
fn line_at(bytes: &[u8], number: usize) -> Option<(usize, &[u8])> {
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    for _ in 1..number {
        rest = &rest[memchr::memchr2(b'\r', b'\n', rest)?..];
        rest = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
    }
    let length = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
    Some((bytes.len() - rest.len(), &rest[..length]))
}

/// The word at the column, or else all of the line.
fn marked_range(line: &str, column: Option<usize>) -> (usize, usize) {
    let at_column = column.and_then(|column| line.get(column.checked_sub(1)?..));
    let Some(rest) = at_column else {
        let start = line.len() - line.trim_start().len();
        return (start, start + line.trim().len());
    };
    let after_word = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let start = line.len() - rest.len();
    (start, start + first.max(rest.len() - after_word.len()))
}
