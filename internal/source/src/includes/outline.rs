//! What the shape of a file's directives says about splicing it, and about including it twice.

use crate::includes::directive::{Directive, OPERATOR};
use crate::includes::driver_names::may_be_predefined_as;
use crate::includes::scan::{Messages, Scan};

/// A mistake that would spill into the including file if this one were spliced.
#[derive(Clone, Copy)]
pub struct Flaw {
    pub problem: &'static str,
    pub line: usize,
}

pub const NO_IF: &str = "this directive has no #if";
pub const NO_ENDIF: &str = "this #if has no #endif";

/// `#ifndef X`, `#define X` and `#endif` around a whole file.
pub struct Guard {
    pub name: String,
    /// Whether it may rather supply what only some drivers define, as `#ifndef M_PI` does.
    pub may_be_predefined: bool,
}

#[derive(Default)]
pub struct Outline {
    pub directives: Vec<Directive>,
    pub guard: Option<Guard>,
    pub has_pragma_once: bool,
    /// Whether that pragma stands under no `#if`.
    pub always_once: bool,
    pub unclosed_comment: Option<Flaw>,
    /// A flaw in a header. In a source it is none, if another source makes up for it.
    pub unbalanced: Option<Flaw>,
    /// Macros that a `_Pragma` may restore.
    pub restored_by_operator: Vec<String>,
    /// See [`crate::Tree::mended`].
    pub mended: bool,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let scan = Scan::of(text, Messages::AsUsual);
        let has_other_readings = scan.has_open_message;
        let usual = Self::from_scan(scan);
        if has_other_readings && usual.flaw().is_some() {
            for messages in [Messages::AlwaysText, Messages::NeverText] {
                let other = Self::from_scan(Scan::of(text, messages));
                if other.flaw().is_none() {
                    return other;
                }
            }
        }
        usual
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.unclosed_comment.or(self.unbalanced)
    }

    fn from_scan(scan: Scan) -> Self {
        let mut outline = Self {
            restored_by_operator: scan.restored_by_operator,
            mended: scan.mended,
            ..Self::default()
        };
        if let Some(line) = scan.unclosed_comment {
            let problem = "this comment is never closed";
            outline.unclosed_comment = Some(Flaw { problem, line });
        }
        let mut open_lines: Vec<usize> = Vec::new();
        // A guarded file has one item at its top level: the guard's group.
        let mut top_level_items = 0;
        for directive in &scan.directives {
            let line = directive.line;
            if directive.is_pragma_once() {
                outline.has_pragma_once = true;
                outline.always_once |= open_lines.is_empty();
            } else if open_lines.is_empty() || open_lines.len() == 1 && directive.continues_group()
            {
                top_level_items += 1;
            }
            let ends_branch = directive.continues_group() || directive.name == "endif";
            if directive.opens_group() {
                open_lines.push(line);
            } else if ends_branch && open_lines.is_empty() {
                outline.unbalanced.get_or_insert(Flaw {
                    problem: NO_IF,
                    line,
                });
            } else if directive.name == "endif" {
                open_lines.pop();
            }
        }
        if let Some(&line) = open_lines.last() {
            outline.unbalanced.get_or_insert(Flaw {
                problem: NO_ENDIF,
                line,
            });
        }
        if top_level_items == 1 && !scan.has_unconditional_text && outline.unbalanced.is_none() {
            outline.guard = guard(&scan.directives);
        }
        outline.directives = scan.directives;
        outline
    }
}

fn guard(directives: &[Directive]) -> Option<Guard> {
    let mut directives = directives
        .iter()
        .filter(|directive| !directive.is_pragma_once() && directive.name != OPERATOR);
    let name = directives.next()?.requires_undefined()?;
    let definition = directives.next()?;
    if definition.name != "define" || definition.first_operand() != name {
        return None;
    }
    Some(Guard {
        name: name.into(),
        may_be_predefined: may_be_predefined_as(name, &definition.operands[1..]),
    })
}

#[cfg(test)]
mod tests {
    use super::Outline;

    fn names(text: &str) -> Vec<String> {
        let directives = Outline::of(text).directives;
        directives
            .into_iter()
            .map(|directive| directive.name)
            .collect()
    }

    #[test]
    fn a_guard_is_one_group_around_everything() {
        let is_guarded = |text: &str| Outline::of(text).guard.is_some();
        assert!(is_guarded("// c\n#ifndef G\n#define G\nx\n#endif\n"));
        assert!(is_guarded(
            "#pragma once\n#if !defined(G)\n#define G 1\n#endif"
        ));
        assert!(!is_guarded("#ifndef G\n#define G\n#endif\nx"));
        assert!(!is_guarded("#ifndef G\n#define G\n#else\n#endif"));
        assert!(!is_guarded("#ifndef G\n#define H\n#endif"));
        assert!(!is_guarded("#ifndef G\n#define G\n"));
    }

    #[test]
    fn a_message_opens_a_comment_only_where_that_is_the_reading_that_builds() {
        assert_eq!(names("#warning a/*b\n#undef X\n/**/"), ["warning", "undef"]);
        assert_eq!(names("#pragma mark a/*b\n#undef X"), ["pragma", "undef"]);
        assert_eq!(names("#error a /* b\n#undef X */"), ["error"]);
        assert_eq!(
            names("#if 0\n#error a/*b\n#endif\n/**/"),
            ["if", "error", "endif"]
        );
        assert_eq!(
            names("#if 0\n#warning /*\n#endif */\n#endif"),
            ["if", "warning", "endif"]
        );
    }
}
