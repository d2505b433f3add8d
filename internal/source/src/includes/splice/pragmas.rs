//! The pragmas that bear on files or macros, as directives and as `_Pragma` operators.

use crate::includes::choices::marker;
use crate::includes::conditions::Condition;
use crate::includes::directive::Directive;
use crate::includes::splice::state::{Site, Splicer};
use crate::macros::definition::Macro;
use crate::tokens::lexer::{Kind, Lexer, Token};
use clbake_data::Diagnostic;

/// A pragma that no driver may see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AboutFiles {
    Once,
    /// It only warns if another file is newer.
    Dependency,
    Module,
}

impl AboutFiles {
    fn of_pragma(operands: &[Token<'_>]) -> Option<Self> {
        let words: Vec<&str> = operands.iter().take(2).map(|token| &*token.text).collect();
        match words[..] {
            ["once", ..] => Some(Self::Once),
            ["GCC" | "clang", "dependency"] => Some(Self::Dependency),
            ["clang", "module"] => Some(Self::Module),
            _ => None,
        }
    }

    fn of_operator(tokens: Vec<Token<'_>>) -> Option<Self> {
        match &tokens[..] {
            [operator, _, string, _] if operator.is("_Pragma") && string.kind == Kind::String => {
                let inside = &string.text[1..string.text.len() - 1];
                Self::of_pragma(&Lexer::new(inside).collect::<Vec<_>>())
            }
            _ => None,
        }
    }
}

impl Splicer<'_> {
    pub fn pragma(&mut self, site: &Site, directive: &Directive) {
        if let Some(pragma) = AboutFiles::of_pragma(&directive.operands) {
            return self.replace_pragma(site, directive, pragma);
        }
        self.copy(site, directive);
        let [action, _, quoted, ..] = &directive.operands[..] else {
            return;
        };
        if !action.is("push_macro") && !action.is("pop_macro") {
            return;
        }
        let name = quoted.text.trim_matches('"');
        if action.is("pop_macro") {
            self.conditions.restore(name);
            self.exploration.misjudged_macros = true;
        }
        if self.chooser.marked.contains(name) {
            self.write(
                site,
                directive,
                &format!("#pragma {}(\"{}\")\n", action.text, marker(name)),
            );
        }
    }

    pub fn pragma_operator(
        &mut self,
        site: &Site,
        directive: &Directive,
    ) -> Result<(), Diagnostic> {
        let macros = &self.conditions.macros;
        // A runaway is reported with the rest of the text's.
        let ways = self
            .chooser
            .alternatives(macros, &directive.operands, AboutFiles::of_operator);
        let ways = ways.unwrap_or_default();
        let text = &site.file().text[directive.range.clone()];
        if ways.is_empty() {
            self.out.push(text);
            return Ok(());
        }
        self.exploration.mended = true;
        self.out.push("\n#if 0\n");
        for way in ways {
            self.out.push(&format!(
                "#elif {}\n",
                way.condition.as_deref().unwrap_or("1")
            ));
            self.conditions.open(match way.condition {
                Some(_) => Condition::Unknown,
                None => Condition::Always,
            })?;
            self.replace_pragma(site, directive, way.value);
            self.conditions.close();
        }
        self.out.push("#else\n");
        self.write(site, directive, text);
        self.out.end_file();
        self.out.push("#endif\n");
        Ok(())
    }

    fn replace_pragma(&mut self, site: &Site, directive: &Directive, pragma: AboutFiles) {
        match pragma {
            AboutFiles::Once => {
                let once = self.once_macro(site.file());
                self.write(site, directive, &format!("#define {once}\n"));
                if !self.is_dead() {
                    self.conditions.assume_not_predefined(&once);
                    self.conditions.record(&once, Macro::parse(&[]));
                }
            }
            AboutFiles::Dependency => self.write(site, directive, ""),
            AboutFiles::Module => self.error(site, directive, "clbake does not support modules"),
        }
    }
}
