//! One item of `local_sizes`: `[16, 16]`, `[GROUP]`, or `kernel_name: [16, 16]`.

use super::items::group;
use clbake_source::{DeclaredSize, Side};
use proc_macro2::{Delimiter, Span};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, Result, Token, token};

pub struct SizeSyntax {
    pub kernel: Option<Ident>,
    pub span: Span,
    pub size: DeclaredSize,
}

pub fn parse(input: ParseStream<'_>) -> Result<SizeSyntax> {
    let mut kernel = None;
    if input.peek2(Token![:]) {
        kernel = Some(input.call(Ident::parse_any)?.unraw());
    }
    input.parse::<Option<Token![:]>>()?;
    let span = input.span();
    if !input.peek(token::Bracket) {
        return Err(Error::new(
            span,
            "each local size is a list of its own, as in `local_sizes: [[64], [16, 16]]`",
        ));
    }
    let list = |input: ParseStream<'_>| input.parse_terminated(side, Token![,]);
    let sides = list.parse2(group(input, Delimiter::Bracket, "[16, 16]")?)?;
    if !(1..=3).contains(&sides.len()) {
        let message = "a local size has one, two or three numbers";
        return Err(Error::new(span, message));
    }
    let size = DeclaredSize {
        kernel: kernel.as_ref().map(Ident::to_string),
        sides: sides.into_iter().collect(),
    };
    // The numbers alone may be too many, whatever the names stand for.
    if let Err(mistake) = size.with_values(|_| Ok(1)) {
        return Err(Error::new(span, mistake));
    }
    Ok(SizeSyntax { kernel, span, size })
}

fn side(input: ParseStream<'_>) -> Result<Side> {
    let span = input.span();
    if input.peek(Ident::peek_any) {
        let name = input.call(Ident::parse_any)?.unraw();
        if !input.is_empty() && !input.peek(Token![,]) {
            let message = "expected a number, or the name of one of the program's C macros";
            return Err(Error::new(span, message));
        }
        return Ok(Side::Name(name.to_string()));
    }
    if let Ok(literal) = input.parse::<LitInt>()
        && let Ok(number @ 1..) = literal.base10_parse::<usize>()
    {
        return Ok(Side::Number(number));
    }
    let message = "a local size is made of whole numbers from 1";
    Err(Error::new(span, message))
}
