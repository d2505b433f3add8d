//! Lists which of some macros a program could depend on, in any branch of any conditional.
//!
//! A mention does not count where the program's own `#define` or `#undef` of that name has
//! certainly come first: one that stands earlier in the same branch, or in a branch around it.

mod pasting;
mod sought;
#[cfg(test)]
mod tests;

pub use sought::Sought;

use clbake_data::Place;
use clbake_source::{Kind, Lexer, Macro, Spliced, Token};
use pasting::{Pasting, PastingMacro};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceMacros {
    /// An extension that a `#pragma` names is among them.
    pub names: BTreeSet<String>,
    /// The place of a `##` that could form a name with one of the sought prefixes, which is not among `names`.
    pub undetermined: Option<Place>,
}

/// Errs towards listing too many.
pub fn device_macros_used(program: &Spliced, sought: &Sought) -> DeviceMacros {
    let mut scan = UseScan {
        sought,
        used: BTreeSet::new(),
        owned: HashMap::new(),
        branches: Vec::new(),
        branches_seen: 0,
        pasting: Pasting::default(),
    };
    scan.read(program.text());
    let pasted = scan.pasting.names_among(sought);
    scan.used.extend(pasted.names);
    DeviceMacros {
        names: scan.used,
        undetermined: pasted
            .undetermined_at
            .and_then(|line| program.place_of_line(line, 0)),
    }
}

struct UseScan<'a> {
    sought: &'a Sought,
    used: BTreeSet<String>,
    /// For each name that the program has defined or undefined: in which branch.
    owned: HashMap<String, Branch>,
    /// The numbers of the open branches.
    branches: Vec<usize>,
    branches_seen: usize,
    pasting: Pasting<'a>,
}

/// `None` is the text outside all conditionals; otherwise a depth and a number.
type Branch = Option<(usize, usize)>;

impl<'a> UseScan<'a> {
    fn read(&mut self, text: &'a str) {
        let mut lexer = Lexer::new(text);
        while let Some(token) = lexer.next() {
            if !token.starts_directive() {
                self.mention(&token);
                self.pasting.text(token);
            } else if let [name, operands @ ..] = &lexer.rest_of_line()[..] {
                self.directive(&name.text, operands);
            }
        }
        self.pasting.end_use();
    }

    fn directive(&mut self, name: &str, operands: &[Token<'a>]) {
        if !matches!(name, "line" | "pragma") {
            self.pasting.interrupt();
        }
        match (name, operands) {
            ("if" | "ifdef" | "ifndef", _) => self.open(operands),
            ("elif" | "elifdef" | "elifndef" | "else", _) => {
                self.branches.pop();
                self.open(operands);
            }
            ("endif", _) => {
                self.branches.pop();
            }
            ("define", [name, rest @ ..]) => self.define(name, rest),
            ("undef", [name, ..]) => {
                self.own(&name.text);
                self.pasting.undefine(&name.text);
            }
            ("pragma", _) => {
                self.pragma(operands);
                self.pasting.line(operands);
            }
            _ => {}
        }
    }

    fn open(&mut self, condition: &[Token<'a>]) {
        for token in condition {
            self.mention(token);
        }
        self.pasting.line(condition);
        self.branches_seen += 1;
        self.branches.push(self.branches_seen);
    }

    fn is_owned(&self, name: &str) -> bool {
        match self.owned.get(name) {
            Some(Some((depth, number))) => self.branches.get(*depth) == Some(number),
            Some(None) => true,
            None => false,
        }
    }

    fn own(&mut self, name: &str) {
        if !self.is_owned(name) {
            let branch = self
                .branches
                .last()
                .map(|number| (self.branches.len() - 1, *number));
            self.owned.insert(name.into(), branch);
        }
    }

    fn mention(&mut self, token: &Token<'_>) {
        match token.kind {
            Kind::Name => self.name(&token.text),
            // The operand of a `_Pragma`, which may reach it through macros.
            Kind::String if token.text.contains("OPENCL") || token.text.contains("push_macro") => {
                let text = token.text.trim_matches('"').replace("\\\"", "\"");
                self.pragma(&Lexer::new(&text).collect::<Vec<_>>());
            }
            _ => {}
        }
    }

    fn name(&mut self, name: &str) {
        if self.sought.has(name) && !self.is_owned(name) {
            self.used.insert(name.into());
        }
    }

    fn pragma(&mut self, operands: &[Token<'_>]) {
        match operands {
            [opencl, extension, name, ..] if opencl.is("OPENCL") && extension.is("EXTENSION") => {
                if self.sought.has(&name.text) {
                    self.used.insert(name.text.to_string());
                }
            }
            // A later `pop_macro` brings the device's definition back.
            [push, _, name, ..] if push.is("push_macro") => self.name(name.text.trim_matches('"')),
            _ => {
                for token in operands.iter().filter(|token| token.kind == Kind::Name) {
                    self.name(&token.text);
                }
            }
        }
    }

    fn define(&mut self, name: &Token<'a>, rest: &[Token<'a>]) {
        self.own(&name.text);
        let Some(parsed) = Macro::parse(rest) else {
            return;
        };
        let definition = PastingMacro {
            parsed: Rc::new(parsed),
            is_conditional: !self.branches.is_empty(),
        };
        for token in definition.own_tokens() {
            self.mention(token);
        }
        self.pasting.define(&name.text, definition);
    }
}
