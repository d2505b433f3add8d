//! C's grammar of constant expressions, with casts, `sizeof` and enumerators.

use super::parser::Parser;
use crate::constants::constant::Constant;
use crate::constants::wide;
use crate::tokens::lexer::{Kind, Token, closing};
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

    /// A length or an alignment. Only a plain expression counts: any other leaves its type opaque,
    /// and users' programs pass any buffer for a pointer to that.
    pub fn layout_number(&mut self, tokens: &'p [Token<'a>]) -> Option<i64> {
        let plain = self.plain_integer(tokens)?;
        self.integer(tokens).or(Some(plain))
    }

    /// The value, in 64 bits throughout, of an expression over no more than integers, enumerators,
    /// `sizeof(type)` and casts to `int`.
    pub fn plain_integer(&mut self, mut tokens: &'p [Token<'a>]) -> Option<i64> {
        let mut plain = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            match tokens {
                [word, close, rest @ ..] if token.is("(") && word.is("int") && close.is(")") => {
                    tokens = rest
                }
                _ if token.is("sizeof") => {
                    let close = closing(tokens, 0)?;
                    let operand = tokens.split_off(..=close)?.get(1..close)?;
                    plain.push(token.with(Kind::Number, self.size_of(operand)?.to_string()));
                }
                _ => plain.push(token.clone()),
            }
        }
        wide::evaluate(&plain, &|name| {
            self.known.plain_enumerators.get(name).copied()
        })
    }

    fn size_of(&mut self, operand: &'p [Token<'a>]) -> Option<u64> {
        // Each operand is met several times, which would multiply where they nest.
        if let Some(size) = self.sizes.get(&operand.as_ptr()) {
            return *size;
        }
        let size = match self.within(operand, Self::type_name) {
            Some(ty) => self.known.found.layout(&ty).map(|(size, _)| size),
            None => None,
        };
        self.sizes.insert(operand.as_ptr(), size);
        size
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
                let code = wide::evaluate(std::slice::from_ref(token), &|_| None)?;
                Some(Constant::enumerator(code))
            }
            (_, "(") if self.starts_type() => {
                let ty = self.type_name()?;
                self.expect(")")?;
                cast(self.unary(context)?, &ty)
            }
            (_, "(") => {
                let value = self.conditional(context)?;
                self.expect(")")?;
                Some(value)
            }
            (_, operator @ ("+" | "-" | "~" | "!")) => self.unary(context)?.unary(operator),
            (_, "sizeof") => {
                let operand = self.bracketed()?;
                Some(Constant::integer(
                    Scalar::Ulong,
                    self.size_of(operand)?.into(),
                ))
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

fn cast(value: Constant, ty: &Type) -> Option<Constant> {
    match ty {
        Type::Bool => Some(Constant::truth(value.is_true())),
        Type::Enumeration(_) => value.convert(Scalar::Int),
        Type::Scalar(scalar) => value.convert(*scalar),
        _ => None,
    }
}
