//! The C preprocessor, over a spliced program, noting which tokens depend on the device.

use crate::constants::wide;
use crate::macros::definition::Macro;
use crate::macros::expand::{Expander, Host, Runaway};
use crate::preprocessing::assumptions::Agreement;
use crate::preprocessing::device_macros::{is_device_macro, is_in_closed_family};
use crate::tokens::lexer::{Kind, Lexer, Token, join};
use crate::{Assumptions, Branches, Spliced};
use clbake_data::Diagnostic;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// Conditionals around a kernel beyond this many are not followed.
const MAX_FOLLOWED_NESTING: usize = 64;

/// How to decide conditionals.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    /// As on the typical device, except that these branches are taken instead of their siblings.
    Typical(&'a [Turn]),
    /// As a driver reported.
    Reported(&'a Branches),
    /// Every branch that some device could take, one after another. Past the end of such a branch,
    /// a macro that it defined stays a name, since it has several meanings.
    Every,
}

/// One branch of a conditional, by the offsets of the `#if` and of the branch's own directive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Turn {
    chain: usize,
    branch: usize,
}

/// What a name means to the preprocessor.
pub enum Meaning<'a> {
    Undefined,
    UpToDevice,
    FunctionLike,
    Tokens(Vec<Token<'a>>),
}

#[derive(Clone, Default)]
struct Slot<'a> {
    definition: Option<Rc<Macro<'a>>>,
    may_be_undefined: bool,
    varies: bool,
    /// Of the program's last `#define`.
    line: Option<usize>,
    only_in_conditions: bool,
    /// The offset of the innermost branch that the device decides, around the last `#define`.
    device_branch: Option<usize>,
}

struct Chain {
    /// The offsets of the `#if` and of the current branch.
    first: usize,
    current: usize,
    /// Whether the text around the chain is read.
    outer_active: bool,
    outer_on_device: bool,
    active: bool,
    taken: bool,
    /// Whether the device decides this branch, or one around it.
    on_device: bool,
    /// Whether the device has a say in the chain's own conditions so far.
    asks_device: bool,
    /// The condition of each branch up to the one taken.
    conditions: Vec<String>,
}

/// The reading of directives; [`Preprocessor`] adds the expansion of macros.
struct Directives<'a> {
    lexer: Lexer<'a>,
    choice: Choice<'a>,
    macros: HashMap<Cow<'a, str>, Slot<'a>>,
    pushed: HashMap<String, Vec<Slot<'a>>>,
    chains: Vec<Chain>,
    /// For conditions, which are expanded while the text's own expansion waits.
    conditions: Expander<'a>,
    /// Whether the tokens looked up since this was last cleared depend on the device.
    met_device_macro: bool,
    in_condition: bool,
    /// Whether even the macros that are only for conditions are expanded everywhere.
    expands_all: bool,
    is_plain_c: bool,
    /// If the device could have tokens before the next one: whether they end a declaration.
    gap: Option<bool>,
    file: Cow<'a, str>,
    line_shift: usize,
    counter: usize,
    /// Whether an `#error` was read that no device can avoid.
    met_error: bool,
    hidden_kernels: Vec<Vec<Turn>>,
    /// Under [`Choice::Every`]: each `#define` that was read.
    definitions: Vec<Definition<'a>>,
}

/// A macro's name, and one of its meanings.
pub type Definition<'a> = (Cow<'a, str>, Rc<Macro<'a>>);

