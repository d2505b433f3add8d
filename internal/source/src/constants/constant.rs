//! Numbers with their C types, and C's arithmetic on them.

use crate::Scalar;
use clbake_data::wire::Wire;
use std::fmt;

/// A constant's value. Its type is `Float` or `Double`, or one of the integers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Integer(Scalar, i128),
    Floating(Scalar, f64),
}

impl Wire for Constant {
    fn put(&self, out: &mut Vec<u8>) {
        let bits = match *self {
            Self::Integer(_, value) => value as u64,
            Self::Floating(_, value) => value.to_bits(),
        };
        (self.scalar(), bits).put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let (scalar, bits): (Scalar, u64) = Wire::take(input)?;
        if scalar.is_floating() {
            Some(Self::Floating(scalar, f64::from_bits(bits)))
        } else {
            Some(Self::integer(scalar, bits.into()))
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(_, value) => value.fmt(f),
            Self::Floating(_, value) => write!(f, "{value:?}"),
        }
    }
}

impl Constant {
    /// Whatever their types. A NaN is the same as a NaN.
    pub fn is_same_number(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(_, a), Self::Integer(_, b)) => a == b,
            (Self::Floating(_, a), Self::Floating(_, b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Integer(_, whole), Self::Floating(_, real))
            | (Self::Floating(_, real), Self::Integer(_, whole)) => {
                real as i128 == whole && whole as f64 == real
            }
        }
    }

    /// The same number in another type, if that holds it.
    pub fn exactly_as(self, to: Scalar) -> Option<Self> {
        self.convert(to)
            .filter(|converted| converted.is_same_number(self))
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Integer(scalar, _) | Self::Floating(scalar, _) => scalar,
        }
    }

    /// `value`, wrapped to the width of `scalar`.
    pub(crate) fn integer(scalar: Scalar, value: i128) -> Self {
        let unused = 128 - 8 * scalar.size();
        let wrapped = if scalar.is_unsigned() {
            ((value << unused).cast_unsigned() >> unused).cast_signed()
        } else {
            (value << unused) >> unused
        };
        Self::Integer(scalar, wrapped)
    }

    fn floating(scalar: Scalar, value: f64) -> Self {
        match scalar {
            Scalar::Float => Self::Floating(scalar, f64::from(value as f32)),
            _ => Self::Floating(scalar, value),
        }
    }

    pub(crate) fn truth(value: bool) -> Self {
        Self::Integer(Scalar::Int, value.into())
    }

    /// An enumerator is an `int` where it fits one.
    pub(crate) fn enumerator(value: i64) -> Self {
        if i32::try_from(value).is_ok() {
            Self::Integer(Scalar::Int, value.into())
        } else if u32::try_from(value).is_ok() {
            Self::Integer(Scalar::Uint, value.into())
        } else {
            Self::Integer(Scalar::Long, value.into())
        }
    }

    pub(crate) fn is_true(self) -> bool {
        match self {
            Self::Integer(_, value) => value != 0,
            Self::Floating(_, value) => value != 0.0,
        }
    }

    /// `unsuffixed` is the type of a literal such as `1.0`.
    pub(crate) fn literal(text: &str, unsuffixed: Scalar) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let is_hex = text.starts_with("0x");
        if !text.contains(['.', if is_hex { 'p' } else { 'e' }]) {
            return integer_literal(&text);
        }
        let (digits, scalar) = match text.strip_suffix('f') {
            Some(digits) => (digits, Scalar::Float),
            None => (&*text, unsuffixed),
        };
        let value = if is_hex {
            hex_floating(&digits[2..])?
        } else if scalar == Scalar::Float {
            digits.parse::<f32>().ok()?.into()
        } else {
            digits.parse().ok()?
        };
        Some(Self::floating(scalar, value))
    }

    pub(crate) fn convert(self, to: Scalar) -> Option<Self> {
        match (self, to) {
            (_, Scalar::Half) => None,
            (Self::Integer(_, value), Scalar::Float) => {
                Some(Self::Floating(to, f64::from(value as f32)))
            }
            (Self::Integer(_, value), Scalar::Double) => Some(Self::Floating(to, value as f64)),
            (Self::Integer(_, value), _) => Some(Self::integer(to, value)),
            (Self::Floating(_, value), Scalar::Float | Scalar::Double) => {
                Some(Self::floating(to, value))
            }
            (Self::Floating(_, value), _) => {
                // Out of range, the result is each device's own.
                let whole = Self::Integer(to, value as i128);
                let fits = value.is_finite() && Self::integer(to, value as i128) == whole;
                fits.then_some(whole)
            }
        }
    }

    fn promoted(self) -> Self {
        match self {
            Self::Integer(scalar, value) if scalar.size() < 4 => Self::Integer(Scalar::Int, value),
            _ => self,
        }
    }

    /// An `int` as a `long`.
    pub(crate) fn widened(self) -> Self {
        match self {
            Self::Integer(Scalar::Int, value) => Self::Integer(Scalar::Long, value),
            _ => self,
        }
    }

    /// Both in the type that C's usual conversions give them.
    pub(crate) fn balanced(self, other: Self) -> Option<(Self, Self)> {
        let (left, right) = (self.promoted(), other.promoted());
        // From `int` on, `Scalar` lists the types in the order in which they prevail.
        let common = std::cmp::max_by_key(left.scalar(), right.scalar(), |scalar| *scalar as u8);
        Some((left.convert(common)?, right.convert(common)?))
    }

    pub(crate) fn unary(self, operator: &str) -> Option<Self> {
        match (operator, self.promoted()) {
            ("!", value) => Some(Self::truth(!value.is_true())),
            ("+", value) => Some(value),
            ("-", Self::Integer(scalar, value)) => Some(Self::integer(scalar, -value)),
            ("-", Self::Floating(scalar, value)) => Some(Self::Floating(scalar, -value)),
            ("~", Self::Integer(scalar, value)) => Some(Self::integer(scalar, !value)),
            _ => None,
        }
    }

    pub(crate) fn binary(self, operator: &str, other: Self) -> Option<Self> {
        match operator {
            "&&" => return Some(Self::truth(self.is_true() && other.is_true())),
            "||" => return Some(Self::truth(self.is_true() || other.is_true())),
            // OpenCL takes the count modulo the width.
            "<<" | ">>" => {
                return self.shift(operator, other, Some(8 * self.promoted().scalar().size()));
            }
            _ => {}
        }
        let (left, right) = self.balanced(other)?;
        match (left, right) {
            (Self::Integer(scalar, a), Self::Integer(_, b)) => {
                let value = match operator {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a.wrapping_mul(b),
                    "/" => a.checked_div(b)?,
                    "%" => a.checked_rem(b)?,
                    "&" => a & b,
                    "|" => a | b,
                    "^" => a ^ b,
                    _ => return compare(operator, a, b),
                };
                Some(Self::integer(scalar, value))
            }
            (Self::Floating(scalar, a), Self::Floating(_, b)) => {
                let value = match operator {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a * b,
                    "/" => a / b,
                    _ => return compare(operator, a, b),
                };
                Some(Self::floating(scalar, value))
            }
            _ => None,
        }
    }

    pub(crate) fn shift(self, operator: &str, count: Self, modulus: Option<u64>) -> Option<Self> {
        let (Self::Integer(scalar, value), Self::Integer(_, count)) = (self.promoted(), count)
        else {
            return None;
        };
        let count = modulus.map_or(count, |modulus| count.rem_euclid(modulus.into()));
        let shifted = if operator == "<<" {
            value.checked_shl(count.try_into().ok()?)
        } else {
            value.checked_shr(count.try_into().ok()?)
        };
        Some(Self::integer(scalar, shifted?))
    }
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Constant> {
    Some(Constant::truth(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        ">" => a > b,
        "<=" => a <= b,
        ">=" => a >= b,
        _ => return None,
    }))
}

