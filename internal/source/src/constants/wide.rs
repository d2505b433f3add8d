//! Expressions over integers of 64 bits, as `#if` has them.

use crate::Scalar;
use crate::constants::constant::{Constant, whole_number};
use crate::constants::expression::{Arithmetic, Evaluation, Scope, conditional};
use crate::tokens::lexer::{Kind, Token};

/// The value of `tokens`, or `None` if they are no constant. `name` gives identifiers their value.
pub fn evaluate(tokens: &[Token<'_>], name: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let mut scope = Integers { tokens, name };
    match conditional(&mut scope, Evaluation::new(Arithmetic::Wide))? {
        Constant::Integer(_, value) if scope.tokens.is_empty() => Some(value as i64),
        _ => None,
    }
}

/// Whether an `#if` holds, given its condition with all macros expanded.
pub fn holds(tokens: &[Token<'_>]) -> Option<bool> {
    evaluate(tokens, &|name| Some((name == "true").into())).map(|value| value != 0)
}

struct Integers<'p, 'a> {
    tokens: &'p [Token<'a>],
    name: &'p dyn Fn(&str) -> Option<i64>,
}

impl<'p, 'a> Scope<'p, 'a> for Integers<'p, 'a> {
    fn tokens(&mut self) -> &mut &'p [Token<'a>] {
        &mut self.tokens
    }

    fn operand(&mut self, first: &'p Token<'a>, _: Evaluation) -> Option<Constant> {
        let text = &*first.text;
        match first.kind {
            Kind::Name => Some(Constant::Integer(Scalar::Long, (self.name)(text)?.into())),
            Kind::Number => {
                let (value, _) = whole_number(text)?;
                let is_unsigned = value > i64::MAX.into() || text.contains(['u', 'U']);
                let scalar = if is_unsigned {
                    Scalar::Ulong
                } else {
                    Scalar::Long
                };
                Some(Constant::Integer(scalar, value))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::evaluate;
    use crate::tokens::lexer::Lexer;

    fn value(text: &str) -> Option<i64> {
        let tokens: Vec<_> = Lexer::new(text).collect();
        evaluate(&tokens, &|name| (name == "N").then_some(4))
    }

    #[test]
    fn literals_have_every_base_and_escape() {
        assert_eq!(value("0x10 + 010 + 0b10 + 10UL"), Some(36));
        assert_eq!(value(r"'\x41' + '\101' + '\t'"), Some(139));
    }

    #[test]
    fn all_is_done_in_64_bits() {
        assert_eq!(value("(1 < 2) << 40"), Some(1 << 40));
        assert_eq!(value("0x80000000 > -1"), Some(1));
        assert_eq!(value("1 << 64"), Some(0));
        assert_eq!(value("(1 ? -1 : 1 / 0u) > 0"), Some(1));
    }

    #[test]
    fn what_is_no_constant_has_no_value() {
        assert_eq!(value("N << 1"), Some(8));
        for text in ["", "M", "1 / 0", "(1", "1 2", "1 ? 2", "1.5"] {
            assert_eq!(value(text), None, "{text}");
        }
    }
}
