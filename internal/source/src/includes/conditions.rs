//! Follows a program's conditionals and definitions, deciding what is the same on every device.

use crate::constants::wide;
use crate::includes::driver_names::may_be_predefined;
use crate::includes::formula::Formula;
use crate::includes::known_macros::{KnownMacros, MacroState};
use crate::includes::reachability::Reachability;
use crate::macros::definition::Macro;
use crate::macros::expand::{Expander, Host, Runaway};
use crate::tokens::lexer::{Token, join};
use std::collections::HashMap;

/// What a branch depends on.
#[derive(Clone, Copy)]
pub enum Condition<'t> {
    Expression(&'t [Token<'static>]),
    Defined(&'t str),
    Undefined(&'t str),
    /// The `#ifndef` around a file. `owned` says that nothing but this file touches the macro.
    Guard {
        name: &'t str,
        owned: bool,
    },
    Always,
    Unknown,
}

pub struct Conditionals {
    pub macros: KnownMacros,
    pub reachability: Reachability,
    /// Whether a branch is dead only if the values of macros say so, whatever [`Reachability`] could prove.
    /// Exploring works so: the files that it gathers are digested, so its rule is frozen.
    by_values_alone: bool,
    /// Between two branches: whether one of the earlier ones was taken.
    earlier: Option<bool>,
    /// Undecided expressions by their text and the versions of their macros.
    expressions: HashMap<String, Formula>,
    expander: Expander<'static>,
}

impl Conditionals {
    pub fn new(by_values_alone: bool) -> Self {
        Self {
            macros: KnownMacros::new(),
            reachability: Reachability::new(),
            by_values_alone,
            earlier: None,
            expressions: HashMap::new(),
            expander: Expander::default(),
        }
    }

    pub fn open(&mut self, condition: Condition<'_>) -> Result<(), Runaway> {
        self.reachability.open_chain();
        self.earlier = Some(false);
        self.enter_branch(condition)
    }

    pub fn close(&mut self) {
        self.macros.leave_branch();
        self.reachability.close_chain();
    }

    /// Goes to where the chain's next condition is tested. [`Self::enter_branch`] must follow.
    pub fn leave_branch(&mut self) {
        self.earlier = self.macros.leave_branch();
        self.reachability.leave_branch();
    }

    pub fn enter_branch(&mut self, condition: Condition<'_>) -> Result<(), Runaway> {
        let earlier = self.earlier;
        let is_tested = !self.macros.is_dead() && earlier != Some(true);
        let mut holds = if is_tested {
            self.by_values(condition)?
        } else {
            Some(false)
        };
        let formula = match holds {
            Some(value) => Formula::constant(value),
            None => self.formula(condition)?,
        };
        if !self.by_values_alone {
            holds = self.reachability.decide(formula);
        }
        self.reachability.enter_branch(formula);
        let is_guard = matches!(condition, Condition::Guard { owned: true, .. });
        self.macros.enter_branch(earlier, holds, is_guard);
        Ok(())
    }

    fn by_values(&mut self, condition: Condition<'_>) -> Result<Option<bool>, Runaway> {
        Ok(match condition {
            Condition::Expression(tokens) => self.evaluate(tokens, false)?,
            Condition::Defined(name) => self.macros.is_defined(name),
            Condition::Undefined(name) => self.macros.is_defined(name).map(|defined| !defined),
            Condition::Guard { name, .. } if self.macros.is_defined(name) == Some(true) => {
                Some(false)
            }
            Condition::Always => Some(true),
            Condition::Guard { .. } | Condition::Unknown => None,
        })
    }

    fn formula(&mut self, condition: Condition<'_>) -> Result<Formula, Runaway> {
        Ok(match condition {
            Condition::Expression(tokens) => self.expression(tokens)?,
            Condition::Defined(name) => self.defined(name),
            Condition::Undefined(name) | Condition::Guard { name, .. } => {
                let defined = self.defined(name);
                self.reachability.formulas.not(defined)
            }
            Condition::Always => Formula::TRUE,
            Condition::Unknown => self.reachability.formulas.unknown(None),
        })
    }

    fn defined(&mut self, name: &str) -> Formula {
        if self.macros.is_untracked(name) {
            self.reachability.formulas.unknown(None)
        } else {
            self.reachability.defined(name)
        }
    }

    /// One unknown stands for all uses of an expression, until a macro in it changes.
    fn expression(&mut self, tokens: &[Token<'static>]) -> Result<Formula, Runaway> {
        let reachable = self.macros.reachable(tokens);
        let mut key = join(tokens);
        let mut is_repeatable = !reachable.pastes;
        for name in &reachable.names {
            is_repeatable &= !matches!(&**name, "__LINE__" | "__COUNTER__");
            is_repeatable &= !self.macros.is_restored(name);
            key += &format!("\n{}", self.macros.version(name));
        }
        if is_repeatable && let Some(formula) = self.expressions.get(&key) {
            return Ok(*formula);
        }
        let expected = self.evaluate(tokens, true)?;
        let formula = self.reachability.formulas.unknown(expected);
        self.expressions.insert(key, formula);
        Ok(formula)
    }

    fn evaluate(
        &mut self,
        tokens: &[Token<'static>],
        expecting: bool,
    ) -> Result<Option<bool>, Runaway> {
        let mut host = Certain {
            macros: &self.macros,
            expecting,
            all_certain: true,
        };
        let expanded = self.expander.expand_condition(&mut host, tokens.to_vec())?;
        Ok(if host.all_certain {
            wide::holds(&expanded)
        } else {
            None
        })
    }

    /// Whether `name` is defined on every way to this point.
    pub fn is_surely_defined(&mut self, name: &str) -> bool {
        if let Some(defined) = self.macros.is_defined(name) {
            return defined;
        }
        if self.macros.is_untouched(name) {
            return false;
        }
        let defined = self.defined(name);
        self.reachability.decide(defined) == Some(true)
    }

    /// Takes it that no driver defines `name`, which is an include guard.
    pub fn assume_not_predefined(&mut self, name: &str) {
        if self.macros.is_untouched(name) {
            self.reachability.assume_undefined(name);
        }
    }

    /// Records a `#define` or `#undef`, and returns the number that tells it from the name's others.
    pub fn record(&mut self, name: &str, meaning: Option<Macro<'static>>) -> usize {
        self.reachability
            .set_defined(name, Formula::constant(meaning.is_some()));
        self.macros.record(name, meaning)
    }

    /// For `#pragma pop_macro`, which is not followed.
    pub fn restore(&mut self, name: &str) {
        let defined = self.reachability.formulas.unknown(None);
        self.reachability.set_defined(name, defined);
        self.macros.note_restored(name);
    }
}

struct Certain<'m> {
    macros: &'m KnownMacros,
    /// Whether to take it that the driver defines no macro with an ordinary name.
    expecting: bool,
    all_certain: bool,
}

impl Host<'static> for Certain<'_> {
    fn next_token(&mut self) -> Result<Option<Token<'static>>, Runaway> {
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'static>) -> MacroState {
        if let Some(meaning) = self.macros.certain(&name.text) {
            return meaning.clone();
        }
        let is_expected_undefined = self.expecting
            && self.macros.is_untouched(&name.text)
            && !may_be_predefined(&name.text);
        self.all_certain &= is_expected_undefined || name.is("defined");
        None
    }
}
