//! C's integer constant expressions, for `#if`, array lengths and enumerators.

use crate::tokens::lexer::{Kind, Token};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl Value {
    fn truth(value: bool) -> Self {
        Self {
            bits: value.into(),
            unsigned: false,
        }
    }

    fn wide(self, unsigned: bool) -> i128 {
        if unsigned {
            self.bits.cast_unsigned().into()
        } else {
            self.bits.into()
        }
    }
}

/// The value of `tokens`, or `None` if they are no constant. `name` gives identifiers their value.
pub fn evaluate(tokens: &[Token<'_>], name: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let mut parser = Parser {
        tokens,
        name,
        depth: 0,
    };
    let value = parser.conditional(true)?;
    parser.tokens.is_empty().then_some(value.bits)
}

/// Whether an `#if` holds, given its condition with all macros expanded.
pub fn holds(tokens: &[Token<'_>]) -> Option<bool> {
    evaluate(tokens, &|name| Some((name == "true").into())).map(|value| value != 0)
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    name: &'t dyn Fn(&str) -> Option<i64>,
    depth: usize,
}

impl Parser<'_, '_> {
    fn eat(&mut self, text: &str) -> bool {
        match self.tokens {
            [first, rest @ ..] if first.is(text) => {
                self.tokens = rest;
                true
            }
            _ => false,
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    /// `live` is false in an operand that C does not evaluate, where dividing by zero is no fault.
    fn conditional(&mut self, live: bool) -> Option<Value> {
        let condition = self.binary(0, live)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let taken = condition.bits != 0;
        let yes = self.nested(|parser| parser.conditional(live && taken))?;
        if !self.eat(":") {
            return None;
        }
        let no = self.nested(|parser| parser.conditional(live && !taken))?;
        Some(Value {
            bits: if taken { yes.bits } else { no.bits },
            unsigned: yes.unsigned || no.unsigned,
        })
    }

    fn binary(&mut self, above: u8, live: bool) -> Option<Value> {
        let mut left = self.unary(live)?;
        while let Some((operator, rest)) = self.tokens.split_first() {
            let level = precedence(&operator.text);
            if level <= above {
                break;
            }
            self.tokens = rest;
            let decided =
                operator.is("&&") && left.bits == 0 || operator.is("||") && left.bits != 0;
            let right = self.binary(level, live && !decided)?;
            match apply(&operator.text, left, right) {
                Some(result) => left = result,
                None if live => return None,
                None => {}
            }
        }
        Some(left)
    }

    fn unary(&mut self, live: bool) -> Option<Value> {
        let token = self.tokens.split_off_first()?;
        match (token.kind, &*token.text) {
            (Kind::Number, text) => number(text),
            (Kind::Char, text) => Some(Value {
                bits: character(text)?,
                unsigned: false,
            }),
            (Kind::Name, text) => Some(Value {
                bits: (self.name)(text)?,
                unsigned: false,
            }),
            (_, "(") => {
                let inside = self.nested(|parser| parser.conditional(live))?;
                self.eat(")").then_some(inside)
            }
            (_, operator @ ("+" | "-" | "~" | "!")) => {
                let operand = self.nested(|parser| parser.unary(live))?;
                Some(match operator {
                    "-" => Value {
                        bits: operand.bits.wrapping_neg(),
                        ..operand
                    },
                    "~" => Value {
                        bits: !operand.bits,
                        ..operand
                    },
                    "!" => Value::truth(operand.bits == 0),
                    _ => operand,
                })
            }
            _ => None,
        }
    }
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

fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    let unsigned = left.unsigned || right.unsigned && !matches!(operator, "<<" | ">>");
    let (a, b) = (left.wide(unsigned), right.wide(unsigned));
    let wrapped = |wide: i128| Value {
        bits: wide as i64,
        unsigned,
    };
    Some(match operator {
        "||" => Value::truth(a != 0 || b != 0),
        "&&" => Value::truth(a != 0 && b != 0),
        "==" => Value::truth(a == b),
        "!=" => Value::truth(a != b),
        "<" => Value::truth(a < b),
        ">" => Value::truth(a > b),
        "<=" => Value::truth(a <= b),
        ">=" => Value::truth(a >= b),
        "|" => wrapped(a | b),
        "^" => wrapped(a ^ b),
        "&" => wrapped(a & b),
        "<<" => wrapped(a.checked_shl(b.try_into().ok()?)?),
        ">>" => wrapped(a.checked_shr(b.try_into().ok()?)?),
        "+" => wrapped(a + b),
        "-" => wrapped(a - b),
        "*" => wrapped(a.wrapping_mul(b)),
        "/" => wrapped(a.checked_div(b)?),
        _ => wrapped(a.checked_rem(b)?),
    })
}

fn number(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()?.cast_signed();
    Some(Value {
        bits,
        unsigned: bits < 0 || text.contains(['u', 'U']),
    })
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
    fn what_is_no_constant_has_no_value() {
        assert_eq!(value("N << 1"), Some(8));
        for text in ["", "M", "1 / 0", "(1", "1 2", "1 ? 2", "1.5"] {
            assert_eq!(value(text), None, "{text}");
        }
    }
}
