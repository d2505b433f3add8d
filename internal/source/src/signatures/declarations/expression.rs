//! Constant expressions with types: casts, `sizeof` and enumerators.

use super::parser::Parser;
use crate::constants::constant::Constant;
use crate::constants::expression::{Arithmetic, Evaluation, Scope, conditional, unary};
use crate::constants::wide;
use crate::tokens::lexer::{Kind, Token, closing};
use crate::{Scalar, Type};

impl<'p, 'a> Parser<'p, 'a> {
    /// The value of all of `tokens`.
    pub fn constant(&mut self, tokens: &'p [Token<'a>]) -> Option<Constant> {
        self.within(tokens, |parser| {
            conditional(parser, Evaluation::new(Arithmetic::Typed))
        })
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

    fn type_name(&mut self) -> Option<Type> {
        let (base, attributes) = self.specifiers()?;
        Some(self.declarator(base, attributes)?.of.ty)
    }
}

impl<'p, 'a> Scope<'p, 'a> for Parser<'p, 'a> {
    fn tokens(&mut self) -> &mut &'p [Token<'a>] {
        &mut self.tokens
    }

    fn starts_cast(&self) -> bool {
        let word = self.peek();
        matches!(word, "signed" | "unsigned" | "const" | "enum")
            || Type::built_in(word).is_some()
            || self.known.typedefs.contains_key(word)
    }

    fn operand(&mut self, first: &'p Token<'a>, context: Evaluation) -> Option<Constant> {
        match (first.kind, &*first.text) {
            (Kind::Number, text) => Constant::literal(text, self.known.unsuffixed_floating()),
            (_, "(") => {
                let ty = self.type_name()?;
                self.expect(")")?;
                cast(unary(self, context.inner()?)?, &ty)
            }
            (_, "sizeof") => {
                let operand = self.bracketed()?;
                Some(Constant::integer(
                    Scalar::Ulong,
                    self.size_of(operand)?.into(),
                ))
            }
            (_, "true" | "false") => Some(Constant::truth(first.is("true"))),
            (_, name) => Some(Constant::enumerator(*self.known.enumerators.get(name)?)),
        }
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
