//! Lists the device's macros on which a program could depend, in any branch of any conditional.
//!
//! A mention does not count where the program's own `#define` or `#undef` of that name has
//! certainly come first: one that stands earlier in the same branch, or in a branch around it.

use crate::macros::definition::Macro;
use crate::preprocessing::device_macros::{is_well_known, may_be_predefined, may_be_tested_for};
use crate::preprocessing::pasting::{Definition, Pasting};
use crate::tokens::lexer::{Kind, Lexer, Token};
use crate::{Assumptions, Diagnostic, Spliced};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceMacros {
    /// Sorted. An extension that a `#pragma` names is among them.
    pub names: Vec<String>,
    /// Set if `##` could form a device's macro that is not among `names`, with the place of that `##`.
    pub undetermined: Option<Diagnostic>,
}

/// Errs towards listing too many. Leaves out what the standard, or one of `options`, fixes.
pub fn device_macros_used(program: &Spliced, options: &[String]) -> DeviceMacros {
    let mut scan = Scan::default();
    scan.read(program.text());
    let mut names = scan.used;
    // A condition may reach a name through any macro of the program's own.
    let mut pending: Vec<&str> = scan.tested.iter().map(String::as_str).collect();
    let mut reached: HashSet<&str> = pending.iter().copied().collect();
    while let Some(name) = pending.pop() {
        for definition in scan.pasting.definitions_of(name) {
            for token in definition.own_tokens() {
                if reached.insert(&token.text) {
                    pending.push(&token.text);
                }
                if scan.in_bodies.contains(&*token.text) {
                    names.insert(token.text.to_string());
                }
            }
        }
    }
    let pasted = scan.pasting.device_macros();
    names.extend(pasted.names);
    let assumptions = Assumptions::new(options, &[]);
    names.retain(|name| !assumptions.settles(name) && !scan.guards.contains(name));
    DeviceMacros {
        names: names.into_iter().collect(),
        undetermined: pasted.undetermined_at.map(|line| {
            Diagnostic::error("`##` could form the name of a device's macro here")
                .at(program.place_of_line(line, 0))
        }),
    }
}

#[derive(Default)]
struct Scan<'a> {
    used: BTreeSet<String>,
    guards: HashSet<String>,
    /// Every name in a condition.
    tested: HashSet<String>,
    /// Names in macros' bodies that count only if a condition reaches them.
    in_bodies: HashSet<String>,
    /// For each name that the program has defined or undefined: in which branch.
    owned: HashMap<String, Branch>,
    /// For each open `#if`, whether it is certainly taken.
    groups: Vec<bool>,
    /// The numbers of the open branches that may be skipped.
    branches: Vec<usize>,
    branches_seen: usize,
    pasting: Pasting<'a>,
}

/// `None` is the text outside all conditionals; otherwise a depth and a number.
type Branch = Option<(usize, usize)>;

impl<'a> Scan<'a> {
    fn read(&mut self, text: &'a str) {
        let mut lexer = Lexer::new(text);
        let mut at_start_of_file = true;
        while let Some(token) = lexer.next() {
            if !token.starts_directive() {
                at_start_of_file = false;
                self.mention(&token);
                self.pasting.text(token);
                continue;
            }
            let tokens = lexer.rest_of_line();
            let [name, operands @ ..] = &tokens[..] else {
                continue;
            };
            match guard(&tokens, &lexer, at_start_of_file) {
                Some(guard) => self.open_guard(guard),
                None => self.directive(&name.text, operands),
            }
            at_start_of_file = name.is("line") && operands.first().is_some_and(|line| line.is("1"));
        }
        self.pasting.end_use();
    }