/// The value of an integer literal, and its base.
pub fn whole_number(text: &str) -> Option<(i128, u32)> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    Some((u64::from_str_radix(digits, radix).ok()?.into(), radix))
}

/// Gives a literal in lower case the first type that its suffix allows and its value fits.
fn integer_literal(text: &str) -> Option<Constant> {
    let (value, radix) = whole_number(text)?;
    for scalar in [Scalar::Int, Scalar::Uint, Scalar::Long] {
        let sign_is_allowed = if text.contains('u') {
            scalar.is_unsigned()
        } else {
            radix != 10 || !scalar.is_unsigned()
        };
        let width_is_allowed = scalar.size() == 8 || !text.contains('l');
        let typed = Constant::Integer(scalar, value);
        if sign_is_allowed && width_is_allowed && Constant::integer(scalar, value) == typed {
            return Some(typed);
        }
    }
    Some(Constant::Integer(Scalar::Ulong, value))
}

/// The value of `1.8p3`, for instance.
fn hex_floating(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent =
        i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::try_from(fraction.len()).ok()?;
    // In two steps, since the whole power may be out of range where the result is not.
    let half = exponent / 2;
    Some(digits as f64 * 2f64.powi(half) * 2f64.powi(exponent - half))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_the_types_that_c_gives_them() {
        for (text, expected) in [
            ("2147483647", Constant::Integer(Scalar::Int, 0x7fff_ffff)),
            ("2147483648", Constant::Integer(Scalar::Long, 0x8000_0000)),
            ("0x80000000", Constant::Integer(Scalar::Uint, 0x8000_0000)),
            ("0xEF", Constant::Integer(Scalar::Int, 0xef)),
            ("010UL", Constant::Integer(Scalar::Ulong, 8)),
            ("0.1f", Constant::Floating(Scalar::Float, 0.1f32.into())),
            ("1e3", Constant::Floating(Scalar::Double, 1000.0)),
            (
                "0x1.fffffep127f",
                Constant::Floating(Scalar::Float, f32::MAX.into()),
            ),
            (
                "0x1.0p-1022",
                Constant::Floating(Scalar::Double, f64::MIN_POSITIVE),
            ),
        ] {
            assert_eq!(
                Constant::literal(text, Scalar::Double),
                Some(expected),
                "{text}"
            );
            assert_eq!(Constant::from_bytes(&expected.to_bytes()), Some(expected));
        }
    }
}
