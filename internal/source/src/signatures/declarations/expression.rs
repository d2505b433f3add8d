//! C's grammar of constant expressions, with casts, `sizeof` and enumerators.

use super::parser::Parser;
use crate::macros::arithmetic;
use crate::signatures::constant::Constant;
use crate::tokens::lexer::{Kind, Token};
use crate::{Scalar, Type};

const MAX_DEPTH: usize = 200;

/// From the weakest to the strongest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// False in an operand that C does not evaluate, where dividing by zero is no fault.
    is_live: bool,
}

impl Context {
    fn inner(self, is_evaluated: bool) -> Option<Self> {
        let inner = Self {
            depth: self.depth + 1,
            is_live: self.is_live && is_evaluated,
        };
        (inner.depth <= MAX_DEPTH).then_some(inner)
    }
}

impl<'p, 'a> Parser<'p, 'a> {
    /// The value of all of `tokens`.
    pub fn constant(&mut self, tokens: &'p [Token<'a>]) -> Option<Constant> {
        let context = Context {
            depth: 0,
            is_live: true,
        };
        self.within(tokens, |parser| parser.conditional(context))
    }

    pub fn integer(&mut self, tokens: &'p [Token<'a>]) -> Option<i64> {
        match self.constant(tokens)? {
            Constant::Integer(_, value) => value.try_into().ok(),
            Constant::Floating(..) => None,
        }
    }

    fn conditional(&mut self, context: Context) -> Option<Constant> {
        let condition = self.binary(0, context)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let yes = self.conditional(context.inner(condition.is_true())?)?;
        self.expect(":")?;
        let no = self.conditional(context.inner(!condition.is_true())?)?;
        let (yes, no) = yes.balanced(no)?;
        Some(if condition.is_true() { yes } else { no })
    }

    fn binary(&mut self, weakest: usize, context: Context) -> Option<Constant> {
        let mut left = self.unary(context)?;
        loop {
            let operator = self.peek();
            let level = OPERATORS.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|level| *level >= weakest) else {
                return Some(left);
            };
            self.expect(operator)?;
            let is_decided = operator == if left.is_true() { "||" } else { "&&" };
            let right = self.binary(level + 1, context.inner(!is_decided)?)?;
            left = match left.binary(operator, right) {
                Some(value) => value,
                None if context.is_live => return None,
                None => left.balanced(right)?.0,
            };
        }
    }

    fn unary(&mut self, context: Context) -> Option<Constant> {
        let context = context.inner(true)?;
        let token = self.tokens.split_off_first()?;
        match (token.kind, &*token.text) {
            (Kind::Number, text) => Constant::literal(text, self.known.unsuffixed_floating()),
            (Kind::Char, _) => {
                let code = arithmetic::evaluate(std::slice::from_ref(token), &|_| None)?;
                Some(Constant::enumerator(code))
            }
            (_, "(") if self.starts_type() => {
                let ty = self.type_name()?;
                self.expect(")")?;
                self.unary(context)?.cast(&ty)
            }
            (_, "(") => {
                let value = self.conditional(context)?;
                self.expect(")")?;
                Some(value)
            }
            (_, operator @ ("+" | "-" | "~" | "!")) => self.unary(context)?.unary(operator),
            (_, "sizeof") => {
                let operand = self.bracketed()?;
                let ty = self.within(operand, Self::type_name)?;
                let (size, _) = self.known.found.layout(&ty)?;
                Some(Constant::integer(Scalar::Ulong, size.into()))
            }
            (_, "true" | "false") => Some(Constant::truth(token.is("true"))),
            (_, name) => Some(Constant::enumerator(*self.known.enumerators.get(name)?)),
        }
    }

    fn starts_type(&self) -> bool {
        let word = self.peek();
        matches!(word, "signed" | "unsigned" | "const" | "enum")
            || Type::built_in(word).is_some()
            || self.known.typedefs.contains_key(word)
    }

    fn type_name(&mut self) -> Option<Type> {
        let (base, attributes) = self.specifiers()?;
        Some(self.declarator(base, attributes)?.of.ty)
    }
}
