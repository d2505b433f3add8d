//! Comma-separated items, each parsed by itself, so that one mistake hides no other.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result};

#[derive(Default)]
pub struct Mistakes(Option<Error>);

impl Mistakes {
    pub fn add(&mut self, span: Span, message: impl std::fmt::Display) {
        self.note::<()>(Err(Error::new(span, message)));
    }

    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| match &mut self.0 {
                Some(earlier) => earlier.combine(error),
                None => self.0 = Some(error),
            })
            .ok()
    }

    pub fn or<T>(self, value: T) -> Result<T> {
        self.0.map_or(Ok(value), Err)
    }

    /// Parses each item of `tokens`, and keeps those without a mistake.
    pub fn each<T>(
        &mut self,
        tokens: TokenStream,
        mut parse: impl FnMut(ParseStream<'_>, &mut Self) -> Result<T>,
    ) -> Vec<T> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let items = tokens
            .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
        let mut parsed = Vec::new();
        for item in items.filter(|item| !item.is_empty()) {
            let whole = |input: ParseStream<'_>| {
                let value = parse(input, self)?;
                if input.is_empty() {
                    Ok(value)
                } else {
                    Err(input.error("expected `,`"))
                }
            };
            // syn puts the error for an early end at the macro's call.
            let result = whole
                .parse2(item.iter().cloned().collect())
                .map_err(|error| {
                    match error.to_string().strip_prefix("unexpected end of input, ") {
                        Some(expected) => Error::new(
                            item[item.len() - 1].span(),
                            format!("{expected} after this"),
                        ),
                        None => error,
                    }
                });
            parsed.extend(self.note(result));
        }
        parsed
    }

    /// Parses `[…]`. `example` shows what is expected.
    pub fn list<T>(
        &mut self,
        input: ParseStream<'_>,
        example: &str,
        parse: impl FnMut(ParseStream<'_>, &mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.each(group(input, Delimiter::Bracket, example)?, parse))
    }
}

/// The contents of the group that comes next.
pub fn group(input: ParseStream<'_>, delimiter: Delimiter, example: &str) -> Result<TokenStream> {
    input.step(|cursor| match cursor.group(delimiter) {
        Some((inside, _, rest)) => Ok((inside.token_stream(), rest)),
        None => Err(cursor.error(format!("expected something like `{example}`"))),
    })
}
