//! Answers `__has_include`, also behind macros, so that no driver looks for a file.

use crate::includes::choices::Alternative;
use crate::includes::directive::{Directive, is_has_include};
use crate::includes::header_name::HeaderName;
use crate::includes::splice::state::{Site, Splicer};
use crate::tokens::lexer::{Kind, Lexer, Token, closing};
use clbake_data::Diagnostic;

/// Stands for a question about a file that was not answered. A driver that meets it fails.
const UNANSWERED: &str = "CLBAKE_CANNOT_ANSWER_THIS_QUESTION_ABOUT_A_FILE";

/// A condition with no question about files left in it.
pub struct Answered {
    /// Where macros ask: a test of which definitions are in force, and what the condition is then.
    pub cases: Vec<(String, String)>,
    pub otherwise: Vec<Token<'static>>,
}

impl Answered {
    pub fn plain(otherwise: Vec<Token<'static>>) -> Self {
        Self {
            cases: Vec::new(),
            otherwise,
        }
    }
}

/// Whether the token at `index` asks about a file, rather than whether one can ask.
pub fn asks(tokens: &[Token<'_>], index: usize) -> bool {
    if !is_has_include(&tokens[index]) && !tokens[index].is("__has_embed") {
        return false;
    }
    match &tokens[..index] {
        [.., defined, open] if open.is("(") => !defined.is("defined"),
        [.., defined] => !defined.is("defined"),
        [] => true,
    }
}

pub fn any_asks(tokens: &[Token<'_>]) -> bool {
    (0..tokens.len()).any(|index| asks(tokens, index))
}

impl Splicer<'_> {
    /// `None` if the directive can stay as it is.
    pub fn answer_condition(
        &mut self,
        site: &Site,
        directive: &Directive,
    ) -> Result<Option<Answered>, Diagnostic> {
        if !matches!(&*directive.name, "if" | "elif") {
            return Ok(None);
        }
        let otherwise = self.answer(site, &directive.operands)?;
        let mut cases = Vec::new();
        for expansion in self.expansions_that_ask(&otherwise) {
            self.exploration.mended = true;
            let mut words = Vec::new();
            for token in unanswered(self.answer(site, &expansion.value)?) {
                // The driver would expand it once more. A name that is left counts as 0.
                words.push(if token.painted {
                    "0".into()
                } else {
                    token.text
                });
            }
            cases.push((expansion.condition.unwrap_or("1".into()), words.join(" ")));
        }
        if cases.is_empty() && !any_asks(&directive.operands) {
            return Ok(None);
        }
        self.exploration.mended |= any_asks(&otherwise);
        Ok(Some(Answered {
            cases,
            otherwise: unanswered(otherwise),
        }))
    }

    fn expansions_that_ask(
        &mut self,
        tokens: &[Token<'static>],
    ) -> Vec<Alternative<Vec<Token<'static>>>> {
        let macros = &self.conditions.macros;
        let reachable = macros.reachable(tokens);
        let may_ask = reachable.pastes
            || reachable
                .names
                .iter()
                .any(|name| name.starts_with("__has_"));
        if !may_ask || macros.is_dead() {
            return Vec::new();
        }
        let if_asking = |expanded: Vec<Token<'static>>| any_asks(&expanded).then_some(expanded);
        // A runaway may be one in a mix of definitions that no device has. The driver will say.
        self.chooser
            .alternatives(macros, tokens, if_asking)
            .unwrap_or_default()
    }

    /// Replaces each `__has_include(…)` by its answer.
    pub fn answer(
        &mut self,
        site: &Site,
        tokens: &[Token<'static>],
    ) -> Result<Vec<Token<'static>>, Diagnostic> {
        self.answer_where(site, tokens, |_| true)
    }

    /// The same, but only where `is_known` accepts the operand.
    pub fn answer_where(
        &mut self,
        site: &Site,
        tokens: &[Token<'static>],
        is_known: fn(&[Token<'static>]) -> bool,
    ) -> Result<Vec<Token<'static>>, Diagnostic> {
        let mut answered = Vec::new();
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            if asks(tokens, index) {
                self.finder.tree.absent.get_or_insert_default();
            }
            index += 1;
            let is_call =
                is_has_include(token) && tokens.get(index).is_some_and(|open| open.is("("));
            if is_call
                && let Some(close) = closing(tokens, index)
                && is_known(&tokens[index + 1..close])
                && !self.is_unknowable(&tokens[index + 1..close])
            {
                let is_next = token.is("__has_include_next");
                let mut ways = String::from("0");
                for header in self.headers(&tokens[index + 1..close])? {
                    if self.has(site, &header.value, is_next)? {
                        ways += " || ";
                        ways += header.condition.as_deref().unwrap_or("1");
                    }
                }
                answered.extend(Lexer::new(&format!(" ({ways})")).map(|token| token.owned()));
                index = close + 1;
            } else {
                answered.push(token.clone());
            }
        }
        Ok(answered)
    }

    fn has(&mut self, site: &Site, header: &HeaderName, next: bool) -> Result<bool, Diagnostic> {
        if self.finder.has(&site.found, header, next) {
            return Ok(true);
        }
        if let Some(declared) = self.declared
            && !self.is_dead()
            && self
                .finder
                .may_have_missed(declared, &site.found, header, next)
        {
            let remedy = if declared.sources.is_empty() {
                "generated text sees no folder; give the file with `header`"
            } else {
                "the build did not look for it; list it in `headers`, or if it may be missing, declare this value in `defines`"
            };
            return Err(Diagnostic::error(format!(
                "`__has_include` cannot tell whether `{}` exists, since {remedy}",
                header.path
            )));
        }
        Ok(false)
    }

    /// Whether a macro in `operand` can change unseen.
    fn is_unknowable(&self, operand: &[Token<'static>]) -> bool {
        let macros = &self.conditions.macros;
        HeaderName::parse(operand).is_none()
            && macros
                .reachable(operand)
                .names
                .iter()
                .any(|name| macros.is_untracked(name))
    }

    /// Every header that the operand of an `#include` or a `__has_include` can name.
    pub fn headers(
        &mut self,
        operand: &[Token<'static>],
    ) -> Result<Vec<Alternative<HeaderName>>, Diagnostic> {
        let macros = &self.conditions.macros;
        if HeaderName::parse(operand).is_none() {
            self.exploration.rely_on_macros();
            if self.is_unknowable(operand) {
                return Ok(Vec::new());
            }
        }
        Ok(self.chooser.headers(macros, operand)?)
    }
}

/// Makes harmless whatever still asks about a file.
pub fn unanswered(mut tokens: Vec<Token<'static>>) -> Vec<Token<'static>> {
    for index in 0..tokens.len() {
        if asks(&tokens, index) {
            tokens[index] = tokens[index].with(Kind::Name, UNANSWERED);
        }
    }
    tokens
}
