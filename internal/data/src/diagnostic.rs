//! A message about a place in the user's OpenCL C, shown the way rustc shows its own.

use crate::{wire_enum, wire_struct};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}
wire_enum!(Severity { 0 => Error, 1 => Warning, 2 => Note });

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    /// In bytes from 1, as compilers count; 0 where unknown.
    pub column: usize,
    pub text: String,
}
wire_struct!(Place {
    file,
    line,
    column,
    text
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Box<Place>>,
}
wire_struct!(Diagnostic {
    severity,
    message,
    place
});

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            place: None,
        }
    }

    pub fn at(self, place: Option<Place>) -> Self {
        Self {
            place: place.map(Box::new),
            ..self
        }
    }

    /// With the leading `error: ` or `warning: ` that `Display` leaves to rustc.
    pub fn labelled(&self) -> String {
        let label = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        format!("{label}: {self}")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.place {
            Some(place) => write!(f, "\n{place}"),
            None => Ok(()),
        }
    }
}

/// Characters shown on each side of the column. Generated code can have very long lines.
const CONTEXT: usize = 120;

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            file,
            line,
            column,
            text,
        } = self;
        let gutter = " ".repeat(line.to_string().len());
        write!(f, "{gutter}--> {file}:{line}")?;
        if *column > 0 {
            write!(f, ":{column}")?;
        }
        let (before, after) = text
            .split_at_checked(column.saturating_sub(1))
            .unwrap_or((text, ""));
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        let before = printable(before.chars().skip(skipped));
        let after = printable(after.chars().take(CONTEXT));
        write!(f, "\n{gutter} |\n{line} | {before}{after}\n{gutter} |")?;
        if *column > 0 {
            let word = after
                .chars()
                .take_while(|c| c.is_alphanumeric() || *c == '_')
                .count();
            write!(
                f,
                " {}{}",
                " ".repeat(before.chars().count()),
                "^".repeat(word.max(1))
            )?;
        }
        Ok(())
    }
}

fn printable(text: impl Iterator<Item = char>) -> String {
    text.collect::<String>()
        .replace('\t', "    ")
        .replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::Place;

    #[test]
    fn the_word_at_the_column_is_underlined_past_tabs_and_wide_characters() {
        let place = Place {
            file: "a.cl".into(),
            line: 12,
            column: 5,
            text: "\té oops;".into(),
        };
        assert_eq!(
            place.to_string(),
            "  --> a.cl:12:5\n   |\n12 |     é oops;\n   |       ^^^^"
        );
    }
}
