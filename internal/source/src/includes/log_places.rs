//! Maps the places in a compiler's log to the user's files.

use crate::Spliced;
use clbake_data::{BuildLog, Diagnostic, LogStyle, Severity};

/// Finding a line's text takes time in proportion to its file, and nobody reads more than this.
const MAX_DIAGNOSTICS: usize = 100;

const SEVERITIES: [(&str, Severity); 4] = [
    (": fatal error: ", Severity::Error),
    (": error: ", Severity::Error),
    (": warning: ", Severity::Warning),
    (": note: ", Severity::Note),
];

impl Spliced {
    pub fn map_log(&self, raw: &str, style: LogStyle) -> BuildLog {
        let mut log = BuildLog::default();
        for line in raw.lines() {
            let reordered = if style.severity_first {
                with_place_first(line)
            } else {
                None
            };
            match Located::parse(reordered.as_deref().unwrap_or(line)) {
                Some(located) if log.diagnostics.len() < MAX_DIAGNOSTICS => {
                    self.add_to_log(&mut log, line, &located, style)
                }
                _ => log.text.extend([line, "\n"]),
            }
        }
        log
    }

    fn add_to_log(&self, log: &mut BuildLog, line: &str, located: &Located<'_>, style: LogStyle) {
        let Located {
            file,
            column,
            label,
            severity,
            message,
            ..
        } = *located;
        let mut place = None;
        if !style.ignores_line_marks {
            place = self.place_in_file(file, located.line, column);
        }
        // Any header that is not the user's is the driver's own.
        if place.is_none() && !file.ends_with(".h") {
            place = self.place_of_line(located.line, column);
        }
        match &place {
            Some(place) => {
                log.text += &format!(
                    "{}:{}:{}{label}{message}\n",
                    place.file, place.line, place.column
                )
            }
            None => log.text.extend([line, "\n"]),
        }
        // The quotes are those of an `#error` that stands for an include.
        let unquoted = message
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        log.diagnostics.push(Diagnostic {
            severity,
            message: unquoted.unwrap_or(message).into(),
            place: place.map(Box::new),
        });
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
