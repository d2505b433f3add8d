//! Macro expansion, as the C standard describes it.

use crate::macros::definition::Macro;
use crate::tokens::lexer::{Kind, Lexer, Token, closing};
use std::rc::Rc;

/// Tokens that one use of a macro may make, counting every step on the way.
const MAX_TOKENS_PER_USE: usize = 2_000_000;
/// Tokens that all uses in a program may make.
const MAX_TOKENS: usize = 100_000_000;
const MAX_NESTED_ARGUMENTS: usize = 200;

/// Where an expander gets its text and its macros.
pub trait Host<'a> {
    fn next_token(&mut self) -> Result<Option<Token<'a>>, Runaway>;
    /// The macro that `name` names. May rewrite the token, as for `__LINE__`.
    fn look_up(&mut self, name: &mut Token<'a>) -> Option<Rc<Macro<'a>>>;
}

/// An expansion passed a limit.
#[derive(Debug)]
pub struct Runaway {
    pub name: String,
    pub line: usize,
}

impl Runaway {
    pub fn message(&self) -> String {
        format!(
            "runaway expansion of the macro `{}`: the limits are {MAX_TOKENS_PER_USE} tokens for one use, \
             {MAX_TOKENS} for a program, and {MAX_NESTED_ARGUMENTS} nested arguments",
            self.name
        )
    }
}

struct Expansion<'a> {
    tokens: std::vec::IntoIter<Token<'a>>,
    /// `None` for a list that is expanded by itself, which reading never passes.
    of: Option<Rc<Macro<'a>>>,
}

impl Drop for Expansion<'_> {
    fn drop(&mut self) {
        if let Some(definition) = &self.of {
            definition.expanding.set(false);
        }
    }
}

#[derive(Default)]
pub struct Expander<'a> {
    frames: Vec<Expansion<'a>>,
    peeked: Option<Token<'a>>,
    outermost: Option<Token<'a>>,
    made: usize,
    made_before_use: usize,
    depth: usize,
    /// What a macro that expanded to nothing leaves to the next token.
    owed_space: bool,
    owed_variation: bool,
}

impl<'a> Expander<'a> {
    pub fn next(&mut self, host: &mut dyn Host<'a>) -> Result<Option<Token<'a>>, Runaway> {
        loop {
            let Some(mut token) = self.unexpanded(host)? else {
                return Ok(None);
            };
            token.spaced |= self.owed_space;
            token.dependence.varies |= self.owed_variation;
            self.owed_space = false;
            self.owed_variation = false;
            if !matches!(token.kind, Kind::Name) || token.painted {
                return Ok(Some(token));
            }
            let Some(definition) = host.look_up(&mut token) else {
                return Ok(Some(token));
            };
            token.painted = definition.expanding.get();
            if token.painted || !self.enter(host, &token, definition)? {
                return Ok(Some(token));
            }
        }
    }

    /// Expands `tokens` as if they were the whole text.
    pub fn expand_list(
        &mut self,
        host: &mut dyn Host<'a>,
        tokens: Vec<Token<'a>>,
    ) -> Result<Vec<Token<'a>>, Runaway> {
        let base = self.frames.len();
        self.frames.push(Expansion {
            tokens: tokens.into_iter(),
            of: None,
        });
        self.depth += 1;
        let mut expanded = Vec::new();
        let result = loop {
            match self.spend(0).and_then(|()| self.next(host)) {
                Ok(Some(token)) => expanded.push(token),
                Ok(None) => break Ok(expanded),
                Err(runaway) => break Err(runaway),
            }
        };
        self.depth -= 1;
        self.frames.truncate(base);
        self.owed_space = false;
        result
    }

