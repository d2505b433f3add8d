//! Under which condition a driver reaches each point of a program, and has each macro defined there.
//!
//! This is what shows that a header is already in on every way to an include.

use crate::includes::driver_names::may_be_predefined;
use crate::includes::formula::{Formula, Formulas};
use std::collections::HashMap;

/// An `#if` with its `#elif`s and `#else`.
struct ReachabilityChain {
    outside: Formula,
    /// When none of the branches so far is taken.
    rest: Formula,
}

pub struct Reachability {
    pub formulas: Formulas,
    here: Formula,
    chains: Vec<ReachabilityChain>,
    defined: HashMap<String, Formula>,
    /// What is taken to be true of every driver.
    assumed: Formula,
}

impl Reachability {
    pub fn new() -> Self {
        Self {
            formulas: Formulas::new(),
            here: Formula::TRUE,
            chains: Vec::new(),
            defined: HashMap::new(),
            assumed: Formula::TRUE,
        }
    }

    /// Whether every driver gets here.
    pub fn is_certain(&self) -> bool {
        self.here == Formula::TRUE
    }

    /// Whether only a driver that defines a macro with an ordinary name gets here.
    pub fn is_unexpected(&self) -> bool {
        self.formulas.expected(self.here) == Some(false)
    }

    pub fn defined(&mut self, name: &str) -> Formula {
        if let Some(formula) = self.defined.get(name) {
            return *formula;
        }
        let expected = if may_be_predefined(name) {
            None
        } else {
            Some(false)
        };
        let formula = self.formulas.unknown(expected);
        self.defined.insert(name.into(), formula);
        formula
    }

    pub fn set_defined(&mut self, name: &str, value: Formula) {
        let mut after = value;
        if !self.is_certain() {
            let before = self.defined(name);
            after = self.formulas.choose(self.here, value, before);
        }
        self.defined.insert(name.into(), after);
    }

    /// Takes it that no driver defines `name`, which the program has not defined so far.
    pub fn assume_undefined(&mut self, name: &str) {
        if let Some(tested) = self.defined.insert(name.into(), Formula::FALSE) {
            self.assumed = self.formulas.and_not(self.assumed, tested);
        }
    }

    /// The value of `condition`, if it is the same on every way to this point.
    pub fn decide(&mut self, condition: Formula) -> Option<bool> {
        if condition == Formula::TRUE || condition == Formula::FALSE {
            return Some(condition == Formula::TRUE);
        }
        let here = self.formulas.and(self.here, self.assumed);
        if self.formulas.and_not(here, condition) == Formula::FALSE {
            Some(true)
        } else if self.formulas.and(here, condition) == Formula::FALSE {
            Some(false)
        } else {
            None
        }
    }

    pub fn open_chain(&mut self) {
        let here = self.here;
        self.chains.push(ReachabilityChain {
            outside: here,
            rest: here,
        });
    }

    pub fn enter_branch(&mut self, condition: Formula) {
        if let Some(chain) = self.chains.last_mut() {
            self.here = self.formulas.and(chain.rest, condition);
            chain.rest = self.formulas.and_not(chain.rest, condition);
        }
    }

    /// Goes to where the chain's next condition is tested.
    pub fn leave_branch(&mut self) {
        if let Some(chain) = self.chains.last() {
            self.here = chain.rest;
        }
    }

    pub fn close_chain(&mut self) {
        if let Some(chain) = self.chains.pop() {
            self.here = chain.outside;
        }
    }
}
