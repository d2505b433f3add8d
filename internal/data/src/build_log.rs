//! A compiler's log, with its places in the user's files.

use crate::{Diagnostic, Severity, wire_struct};

/// How a compiler's logs depart from clang's.
#[derive(Clone, Copy, Debug)]
pub struct LogStyle {
    /// Whether they count the lines of the whole string.
    pub ignores_line_marks: bool,
    /// Whether they say `severity: file:line:column: message`.
    pub severity_first: bool,
}

impl LogStyle {
    pub const CLANG: Self = Self {
        ignores_line_marks: false,
        severity_first: false,
    };
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildLog {
    /// The whole log.
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
}
wire_struct!(BuildLog { text, diagnostics });

impl BuildLog {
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

    /// Whether the compiler stopped at an `#error`, or found that the code exceeds a limit of the chip.
    pub fn is_dropout(&self) -> bool {
        const LIMITS: [&str; 3] = ["exceeds limit", "uses too much", "exceeds the maximum"];
        let is_at_error_directive = |diagnostic: &Diagnostic| {
            let line = diagnostic.place.as_ref().map_or("", |place| &place.text);
            let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
            diagnostic.severity == Severity::Error && directive.trim_start().starts_with("error")
        };
        self.diagnostics.iter().any(is_at_error_directive)
            || LIMITS.iter().any(|words| self.text.contains(words))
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
