//! What a compiler said about the signatures in an entry.
//!
//! Frozen: entries store the encodings here.

use crate::{Diagnostic, Place, Severity, wire_struct};

/// The compiler agreed with the signature of every kernel that no finding refuses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeVerdict {
    pub findings: Vec<Finding>,
    pub local_elements: Vec<LocalElement>,
}
wire_struct!(TypeVerdict {
    findings,
    local_elements
});

/// A kernel that the compiler sees otherwise than it was read for the typical device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kernel: String,
    /// False if the compiler agreed with another reading, which the entry then holds.
    pub refuses: bool,
    /// Names the argument, struct or field, and the remedy.
    pub message: String,
    pub file: String,
    pub line: usize,
    pub line_text: String,
}
wire_struct!(Finding {
    kernel,
    refuses,
    message,
    file,
    line,
    line_text
});

/// The size of what a `local` argument points to, where only the compiler knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalElement {
    pub kernel: String,
    pub arg: usize,
    pub bytes: usize,
}
wire_struct!(LocalElement { kernel, arg, bytes });

impl TypeVerdict {
    pub fn finding(&self, kernel: &str) -> Option<&Finding> {
        self.findings
            .iter()
            .find(|finding| finding.kernel == kernel)
    }

    /// For a build: each finding at its kernel's line. `target` is what the compiler compiled for.
    pub fn warnings(&self, target: &str) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for finding in &self.findings {
            let place = Place {
                file: finding.file.clone(),
                line: finding.line,
                column: 0,
                text: finding.line_text.clone(),
            };
            warnings.push(Diagnostic {
                severity: Severity::Warning,
                message: format!(
                    "typed launches will be refused on {target}: {}",
                    finding.message
                ),
                place: Some(Box::new(place)),
            });
        }
        warnings
    }
}
