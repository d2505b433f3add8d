//! C's grammar of constant expressions.

use crate::constants::constant::Constant;
use crate::tokens::lexer::{Kind, Token};

const MAX_DEPTH: usize = 200;

/// The tokens of an expression, and what its numbers and names mean.
pub trait Scope<'p, 'a: 'p> {
    /// Those that are still to be read.
    fn tokens(&mut self) -> &mut &'p [Token<'a>];

    /// Whether what follows a `(` is a type.
    fn starts_cast(&self) -> bool {
        false
    }

    /// The value of a number, a name or a cast that starts with `first`, which has been taken.
    fn operand(&mut self, first: &'p Token<'a>, context: Evaluation) -> Option<Constant>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Typed,
    /// In 64 bits throughout, as `#if` has it.
    Wide,
}

#[derive(Clone, Copy)]
pub struct Evaluation {
    arithmetic: Arithmetic,
    depth: usize,
    /// False in an operand that C does not evaluate, where dividing by zero is no fault.
    is_live: bool,
}

impl Evaluation {
    pub fn new(arithmetic: Arithmetic) -> Self {
        Self {
            arithmetic,
            depth: 0,
            is_live: true,
        }
    }

    pub fn inner(self) -> Option<Self> {
        let depth = self.depth + 1;
        (depth <= MAX_DEPTH).then_some(Self { depth, ..self })
    }

    fn evaluated_if(self, condition: bool) -> Self {
        let is_live = self.is_live && condition;
        Self { is_live, ..self }
    }

    fn fit(self, value: Constant) -> Constant {
        match self.arithmetic {
            Arithmetic::Typed => value,
            Arithmetic::Wide => value.widened(),
        }
    }

    fn apply(self, left: Constant, operator: &str, right: Constant) -> Option<Constant> {
        match (self.arithmetic, operator) {
            (Arithmetic::Wide, "<<" | ">>") => left.shift(operator, right, None),
            _ => Some(self.fit(left.binary(operator, right)?)),
        }
    }
}

fn eat<'p, 'a: 'p>(scope: &mut dyn Scope<'p, 'a>, text: &str) -> Option<()> {
    let tokens = scope.tokens();
    *tokens = tokens.split_first().filter(|(first, _)| first.is(text))?.1;
    Some(())
}

pub fn conditional<'p, 'a: 'p>(
    scope: &mut dyn Scope<'p, 'a>,
    context: Evaluation,
) -> Option<Constant> {
    let condition = binary(scope, 0, context)?;
    if eat(scope, "?").is_none() {
        return Some(condition);
    }
    let is_true = condition.is_true();
    let yes = conditional(scope, context.inner()?.evaluated_if(is_true))?;
    eat(scope, ":")?;
    let no = conditional(scope, context.inner()?.evaluated_if(!is_true))?;
    let (yes, no) = yes.balanced(no)?;
    Some(if is_true { yes } else { no })
}

fn binary<'p, 'a: 'p>(
    scope: &mut dyn Scope<'p, 'a>,
    above: u8,
    context: Evaluation,
) -> Option<Constant> {
    let mut left = unary(scope, context)?;
    while let Some((operator, rest)) = scope.tokens().split_first()
        && let level = precedence(&operator.text)
        && level > above
    {
        *scope.tokens() = rest;
        // Types hold expressions of their own, so a typed one has less stack to spend.
        let inner = match context.arithmetic {
            Arithmetic::Typed => context.inner()?,
            Arithmetic::Wide => context,
        };
        let is_decided = operator.is(if left.is_true() { "||" } else { "&&" });
        let right = binary(scope, level, inner.evaluated_if(!is_decided))?;
        left = match context.apply(left, &operator.text, right) {
            Some(value) => value,
            None if context.is_live => return None,
            None if operator.is("<<") || operator.is(">>") => left,
            None => left.balanced(right)?.0,
        };
    }
    Some(left)
}

pub fn unary<'p, 'a: 'p>(scope: &mut dyn Scope<'p, 'a>, context: Evaluation) -> Option<Constant> {
    let token = scope.tokens().split_off_first()?;
    let value = match (token.kind, &*token.text) {
        (Kind::Char, text) => Constant::enumerator(character(text)?),
        (_, "(") if !scope.starts_cast() => {
            let value = conditional(scope, context.inner()?)?;
            eat(scope, ")")?;
            value
        }
        (_, operator @ ("+" | "-" | "~" | "!")) => {
            unary(scope, context.inner()?)?.unary(operator)?
        }
        _ => scope.operand(token, context)?,
    };
    Some(context.fit(value))
}

fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => 0,
    }
}

fn character(literal: &str) -> Option<i64> {
    let inside = literal.get(1..literal.len() - 1)?;
    let byte = match inside.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => *byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&inside[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inside[1..], 8).ok()?,
        // These escapes stand for the codes 7 to 13.
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|known| known == letter)? as u8,
        _ => return None,
    };
    Some(byte.cast_signed().into())
}
