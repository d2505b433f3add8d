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
        match (result, &mut self.0) {
            (Ok(value), _) => return Some(value),
            (Err(error), Some(earlier)) => earlier.combine(error),
            (Err(error), None) => self.0 = Some(error),
        }
        None
    }

    pub fn or<T>(self, value: T) -> Result<T> {
        match self.0 {
            Some(mistakes) => Err(mistakes),
            None => Ok(value),
        }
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
        for item in items {
            let Some(last) = item.last() else { continue };
            let whole = |input: ParseStream<'_>| {
                let value = parse(input, self)?;
                if input.is_empty() {
                    Ok(value)
                } else {
                    Err(input.error("expected `,`"))
                }
            };
            let result = whole.parse2(item.iter().cloned().collect());
            parsed.extend(self.note(result.map_err(|error| placed_after(last, error))));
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

/// syn puts the error for an early end at the macro's call, and tells it from others only by its words.
fn placed_after(last: &TokenTree, error: Error) -> Error {
    match error.to_string().strip_prefix("unexpected end of input, ") {
        Some(expected) => Error::new(last.span(), format!("{expected} after this")),
        None => error,
    }
}

/// The contents of the group that comes next.
pub fn group(input: ParseStream<'_>, delimiter: Delimiter, example: &str) -> Result<TokenStream> {
    input.step(|cursor| match cursor.group(delimiter) {
        Some((inside, _, rest)) => Ok((inside.token_stream(), rest)),
        None => Err(cursor.error(format!("expected something like `{example}`"))),
    })
}
