//! Expands a directive's operands with each mix of the definitions that can be in force.
//!
//! Each result comes with an `#if` condition, by which the driver picks the right one.

use crate::includes::directive::is_has_include;
use crate::includes::header_name::HeaderName;
use crate::includes::known_macros::{KnownMacros, MacroState};
use crate::macros::expand::{Expander, Host, Runaway};
use crate::tokens::lexer::Token;
use std::collections::BTreeSet;

/// How many mixes of definitions are tried.
const MAX_MIXES: usize = 256;

pub struct Alternative<T> {
    pub value: T,
    /// `None` if there is no other.
    pub condition: Option<String>,
}

#[derive(Default)]
pub struct Chooser {
    /// Macros whose definitions must leave a [`marker`], because a condition tests it.
    pub marked: BTreeSet<String>,
    expander: Expander<'static>,
}

/// The macro that holds the number of the definition of `name` that the driver took.
pub fn marker(name: &str) -> String {
    format!("CLBAKE_WHICH_{name}")
}

impl Chooser {
    /// Whatever `read` makes of an expansion of `tokens`.
    pub fn alternatives<T>(
        &mut self,
        macros: &KnownMacros,
        tokens: &[Token<'static>],
        read: impl Fn(Vec<Token<'static>>) -> Option<T>,
    ) -> Result<Vec<Alternative<T>>, Runaway> {
        let mut alternatives = Vec::new();
        let mut host = Choosing {
            macros,
            choices: Vec::new(),
        };
        for _ in 0..MAX_MIXES {
            let expanded = self
                .expander
                .expand_around_defined(&mut host, tokens.to_vec())?;
            if let Some(value) = read(expanded) {
                let mut tests = Vec::new();
                for choice in &host.choices {
                    self.marked.insert(choice.name.clone());
                    tests.push(choice.test());
                }
                let condition = (!tests.is_empty()).then(|| tests.join(" && "));
                alternatives.push(Alternative { value, condition });
            }
            if !host.go_to_next_mix() {
                break;
            }
        }
        Ok(alternatives)
    }

    /// Every header that `operand` can name here, each once.
    pub fn headers(
        &mut self,
        macros: &KnownMacros,
        operand: &[Token<'static>],
    ) -> Result<Vec<Alternative<HeaderName>>, Runaway> {
        if let Some(value) = HeaderName::parse(operand) {
            return Ok(vec![Alternative {
                value,
                condition: None,
            }]);
        }
        let mut headers: Vec<Alternative<HeaderName>> = Vec::new();
        for new in self.alternatives(macros, operand, |tokens| HeaderName::parse(&tokens))? {
            match headers.iter_mut().find(|known| known.value == new.value) {
                Some(known) => {
                    if let (Some(either), Some(or)) = (&mut known.condition, new.condition) {
                        *either += &format!(" || {or}");
                    }
                }
                None => headers.push(new),
            }
        }
        Ok(headers)
    }
}

/// A macro with several possible definitions. The last option is the one being tried.
struct MacroChoice {
    name: String,
    options: Vec<(usize, MacroState)>,
}

impl MacroChoice {
    fn test(&self) -> String {
        let name = &self.name;
        match self.options.last() {
            Some((number, Some(_))) => format!("defined({name}) && {} == {number}", marker(name)),
            _ => format!("!defined({name})"),
        }
    }
}

struct Choosing<'m> {
    macros: &'m KnownMacros,
    choices: Vec<MacroChoice>,
}

impl Choosing<'_> {
    /// Returns false after the last mix.
    fn go_to_next_mix(&mut self) -> bool {
        while let Some(last) = self.choices.last_mut() {
            last.options.pop();
            if !last.options.is_empty() {
                return true;
            }
            self.choices.pop();
        }
        false
    }
}

impl Host<'static> for Choosing<'_> {
    fn next_token(&mut self) -> Result<Option<Token<'static>>, Runaway> {
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'static>) -> MacroState {
        // A program defines it only as a stand-in, for compilers that lack it.
        if is_has_include(name) {
            return None;
        }
        // Its marker may be stale, so the driver must expand it.
        if self.macros.is_untracked(&name.text) {
            return None;
        }
        if let Some(choice) = self.choices.iter().find(|choice| name.is(&choice.name)) {
            return choice.options.last()?.1.clone();
        }
        let options = self.macros.options(&name.text);
        let meaning = options.last()?.1.clone();
        if options.len() > 1 {
            self.choices.push(MacroChoice {
                name: name.text.to_string(),
                options,
            });
        }
        meaning
    }
}
