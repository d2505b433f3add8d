//! `#define` and `#undef`.

use crate::includes::choices::marker;
use crate::includes::directive::Directive;
use crate::includes::header_name::HeaderName;
use crate::includes::splice::has_include::{any_asks, unanswered};
use crate::includes::splice::state::{Site, Splicer};
use crate::macros::definition::Macro;
use crate::tokens::lexer::{Token, join};
use clbake_data::Diagnostic;

impl Splicer<'_> {
    pub fn define(&mut self, site: &Site, directive: &Directive) -> Result<(), Diagnostic> {
        let name = directive.first_operand();
        let rest = directive.operands.get(1..).unwrap_or_default();
        let is_definition = directive.name == "define";
        if is_definition && any_asks(rest) {
            // Each `#if` that uses the macro gets its own answer. This one serves uses elsewhere.
            self.exploration.mended = true;
            let is_literal = |operand: &[Token<'static>]| HeaderName::parse(operand).is_some();
            let mut tokens = directive.operands[..1].to_vec();
            tokens.extend(unanswered(self.answer_where(site, rest, is_literal)?));
            self.write(site, directive, &format!("#define {}\n", join(&tokens)));
        } else {
            self.copy(site, directive);
        }
        if self.is_dead() {
            return Ok(());
        }
        let meaning = if is_definition {
            Macro::parse(rest)
        } else {
            None
        };
        self.exploration.touch(name, site.file(), meaning.is_some());
        self.exploration.misjudged_macros |=
            self.visits.iter().any(|visit| visit.has_doubtful_guard);
        let number = self.conditions.record(name, meaning);
        if self.chooser.marked.contains(name) {
            let marker = marker(name);
            self.write(
                site,
                directive,
                &format!("#undef {marker}\n#define {marker} {number}\n"),
            );
        }
        Ok(())
    }
}
