//! Turns the text of a message about a kernel into a diagnostic of rustc's JSON.
//!
//! A macro and a build script can hand Cargo only text, so that is where the places come from.

use super::span::SpanFinder;
use serde_json::{Value, json};

/// The message itself, or one of its notes.
struct Paragraph<'a> {
    level: &'a str,
    text: String,
    place: Option<&'a str>,
}

/// `None` unless the message is about a line on disk.
pub fn located(level: &str, text: &str, spans: &SpanFinder<'_>) -> Option<Value> {
    let paragraphs = paragraphs(level, text);
    let (first, notes) = paragraphs.split_first()?;
    let mut diagnostic = first.to_json(spans);
    diagnostic["spans"].get(0)?;
    diagnostic["children"] = notes.iter().map(|note| note.to_json(spans)).collect();
    diagnostic["$message_type"] = json!("diagnostic");
    diagnostic["rendered"] = json!(format!("{level}: {text}\n\n"));
    Some(diagnostic)
}

/// For a message that has no place of its own. Editors drop one that has no span.
pub fn at_manifest(
    level: &str,
    text: &str,
    manifest: &str,
    spans: &SpanFinder<'_>,
) -> Option<Value> {
    let mut diagnostic = located(level, &format!("\n--> {manifest}:1"), spans)?;
    diagnostic["message"] = json!(text);
    diagnostic["rendered"] = json!(format!("{level}: {text}\n\n"));
    Some(diagnostic)
}

/// Renders it as `--message-format=short` does.
pub fn shorten(diagnostic: &mut Value) {
    let span = &diagnostic["spans"][0];
    let [file, level, message] = [
        &span["file_name"],
        &diagnostic["level"],
        &diagnostic["message"],
    ]
    .map(|text| text.as_str().unwrap_or_default());
    let (line, column) = (&span["line_start"], &span["column_start"]);
    diagnostic["rendered"] = json!(format!("{file}:{line}:{column}: {level}: {message}\n"));
}

/// Whether the line belongs to the message of the line before it.
pub fn goes_on(line: &str) -> bool {
    place_in(line).is_some() || is_excerpt(line) || note_in(line).is_some()
}

fn place_in(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("--> ")
}

/// The quoted line of source, and the marks around it.
fn is_excerpt(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
    rest.starts_with('|')
}

fn note_in(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let (level, text) = line.strip_prefix("= ").unwrap_or(line).split_once(": ")?;
    matches!(level, "note" | "help").then_some((level, text))
}

fn paragraphs<'a>(level: &'a str, text: &'a str) -> Vec<Paragraph<'a>> {
    let start = |level, text: &str| Paragraph {
        level,
        text: text.into(),
        place: None,
    };
    let mut lines = text.lines();
    let mut current = start(level, lines.next().unwrap_or_default());
    let mut all = Vec::new();
    for line in lines.filter(|line| !is_excerpt(line)) {
        if let Some(place) = place_in(line) {
            current.place.get_or_insert(place);
        } else if let Some((level, text)) = note_in(line) {
            all.push(std::mem::replace(&mut current, start(level, text)));
        } else {
            current.text += &format!("\n{line}");
        }
    }
    all.push(current);
    all
}

impl Paragraph<'_> {
    fn to_json(&self, spans: &SpanFinder<'_>) -> Value {
        json!({
            "message": self.text,
            "code": null,
            "level": self.level,
            "spans": Vec::from_iter(self.place.and_then(|place| spans.span(place))),
            "children": [],
            "rendered": null,
        })
    }
}
