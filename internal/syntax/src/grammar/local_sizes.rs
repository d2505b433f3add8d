//! One item of `local_sizes`: `[16, 16]`, or `kernel_name: [16, 16]`.

use super::items::group;
use clbake_source::LocalSize;
use proc_macro2::Delimiter;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, Result, Token, token};

/// More than any device offers.
const MAX_WORK_GROUP: usize = 1 << 16;

/// The kernel that the item names, and the size.
pub fn parse(input: ParseStream<'_>) -> Result<(Option<Ident>, LocalSize)> {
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
    let mut size = [1; 3];
    for (axis, side) in sides.into_iter().enumerate() {
        size[axis] = side;
    }
    if size.into_iter().fold(1, usize::saturating_mul) > MAX_WORK_GROUP {
        let message = format!("a work-group can have at most {MAX_WORK_GROUP} items");
        return Err(Error::new(span, message));
    }
    let size = LocalSize {
        kernel: kernel.as_ref().map(Ident::to_string),
        size,
    };
    Ok((kernel, size))
}

fn side(input: ParseStream<'_>) -> Result<usize> {
    let span = input.span();
    if let Ok(literal) = input.parse::<LitInt>()
        && let Ok(number @ 1..) = literal.base10_parse::<usize>()
    {
        return Ok(number);
    }
    let message = "a local size is made of whole numbers from 1";
    Err(Error::new(span, message))
}