pub struct Preprocessor<'a> {
    directives: Directives<'a>,
    expander: Expander<'a>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(text: &'a str, assumptions: &Assumptions, choice: Choice<'a>) -> Self {
        let mut macros = HashMap::new();
        for assumed in &assumptions.macros {
            let tokens: Vec<Token<'a>> = Lexer::new(&format!("{} {}", assumed.head, assumed.value))
                .map(|token| token.owned())
                .collect();
            if let [name, rest @ ..] = &tokens[..] {
                let definition = Macro::parse(rest).map(Rc::new);
                macros.insert(
                    name.text.clone(),
                    Slot {
                        definition,
                        may_be_undefined: matches!(
                            assumed.agreement,
                            Agreement::Value | Agreement::None
                        ),
                        varies: matches!(assumed.agreement, Agreement::Defined | Agreement::None),
                        line: None,
                        only_in_conditions: assumed.only_in_conditions,
                        device_branch: None,
                    },
                );
            }
        }
        let directives = Directives {
            lexer: Lexer::new(text),
            choice,
            macros,
            pushed: HashMap::new(),
            chains: Vec::new(),
            conditions: Expander::default(),
            met_device_macro: false,
            in_condition: false,
            expands_all: false,
            is_plain_c: assumptions.is_plain_c,
            gap: None,
            file: "\"\"".into(),
            line_shift: 0,
            counter: 0,
            met_error: false,
            hidden_kernels: Vec::new(),
            definitions: Vec::new(),
        };
        Self {
            directives,
            expander: Expander::default(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Token<'a>>, Runaway> {
        let Some(mut token) = self.expander.next(&mut self.directives)? else {
            return Ok(None);
        };
        if token.is("_Pragma") {
            let mut operand = || self.expander.next(&mut self.directives);
            let (_open, Some(text), _close) = (operand()?, operand()?, operand()?) else {
                return Ok(None);
            };
            token = token.with(Kind::Pragma, text.text.trim_matches('"').to_string());
        }
        if matches!(token.kind, Kind::Pragma) {
            self.expand_pack(&mut token)?;
        }
        Ok(Some(token))
    }

    /// Compilers expand the operands of `#pragma pack`.
    fn expand_pack(&mut self, pragma: &mut Token<'a>) -> Result<(), Runaway> {
        let Some(operands) = pragma.text.trim_start().strip_prefix("pack") else {
            return Ok(());
        };
        let mut operands: Vec<Token<'a>> =
            Lexer::new(operands).map(|token| token.owned()).collect();
        for operand in &mut operands {
            operand.line = pragma.line;
        }
        let expanded = self.directives.expand_condition(operands)?;
        pragma.dependence.varies |= expanded.iter().any(|token| token.dependence.varies);
        pragma.text = format!("pack{}", join(&expanded)).into();
        Ok(())
    }

    /// What `name` expands to, once the whole text has been read.
    pub fn meaning_of(&mut self, name: &str) -> Result<Meaning<'a>, Runaway> {
        let Some(slot) = self.directives.macros.get(name) else {
            return Ok(Meaning::Undefined);
        };
        match &slot.definition {
            _ if slot.varies => return Ok(Meaning::UpToDevice),
            None => return Ok(Meaning::Undefined),
            Some(definition) if definition.arity.is_some() => return Ok(Meaning::FunctionLike),
            Some(_) => {}
        }
        let name = Lexer::new(name).map(|token| token.owned()).collect();
        let tokens = self.directives.expand_condition(name)?;
        if tokens.iter().any(|token| token.dependence.varies) {
            return Ok(Meaning::UpToDevice);
        }
        Ok(Meaning::Tokens(tokens))
    }

    /// The condition under which a device reads the text that was last handed out, if it has a say.
    pub fn device_condition(&self) -> Option<String> {
        let mut terms = Vec::new();
        for chain in self
            .directives
            .chains
            .iter()
            .rev()
            .take(MAX_FOLLOWED_NESTING)
        {
            if chain.asks_device
                && let Some((own, earlier)) = chain.conditions.split_last()
            {
                terms.push(format!("({own})"));
                terms.extend(
                    earlier
                        .iter()
                        .rev()
                        .map(|condition| format!("!({condition})")),
                );
            }
        }
        terms.reverse();
        (!terms.is_empty()).then(|| terms.join(" && "))
    }

    /// The macros that the program has defined, and not undefined again.
    pub fn own_macros(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (name, slot) in &self.directives.macros {
            if slot.line.is_some() && slot.definition.is_some() {
                names.insert(name.to_string());
            }
        }
        names
    }

    pub fn line_of_macro(&self, name: &str) -> Option<usize> {
        self.directives.macros.get(name)?.line
    }

    /// For each skipped branch in which some device could find a kernel: how to get there.
    pub fn into_hidden_kernels(self) -> Vec<Vec<Turn>> {
        self.directives.hidden_kernels
    }

    /// Whether `name` is a macro that [`Choice::Every`] leaves unexpanded here.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        let slot = self.directives.macros.get(name);
        slot.is_some_and(|slot| self.directives.is_ambiguous(slot))
    }

    pub fn into_definitions(self) -> Vec<Definition<'a>> {
        self.directives.definitions
    }
}