    /// Expands the condition of an `#if`, in which `defined` shields its operand.
    pub fn expand_condition(
        &mut self,
        host: &mut dyn Host<'a>,
        tokens: Vec<Token<'a>>,
    ) -> Result<Vec<Token<'a>>, Runaway> {
        self.expand_operands(host, tokens, true)
    }

    /// Like [`Self::expand_condition`], but leaves each `defined X` for a later reader to answer.
    pub fn expand_around_defined(
        &mut self,
        host: &mut dyn Host<'a>,
        tokens: Vec<Token<'a>>,
    ) -> Result<Vec<Token<'a>>, Runaway> {
        let expanded = self.expand_operands(host, tokens, false);
        // After a runaway, the macros that were being expanded must be usable again.
        self.frames.clear();
        self.peeked = None;
        expanded
    }

    fn expand_operands(
        &mut self,
        host: &mut dyn Host<'a>,
        tokens: Vec<Token<'a>>,
        answer_defined: bool,
    ) -> Result<Vec<Token<'a>>, Runaway> {
        self.frames.push(Expansion {
            tokens: tokens.into_iter(),
            of: None,
        });
        self.outermost = None;
        self.made_before_use = self.made;
        let mut expanded = Vec::new();
        while let Some(token) = self.next(host)? {
            if !token.is("defined") {
                expanded.push(token);
                continue;
            }
            let mut operand = self.unexpanded(host)?;
            if operand.as_ref().is_some_and(|open| open.is("(")) {
                operand = self.unexpanded(host)?;
                self.unexpanded(host)?;
            }
            let Some(mut name) = operand else { break };
            if !answer_defined {
                expanded.extend([token, name.owned()]);
                continue;
            }
            let defined = host.look_up(&mut name).is_some() || name.kind != Kind::Name;
            name.dependence.varies |= token.dependence.varies;
            expanded.push(name.with(Kind::Number, if defined { "1" } else { "0" }));
        }
        self.frames.clear();
        Ok(expanded)
    }

    fn unexpanded(&mut self, host: &mut dyn Host<'a>) -> Result<Option<Token<'a>>, Runaway> {
        if self.peeked.is_some() {
            return Ok(self.peeked.take());
        }
        while let Some(frame) = self.frames.last_mut() {
            let token = frame.tokens.next();
            if token.is_some() || frame.of.is_none() {
                return Ok(token);
            }
            self.frames.pop();
        }
        host.next_token()
    }

    fn spend(&mut self, tokens: usize) -> Result<(), Runaway> {
        self.made += tokens;
        if self.made - self.made_before_use <= MAX_TOKENS_PER_USE
            && self.made <= MAX_TOKENS
            && self.depth <= MAX_NESTED_ARGUMENTS
        {
            return Ok(());
        }
        let (name, line) = self
            .outermost
            .as_ref()
            .map(|name| (name.text.to_string(), name.line))
            .unwrap_or_default();
        Err(Runaway { name, line })
    }

    /// Starts the expansion, unless this is a function-like macro with no arguments after it.
    fn enter(
        &mut self,
        host: &mut dyn Host<'a>,
        name: &Token<'a>,
        definition: Rc<Macro<'a>>,
    ) -> Result<bool, Runaway> {
        if self.frames.is_empty() || self.outermost.is_none() {
            self.outermost = Some(name.clone());
            self.made_before_use = self.made;
        }
        let mut arguments = Vec::new();
        if let Some(arity) = definition.arity {
            self.peeked = self.unexpanded(host)?;
            if self.peeked.take_if(|next| next.is("(")).is_none() {
                return Ok(false);
            }
            arguments = self.arguments(host, arity, definition.variadic)?;
        }
        let mut tokens = self.substitute(host, &definition, &arguments)?;
        for token in &mut tokens {
            token.offset = name.offset;
            token.line = name.line;
            token.starts_line = false;
            token.dependence.conditional |= name.dependence.conditional;
            token.dependence.varies |= name.dependence.varies;
        }
        if let Some(first) = tokens.first_mut() {
            first.spaced = false;
            first.dependence.after_gap |= name.dependence.after_gap;
        }
        self.owed_space = name.spaced;
        self.owed_variation = name.dependence.varies;
        definition.expanding.set(true);
        self.frames.push(Expansion {
            tokens: tokens.into_iter(),
            of: Some(definition),
        });
        Ok(true)
    }

    fn arguments(
        &mut self,
        host: &mut dyn Host<'a>,
        arity: usize,
        variadic: bool,
    ) -> Result<Vec<Vec<Token<'a>>>, Runaway> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        while let Some(mut token) = self.unexpanded(host)? {
            self.spend(1)?;
            match (token.kind, &*token.text) {
                (Kind::Punct, ")") if depth == 0 => break,
                (Kind::Punct, ",") if depth == 0 && !(variadic && arguments.len() + 1 == arity) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                (Kind::Punct, "(") => depth += 1,
                (Kind::Punct, ")") => depth -= 1,
                (Kind::Name, _) if !self.frames.is_empty() => {
                    token.painted |= host
                        .look_up(&mut token)
                        .is_some_and(|found| found.expanding.get());
                }
                _ => {}
            }
            current.push(token);
        }
        arguments.push(current);
        // A wrong count is the driver's to report.
        arguments.resize(arity, Vec::new());
        self.spend(arity)?;
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        host: &mut dyn Host<'a>,
        definition: &Macro<'a>,
        arguments: &[Vec<Token<'a>>],
    ) -> Result<Vec<Token<'a>>, Runaway> {
        let body = &definition.body;
        let no_variadic_arguments = arguments.last().is_none_or(Vec::is_empty);
        let mut expanded: Vec<Option<Vec<Token<'a>>>> = vec![None; arguments.len()];
        let mut out: Vec<Token<'a>> = Vec::with_capacity(body.len());
        let mut pasting = false;
        let mut left_is_empty = true;
        // The bracket that closes the `__VA_OPT__` being read.
        let mut optional_end = None;
        let mut index = 0;
        while index < body.len() {
            let token = &body[index];
            let start = out.len();
            index += 1;
            if let Some(parameter) = definition.parameter[index - 1] {
                let argument = &arguments[parameter];
                let is_variadic = definition.variadic && parameter + 1 == arguments.len();
                // GNU's `, ## __VA_ARGS__` drops the comma when there are no arguments.
                if pasting
                    && is_variadic
                    && !left_is_empty
                    && out.last().is_some_and(|left| left.is(","))
                {
                    if argument.is_empty() {
                        out.pop();
                    }
                    out.extend_from_slice(argument);
                    self.spend(argument.len())?;
                    pasting = false;
                    left_is_empty = argument.is_empty();
                    continue;
                }
                if pasting || body.get(index).is_some_and(|next| next.is("##")) {
                    out.extend_from_slice(argument);
                } else {
                    if expanded[parameter].is_none() {
                        expanded[parameter] = Some(self.expand_list(host, argument.clone())?);
                    }
                    out.extend_from_slice(expanded[parameter].as_deref().unwrap_or_default());
                }
                if let Some(first) = out.get_mut(start) {
                    first.spaced = token.spaced;
                }
            } else if token.is("##") {
                pasting = true;
                continue;
            } else if token.is("#")
                && let Some(Some(parameter)) = definition.parameter.get(index)
            {
                let text = stringify(&arguments[*parameter]);
                self.spend(text.len())?;
                out.push(token.with(Kind::String, text));
                index += 1;
            } else if definition.variadic && token.is("__VA_OPT__") {
                optional_end = closing(body, index);
                self.spend(optional_end.unwrap_or(body.len()) - index)?;
                index = match optional_end {
                    Some(end) if no_variadic_arguments => end + 1,
                    _ => index + 1,
                };
                continue;
            } else if optional_end == Some(index - 1) {
                continue;
            } else {
                out.push(token.clone());
            }
            let added = out.len() - start;
            self.spend(added + 1)?;
            if pasting && !left_is_empty && added > 0 {
                self.spend(out[start - 1].text.len() + out[start].text.len())?;
                paste(&mut out, start);
            }
            left_is_empty = added == 0 && (left_is_empty || !pasting);
            pasting = false;
        }
        Ok(out)
    }
}

/// Joins the token at `right` to the one before it, if together they spell one token.
fn paste(tokens: &mut Vec<Token<'_>>, right: usize) {
    let text = format!("{}{}", tokens[right - 1].text, tokens[right].text);
    let mut lexer = Lexer::new(&text);
    if let (Some(joined), None) = (lexer.next(), lexer.next()) {
        let varies = tokens.remove(right).dependence.varies;
        let left = &mut tokens[right - 1];
        *left = left.with(joined.kind, joined.text.into_owned());
        left.dependence.varies |= varies;
    }
}

fn stringify(tokens: &[Token<'_>]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if token.spaced && index > 0 {
            text.push(' ');
        }
        match token.kind {
            Kind::String | Kind::Char => {
                text.push_str(&token.text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            _ => text.push_str(&token.text),
        }
    }
    text.push('"');
    text
}
