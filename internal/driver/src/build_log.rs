//! A driver's log, with its places mapped to the user's files.

use crate::vendor::Vendor;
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
    pub fn map(raw: &str, vendor: &dyn Vendor, source: &Spliced) -> Self {
        let mut log = Self::default();
        for line in raw.lines() {
            let in_clang_form = vendor.log_line_in_clang_form(line);
            let parsed = Located::parse(in_clang_form.as_deref().unwrap_or(line));
            let Some(located) = parsed.filter(|_| log.diagnostics.len() < MAX_DIAGNOSTICS) else {
                log.text.extend([line, "\n"]);
                continue;
            };
            let by_name = || {
                source
                    .place_in_file(located.file, located.line, located.column)
                    .filter(|_| !vendor.ignores_line_marks())
            };
            // Any header that is not the user's is the driver's own.
            let by_line = || {
                source
                    .place_of_line(located.line, located.column)
                    .filter(|_| !located.file.ends_with(".h"))
            };
            let place = by_name().or_else(by_line);
            match &place {
                Some(place) => {
                    log.text += &format!(
                        "{}:{}:{}{}{}\n",
                        place.file, place.line, place.column, located.label, located.message
                    )
                }
                None => log.text.extend([line, "\n"]),
            }
            // The quotes are those of an `#error` that stands for an include.
            let message = located
                .message
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .unwrap_or(located.message);
            log.diagnostics.push(Diagnostic {
                severity: located.severity,
                message: message.into(),
                place: place.map(Box::new),
            });
        }
        log
    }

    /// Each error in rustc's style, with its notes, and without the leading `error: `.
    pub fn errors(&self) -> Vec<String> {
        let groups = self
            .diagnostics
            .chunk_by(|_, next| next.severity == Severity::Note);
        let render = |group: &[Diagnostic]| {
            group[1..]
                .iter()
                .filter(|note| note.place.is_some())
                .fold(group[0].to_string(), |text, note| {
                    text + "\n" + &note.labelled()
                })
        };
        let errors: Vec<String> = groups
            .filter(|group| group[0].severity == Severity::Error)
            .map(render)
            .collect();
        if errors.is_empty() {
            vec![format!(
                "the driver rejected the program:\n{}",
                self.text.trim_end()
            )]
        } else {
            errors
        }
    }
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