impl<'a> Directives<'a> {
    fn is_active(&self) -> bool {
        self.chains.last().is_none_or(|chain| chain.active)
    }

    fn is_on_device(&self) -> bool {
        self.chains.last().is_some_and(|chain| chain.on_device)
    }

    fn is_ambiguous(&self, slot: &Slot<'_>) -> bool {
        let has_ended = |branch: usize| self.chains.iter().all(|chain| chain.current != branch);
        matches!(self.choice, Choice::Every) && slot.device_branch.is_some_and(has_ended)
    }

    /// Obeys one directive. A `#pragma` is handed on as a token.
    fn directive(&mut self, hash: &Token<'a>) -> Result<Option<Token<'a>>, Runaway> {
        let tokens = self.lexer.rest_of_line();
        let [name, operands @ ..] = &tokens[..] else {
            return Ok(None);
        };
        match (&*name.text, operands) {
            ("if" | "ifdef" | "ifndef", _) => {
                let (outer_active, outer_on_device) = (self.is_active(), self.is_on_device());
                let first = hash.offset;
                self.chains.push(Chain {
                    first,
                    current: first,
                    outer_active,
                    outer_on_device,
                    active: false,
                    taken: false,
                    on_device: outer_on_device,
                    asks_device: false,
                    conditions: Vec::new(),
                });
                self.branch(hash, &name.text, operands)?;
            }
            ("elif" | "elifdef" | "elifndef" | "else", _) => {
                self.branch(hash, &name.text[2..], operands)?
            }
            ("endif", _) => drop(self.chains.pop()),
            ("define" | "undef", [macro_name, rest @ ..]) => {
                self.define(macro_name, name.is("define").then_some(rest))
            }
            _ if !self.is_active() => {}
            ("error", _) => self.met_error |= !self.is_on_device(),
            ("line", _) => self.set_line(operands)?,
            ("pragma", [action, _, quoted, _])
                if action.is("push_macro") || action.is("pop_macro") =>
            {
                let name = quoted.text.trim_matches('"');
                let stack = self.pushed.entry(name.into()).or_default();
                if action.is("push_macro") {
                    stack.push(self.macros.get(name).cloned().unwrap_or_default());
                } else if let Some(slot) = stack.pop() {
                    self.macros.insert(name.to_string().into(), slot);
                }
            }
            ("pragma", _) => return Ok(Some(hash.with(Kind::Pragma, join(operands)))),
            _ => {}
        }
        Ok(None)
    }

    fn set_line(&mut self, operands: &[Token<'a>]) -> Result<(), Runaway> {
        let operands = self.expand_condition(operands.to_vec())?;
        if let Some(number) = operands.first() {
            let number: usize = number.text.parse().unwrap_or(0);
            self.line_shift = number.wrapping_sub(self.lexer.line);
        }
        if let Some(file) = operands.get(1) {
            self.file = file.text.clone();
        }
        Ok(())
    }

    fn define(&mut self, name: &Token<'a>, definition: Option<&[Token<'a>]>) {
        let (active, on_device) = (self.is_active(), self.is_on_device());
        if active || on_device {
            let slot = self.macros.entry(name.text.clone()).or_default();
            slot.varies = on_device;
            slot.may_be_undefined = on_device;
            if active {
                slot.line = Some(name.line);
                slot.only_in_conditions = false;
                slot.definition = definition.and_then(Macro::parse).map(Rc::new);
                if matches!(self.choice, Choice::Every) {
                    let deciding = self.chains.iter().rfind(|chain| chain.asks_device);
                    slot.device_branch = deciding.map(|chain| chain.current);
                    if let Some(parsed) = &slot.definition {
                        self.definitions.push((name.text.clone(), parsed.clone()));
                    }
                }
            }
        }
    }

    fn branch(
        &mut self,
        hash: &Token<'a>,
        test: &str,
        operands: &[Token<'a>],
    ) -> Result<(), Runaway> {
        let Some(mut chain) = self.chains.pop() else {
            return Ok(());
        };
        let undecided = chain.outer_active && !chain.taken;
        self.met_device_macro = false;
        let holds = match self.choice {
            Choice::Reported(taken) => taken.contains(&hash.offset),
            Choice::Typical(forced) if forced.iter().any(|turn| turn.chain == chain.first) => {
                self.met_device_macro = true;
                forced.iter().any(|turn| turn.branch == hash.offset)
            }
            Choice::Typical(_) | Choice::Every => undecided && self.holds(test, operands)?,
        };
        let may_go_either_way = matches!(self.choice, Choice::Every) && self.met_device_macro;
        chain.on_device |= self.met_device_macro;
        chain.asks_device |= self.met_device_macro;
        if undecided {
            chain.conditions.push(as_expression(test, operands));
        }
        chain.current = hash.offset;
        chain.active = undecided && (holds || may_go_either_way);
        chain.taken |= chain.active && !may_go_either_way;
        self.chains.push(chain);
        Ok(())
    }

    fn holds(&mut self, test: &str, operands: &[Token<'a>]) -> Result<bool, Runaway> {
        match (test, operands) {
            ("if", _) => {
                let tokens = self.expand_condition(self.answer_defined(operands))?;
                self.met_device_macro |= tokens.iter().any(|token| token.dependence.varies);
                Ok(wide::holds(&tokens).unwrap_or(false))
            }
            ("ifdef" | "ifndef", [name, ..]) => {
                let (defined, varies) = self.is_defined(&name.text);
                self.met_device_macro = varies && !(test == "ifndef" && self.is_guard(&name.text));
                Ok(defined == (test == "ifdef"))
            }
            _else => Ok(true),
        }
    }

    fn expand_condition(&mut self, tokens: Vec<Token<'a>>) -> Result<Vec<Token<'a>>, Runaway> {
        let mut expander = std::mem::take(&mut self.conditions);
        self.in_condition = true;
        let expanded = expander.expand_condition(self, tokens);
        self.in_condition = false;
        self.conditions = expander;
        expanded
    }

    /// Replaces each plain `defined(X)`, which can be the same on all devices where the value of X is not.
    fn answer_defined(&self, mut tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut answered = Vec::new();
        loop {
            let (name, rest) = match tokens {
                [defined, open, name, _, rest @ ..] if defined.is("defined") && open.is("(") => {
                    (name, rest)
                }
                [defined, name, rest @ ..] if defined.is("defined") => (name, rest),
                [other, rest @ ..] => {
                    answered.push(other.clone());
                    tokens = rest;
                    continue;
                }
                [] => return answered,
            };
            let (defined, varies) = self.is_defined(&name.text);
            let mut answer = name.with(Kind::Number, if defined { "1" } else { "0" });
            answer.dependence.varies = varies && !self.is_guard(&name.text);
            answered.push(answer);
            tokens = rest;
        }
    }

    /// Whether `name` is defined, and whether another device could disagree.
    fn is_defined(&self, name: &str) -> (bool, bool) {
        match self.macros.get(name) {
            Some(slot) => (slot.definition.is_some(), slot.may_be_undefined),
            None if matches!(
                name,
                "__LINE__" | "__FILE__" | "__COUNTER__" | "__has_include"
            ) =>
            {
                (true, false)
            }
            None => (false, self.is_left_to_device(name)),
        }
    }

    fn is_left_to_device(&self, name: &str) -> bool {
        is_device_macro(name) || !self.is_plain_c && is_in_closed_family(name)
    }

    /// Whether the next line defines `name`, as in an include guard such as `__COMMON_H__`.
    fn is_guard(&self, name: &str) -> bool {
        let next = self.lexer.clone().take(3).map(|token| token.text);
        name.starts_with("__") && !self.macros.contains_key(name) && next.eq(["#", "define", name])
    }

    /// Notes a token that this device skips and another could read.
    fn skip(&mut self, token: &Token<'a>) {
        self.gap = Some(token.is(";") || token.is("}"));
        let is_kernel = |token: &Token<'_>| token.is("kernel") || token.is("__kernel");
        let slot = self.macros.get(&token.text);
        let expands_to_kernel = match slot.and_then(|slot| slot.definition.as_ref()) {
            Some(definition) => definition.body.iter().any(is_kernel),
            None => false,
        };
        if !is_kernel(token) && !expands_to_kernel {
            return;
        }
        let mut way = Vec::new();
        for chain in self.chains.iter().rev().take(MAX_FOLLOWED_NESTING) {
            if !chain.on_device {
                break;
            }
            if chain.outer_active || !chain.outer_on_device {
                way.push(Turn {
                    chain: chain.first,
                    branch: chain.current,
                });
            }
        }
        if self.hidden_kernels.last() != Some(&way) {
            self.hidden_kernels.push(way);
        }
    }
}

impl<'a> Host<'a> for Directives<'a> {
    fn next_token(&mut self) -> Result<Option<Token<'a>>, Runaway> {
        while let Some(mut token) = self.lexer.next() {
            if token.starts_directive() {
                match self.directive(&token)? {
                    Some(pragma) => token = pragma,
                    None => continue,
                }
            }
            let (active, on_device) = self
                .chains
                .last()
                .map_or((true, false), |chain| (chain.active, chain.on_device));
            if active {
                token.dependence.conditional = on_device;
                if let Some(ends_declaration) = self.gap.take() {
                    token.dependence.after_gap = true;
                    token.dependence.varies = !ends_declaration;
                }
                return Ok(Some(token));
            }
            if on_device {
                self.skip(&token);
            }
        }
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'a>) -> Option<Rc<Macro<'a>>> {
        if let Some(slot) = self.macros.get(&name.text) {
            if slot.only_in_conditions && !self.in_condition && !self.expands_all {
                return None;
            }
            name.dependence.varies |= slot.varies;
            if !self.in_condition && self.is_ambiguous(slot) {
                return None;
            }
            return slot.definition.clone();
        }
        match &*name.text {
            "__LINE__" => {
                *name = name.with(
                    Kind::Number,
                    name.line.wrapping_add(self.line_shift).to_string(),
                )
            }
            "__FILE__" => *name = name.with(Kind::String, self.file.clone()),
            "__COUNTER__" => {
                *name = name.with(Kind::Number, self.counter.to_string());
                self.counter += 1;
            }
            other => name.dependence.varies |= self.in_condition && self.is_left_to_device(other),
        }
        None
    }
}

/// The condition of a branch, as `#if` would take it.
fn as_expression(test: &str, operands: &[Token<'_>]) -> String {
    match (test, operands) {
        ("if", _) => join(operands),
        ("ifdef", [name, ..]) => format!("defined({})", name.text),
        ("ifndef", [name, ..]) => format!("!defined({})", name.text),
        _else => "1".into(),
    }
}

pub fn refusal(program: &Spliced, runaway: &Runaway) -> Diagnostic {
    Diagnostic::error(runaway.message()).at(program.place_of_line(runaway.line, 0))
}

/// Whether every device would stop at an `#error`.
#[inline]
pub fn reaches_error(program: &Spliced, assumptions: &Assumptions) -> bool {
    let mut preprocessor = Preprocessor::new(program.text(), assumptions, Choice::Typical(&[]));
    while !preprocessor.directives.met_error && matches!(preprocessor.next(), Ok(Some(_))) {}
    preprocessor.directives.met_error
}

/// The text of every token on the typical device, without pragmas: for comparing with other compilers.
#[inline]
pub fn preprocessed_tokens(
    program: &Spliced,
    assumptions: &Assumptions,
) -> Result<Vec<String>, Diagnostic> {
    let mut preprocessor = Preprocessor::new(program.text(), assumptions, Choice::Typical(&[]));
    preprocessor.directives.expands_all = true;
    let mut texts = Vec::new();
    while let Some(token) = preprocessor
        .next()
        .map_err(|runaway| refusal(program, &runaway))?
    {
        if token.kind != Kind::Pragma {
            texts.push(token.text.into_owned());
        }
    }
    Ok(texts)
}
