//! `NAME`, `NAME: value` and `NAME: [values]`, and the combinations that they make.

use super::items::{Mistakes, group};
use clbake_source::{Define, Defines, spell_f32, spell_f64};
use proc_macro2::{Delimiter, Span};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Ident, Lit, LitStr, Result, Token, token};

pub const MAX_COMBINATIONS: usize = 1024;

const INTEGER_SUFFIXES: [&str; 11] = [
    "", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize",
];
const C_INTEGERS: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

/// The values that one name takes. Never empty.
#[derive(Clone)]
pub struct Axis {
    pub span: Span,
    pub values: Vec<Define>,
}

impl Axis {
    pub fn name(&self) -> &str {
        self.values.first().map_or("", Define::name)
    }

    pub fn parse(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Self> {
        let span = input.span();
        let head = match input.parse::<Option<LitStr>>()? {
            Some(quoted) => quoted.value(),
            None => input
                .call(Ident::parse_any)
                .map_err(|_| Error::new(span, "expected a macro's name, such as `RADIUS`"))?
                .unraw()
                .to_string(),
        };
        let flag = Define::new(&head, "1").map_err(|cause| Error::new(span, cause))?;
        if input.is_empty() {
            return Ok(Self {
                span,
                values: vec![flag],
            });
        }
        if input.parse::<Token![:]>().is_err() {
            return Err(input.error(
                "expected `:`, as in `RADIUS: 3`; quote a function-like name, as in `\"SQ(x)\": \"((x)*(x))\"`",
            ));
        }
        if input.is_empty() {
            return Err(Error::new(
                span,
                format!("`{head}` has no value; give one, or drop the `:` to define it as 1"),
            ));
        }
        let value = |input: ParseStream<'_>, _: &mut Mistakes| {
            let span = input.span();
            Define::new(&head, &spell(input)?).map_err(|cause| Error::new(span, cause))
        };
        if !input.peek(token::Bracket) {
            return Ok(Self {
                span,
                values: vec![value(input, mistakes)?],
            });
        }
        let list_span = input.span();
        let list = group(input, Delimiter::Bracket, "[8, 16]")?;
        if list.is_empty() {
            return Err(Error::new(
                list_span,
                "a list needs at least one value: the first is the default",
            ));
        }
        let mut values = mistakes.each(list, value);
        if values.is_empty() {
            // Each value was a mistake, and is reported.
            values.push(flag);
        }
        Ok(Self { span, values })
    }
}

/// Parses `{ … }`.
pub fn axes(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Vec<Axis>> {
    Ok(mistakes.each(
        group(input, Delimiter::Brace, "{ RADIUS: 3, USE_LOCAL }")?,
        Axis::parse,
    ))
}

/// A value as C text, spelled as `Builder::define` spells it.
fn spell(input: ParseStream<'_>) -> Result<String> {
    let span = input.span();
    let wrong = || {
        Error::new(
            span,
            "expected a number, `true`, `false`, or C text in a string such as `\"float4\"`",
        )
    };
    let negative = input.parse::<Option<Token![-]>>()?.is_some();
    let literal: Lit = input.parse().map_err(|_| wrong())?;
    let (digits, is_float) = match &literal {
        Lit::Str(text) if !negative => return Ok(text.value()),
        Lit::Bool(truth) if !negative => return Ok(u8::from(truth.value).to_string()),
        Lit::Int(number) => (number.base10_digits(), false),
        Lit::Float(number) => (number.base10_digits(), true),
        _ => return Err(wrong()),
    };
    let digits = format!("{}{digits}", if negative { "-" } else { "" });
    let spelled = match (literal.suffix(), is_float) {
        ("f32", _) => match digits.parse::<f32>() {
            Ok(value) if value.is_finite() => Some(spell_f32(value)),
            _ => None,
        },
        ("f64", _) | ("", true) => match digits.parse::<f64>() {
            Ok(value) if value.is_finite() => Some(spell_f64(value)),
            _ => None,
        },
        (suffix, false) if INTEGER_SUFFIXES.contains(&suffix) => match digits.parse::<i128>() {
            Ok(value) if C_INTEGERS.contains(&value) => Some(value.to_string()),
            _ => None,
        },
        (suffix, _) => {
            return Err(Error::new(
                span,
                format!(
                    "`{suffix}` is not a Rust suffix that fits here; write `0.5f32`, or C text in a string"
                ),
            ));
        }
    };
    spelled.ok_or_else(|| Error::new(span, "this number is out of range"))
}

/// Every mix of the axes' values, starting with that of their first. A later axis replaces an
/// earlier one of the same name. `None` if there are too many.
pub fn combinations(axes: &[&Axis]) -> Option<Vec<Defines>> {
    let mut mixes = vec![Defines::default()];
    let mut names = BTreeSet::new();
    for axis in axes.iter().rev() {
        if !names.insert(axis.name()) {
            continue;
        }
        if mixes.len().saturating_mul(axis.values.len()) > MAX_COMBINATIONS {
            return None;
        }
        // In place, so that many plain defines take linear time.
        if let [only] = &axis.values[..] {
            for mix in &mut mixes {
                mix.set(only.clone());
            }
            continue;
        }
        let earlier = std::mem::take(&mut mixes);
        for value in &axis.values {
            for mix in &earlier {
                mixes.push(mix.clone().with([value]));
            }
        }
    }
    Some(mixes)
}
