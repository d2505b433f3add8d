//! `NAME`, `NAME: value` and `NAME: [values]`, and the combinations that they make.

use super::items::{Mistakes, group};
use clbake_source::{Define, Defines, spell_f32, spell_f64};
use proc_macro2::{Delimiter, Span};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Ident, Lit, LitStr, Result, Token, token};

pub const MAX_COMBINATIONS: usize = 1024;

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
        let values = mistakes.each(list, value);
        Ok(Self {
            span,
            values: if values.is_empty() {
                vec![flag]
            } else {
                values
            },
        })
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
        ("f32", _) => digits
            .parse()
            .ok()
            .filter(|value: &f32| value.is_finite())
            .map(spell_f32),
        ("f64", _) | ("", true) => digits
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .map(spell_f64),
        (
            "" | "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" | "u64" | "usize",
            false,
        ) => digits
            .parse::<i128>()
            .ok()
            .filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value))
            .map(|value| value.to_string()),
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
pub fn combinations<'a>(axes: impl DoubleEndedIterator<Item = &'a Axis>) -> Option<Vec<Defines>> {
    let mut mixes = vec![Defines::default()];
    let mut names = std::collections::BTreeSet::new();
    for axis in axes.rev().filter(|axis| names.insert(axis.name())) {
        (mixes.len().checked_mul(axis.values.len())? <= MAX_COMBINATIONS).then_some(())?;
        match &axis.values[..] {
            [only] => mixes.iter_mut().for_each(|mix| mix.set(only.clone())),
            values => {
                mixes = values
                    .iter()
                    .flat_map(|value| mixes.iter().map(move |mix| mix.clone().with([value])))
                    .collect()
            }
        }
    }
    Some(mixes)
}