    fn directive(&mut self, name: &str, operands: &[Token<'a>]) {
        if !matches!(name, "line" | "pragma") {
            self.pasting.interrupt();
        }
        match (name, operands) {
            ("if" | "ifdef" | "ifndef", _) => {
                self.condition(operands);
                self.open(false);
            }
            ("elif" | "elifdef" | "elifndef" | "else", _) => {
                self.close();
                self.condition(operands);
                self.open(false);
            }
            ("endif", _) => self.close(),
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

    fn open(&mut self, is_certain: bool) {
        self.groups.push(is_certain);
        if !is_certain {
            self.branches_seen += 1;
            self.branches.push(self.branches_seen);
        }
    }

    fn open_guard(&mut self, name: &str) {
        self.guards.insert(name.into());
        self.open(!self.owned.contains_key(name));
    }

    fn close(&mut self) {
        if self.groups.pop() == Some(false) {
            self.branches.pop();
        }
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
            Kind::Name if may_be_predefined(&token.text) && !self.is_owned(&token.text) => {
                self.used.insert(token.text.to_string());
            }
            // The operand of a `_Pragma`, which may reach it through macros.
            Kind::String if token.text.contains("OPENCL") || token.text.contains("push_macro") => {
                let text = token.text.trim_matches('"').replace("\\\"", "\"");
                self.pragma(&Lexer::new(&text).collect::<Vec<_>>());
            }
            _ => {}
        }
    }

    fn condition(&mut self, operands: &[Token<'a>]) {
        for token in operands {
            if token.kind == Kind::Name {
                self.test(&token.text);
            }
        }
        self.pasting.line(operands);
    }

    fn test(&mut self, name: &str) {
        self.tested.insert(name.into());
        if may_be_tested_for(name) && !self.is_owned(name) {
            self.used.insert(name.into());
        }
    }

    fn pragma(&mut self, operands: &[Token<'_>]) {
        match operands {
            [opencl, extension, name, ..] if opencl.is("OPENCL") && extension.is("EXTENSION") => {
                if !name.is("all") {
                    self.used.insert(name.text.to_string());
                }
            }
            // A later `pop_macro` brings the device's definition back.
            [push, _, name, ..] if push.is("push_macro") => self.test(name.text.trim_matches('"')),
            _ => {
                for token in operands.iter().filter(|token| token.kind == Kind::Name) {
                    self.mention(token);
                }
            }
        }
    }

    fn define(&mut self, name: &Token<'a>, rest: &[Token<'a>]) {
        self.own(&name.text);
        let Some(parsed) = Macro::parse(rest) else {
            return;
        };
        let definition = Definition {
            parsed: Rc::new(parsed),
            is_conditional: !self.branches.is_empty(),
        };
        let body = &definition.parsed.body;
        for (index, token) in body.iter().enumerate() {
            let is_pasted =
                |neighbour: usize| body.get(neighbour).is_some_and(|next| next.is("##"));
            let is_parameter = definition.parsed.parameter[index].is_some();
            // A piece stays whole where an empty argument is pasted to it, unless it ends like a mere prefix.
            let is_prefix = is_pasted(index + 1) && token.text.ends_with('_');
            if is_parameter || is_prefix {
                continue;
            }
            self.mention(token);
            if may_be_tested_for(&token.text) && !self.is_owned(&token.text) {
                self.in_bodies.insert(token.text.to_string());
            }
        }
        self.pasting.define(&name.text, definition);
    }
}

/// The name that `directive` tests, if it opens an include guard: the next line defines that name as
/// nothing or as 1, no standard has the name, and it either opens a file or is named like a header.
fn guard<'t>(directive: &'t [Token<'_>], rest: &Lexer<'_>, opens_file: bool) -> Option<&'t str> {
    let words: Vec<&str> = directive.iter().take(7).map(|token| &*token.text).collect();
    let name = match words[..] {
        ["ifndef", name]
        | ["if", "!", "defined", name]
        | ["if", "!", "defined", "(", name, ")"] => name,
        _ => return None,
    };
    let mut rest = rest.clone();
    if !rest.next()?.starts_directive() {
        return None;
    }
    let next = rest.rest_of_line();
    let is_defined_next = match &next[..] {
        [define, defined] => define.is("define") && defined.is(name),
        [define, defined, one] => define.is("define") && defined.is(name) && one.is("1"),
        _ => false,
    };
    let last_word = name.trim_end_matches('_').rsplit('_').next()?;
    let is_named_like_header = ["H", "HPP", "CL", "CLH", "INC", "INCLUDED", "GUARD"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(last_word));
    let is_guard = is_defined_next && !is_well_known(name) && (opens_file || is_named_like_header);
    is_guard.then_some(name)
}
