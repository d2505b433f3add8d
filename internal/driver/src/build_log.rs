//! A driver's log, with its places mapped to the user's files.

use crate::quirks::Quirks;
use clbake_source::{Diagnostic, Severity, Spliced, wire_struct};

/// Finding a line's text takes time in proportion to its file, and nobody reads more than this.
const MAX_DIAGNOSTICS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildLog {
    /// The whole log.
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
}
wire_struct!(BuildLog { text, diagnostics });

const SEVERITIES: [(&str, Severity); 4] = [
    (": fatal error: ", Severity::Error),
    (": error: ", Severity::Error),
    (": warning: ", Severity::Warning),
    (": note: ", Severity::Note),
];

impl BuildLog {
    pub fn map(raw: &str, quirks: &Quirks, source: &Spliced) -> Self {
        let mut log = Self::default();
        for line in raw.lines() {
            let reordered = if quirks.logs_severity_first {
                with_place_first(line)
            } else {
                None
            };
            match Located::parse(reordered.as_deref().unwrap_or(line)) {
                Some(located) if log.diagnostics.len() < MAX_DIAGNOSTICS => {
                    log.add(line, &located, quirks, source)
                }
                _ => log.text.extend([line, "\n"]),
            }
        }
        log
    }

    fn add(&mut self, line: &str, located: &Located<'_>, quirks: &Quirks, source: &Spliced) {
        let Located {
            file,
            column,
            label,
            severity,
            message,
            ..
        } = *located;
        let mut place = None;
        if !quirks.ignores_line_marks {
            place = source.place_in_file(file, located.line, column);
        }
        // Any header that is not the user's is the driver's own.
        if place.is_none() && !file.ends_with(".h") {
            place = source.place_of_line(located.line, column);
        }
        match &place {
            Some(place) => {
                self.text += &format!(
                    "{}:{}:{}{label}{message}\n",
                    place.file, place.line, place.column
                )
            }
            None => self.text.extend([line, "\n"]),
        }
        // The quotes are those of an `#error` that stands for an include.
        let unquoted = message
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        self.diagnostics.push(Diagnostic {
            severity,
            message: unquoted.unwrap_or(message).into(),
            place: place.map(Box::new),
        });
    }

    /// Each error in rustc's style, with its notes, and without the leading `error: `.
    pub fn errors(&self) -> Vec<String> {
        let mut errors = Vec::new();
        for group in self
            .diagnostics
            .chunk_by(|_, next| next.severity == Severity::Note)
        {
            if group[0].severity != Severity::Error {
                continue;
            }
            let mut text = group[0].to_string();
            for note in group[1..].iter().filter(|note| note.place.is_some()) {
                text += &format!("\n{}", note.labelled());
            }
            errors.push(text);
        }
        if errors.is_empty() {
            errors.push(format!(
                "the driver rejected the program:\n{}",
                self.text.trim_end()
            ));
        }
        errors
    }

    pub fn has_error_with_place(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error && diagnostic.place.is_some())
    }

    /// Each warning about the user's own files, in rustc's style.
    pub fn warnings(&self) -> Vec<String> {
        let is_shown = |diagnostic: &&Diagnostic| {
            diagnostic.severity == Severity::Warning && diagnostic.place.is_some()
        };
        self.diagnostics
            .iter()
            .filter(is_shown)
            .map(ToString::to_string)
            .collect()
    }
}

/// Turns `severity: file:line:column: message` into clang's order.
fn with_place_first(line: &str) -> Option<String> {
    let (severity, rest) = line.split_once(": ")?;
    if !matches!(severity, "error" | "warning") {
        return None;
    }
    let ends_place =
        |index: &usize| rest[..*index].ends_with(|c: char| c.is_ascii_digit() || c == '>');
    let end = rest
        .match_indices(": ")
        .map(|(index, _)| index)
        .find(ends_place)?;
    // Inside a macro, the place of its use is followed by that of its text.
    let place = rest[..end].split(" <Spelling=").next()?;
    Some(format!("{place}: {severity}{}", &rest[end..]))
}

/// A line of the form `file:line:column: severity: message`.
struct Located<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    label: &'static str,
    severity: Severity,
    message: &'a str,
}

impl<'a> Located<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let found = SEVERITIES
            .iter()
            .filter_map(|(label, severity)| Some((text.find(label)?, *label, *severity)));
        let (start, label, severity) = found.min_by_key(|(start, ..)| *start)?;
        let mut place = text[..start].rsplitn(3, ':');
        let (column, line, file) = (
            place.next()?.parse().ok()?,
            place.next()?.parse().ok()?,
            place.next()?,
        );
        Some(Self {
            file,
            line,
            column,
            label,
            severity,
            message: &text[start + label.len()..],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_drivers_form_of_a_line_is_read() {
        let pocl =
            with_place_first("error: a: b.cl:6:16 <Spelling=inner.h:1:9>: unknown: 'x'").unwrap();
        for (line, file) in [
            (&*pocl, "a: b.cl"),
            ("<kernel>:6:16: error: unknown: 'x'", "<kernel>"),
            (r"C:\k.cl:6:16: fatal error: unknown: 'x'", r"C:\k.cl"),
        ] {
            let located = Located::parse(line).unwrap();
            assert_eq!((located.file, located.line, located.column), (file, 6, 16));
            assert_eq!(
                (located.severity, located.message),
                (Severity::Error, "unknown: 'x'")
            );
        }
        assert!(with_place_first("Device cpu: failed").is_none());
        assert!(Located::parse("ptxas: error: too much local memory").is_none());
    }
}
