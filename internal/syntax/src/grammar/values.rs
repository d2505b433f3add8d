//! The small values that fields are made of.

use super::items::{Mistakes, group};
use crate::{Location, Source};
use clbake_entry::extensions::parse_extension;
use proc_macro2::{Delimiter, Span};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitStr, Path, Result, Token};

fn comes_next(input: ParseStream<'_>, name: &str) -> bool {
    input.fork().parse::<Ident>().is_ok_and(|word| word == name)
}

/// Takes `name:` if that word comes next.
pub fn takes_field(input: ParseStream<'_>, name: &str) -> Result<bool> {
    if !comes_next(input, name) {
        return Ok(false);
    }
    input.parse::<Ident>()?;
    input.parse::<Token![:]>()?;
    Ok(true)
}

pub fn source(input: ParseStream<'_>) -> Result<(Span, Source)> {
    let span = input.span();
    if let Some(path) = input.parse::<Option<LitStr>>()? {
        return Ok((path.span(), Source::File(Location::Package(path.value()))));
    }
    let is_inline = comes_next(input, "inline");
    match call(input) {
        Ok((name, text)) if name == "inline" => Ok((text.span(), Source::Inline(text.value()))),
        Ok((name, path)) if name == "out_dir" => {
            Ok((path.span(), Source::File(Location::OutDir(path.value()))))
        }
        _ if is_inline => Err(Error::new(
            span,
            "`inline` takes one string literal, since a build script cannot read a constant or a macro; \
             put the text here, or in a file",
        )),
        _ => Err(Error::new(
            span,
            "expected a path in a string, `inline(\"…\")` or `out_dir(\"…\")`",
        )),
    }
}

/// `name("text")`.
fn call(input: ParseStream<'_>) -> Result<(Ident, LitStr)> {
    let name = input.parse()?;
    let argument = |input: ParseStream<'_>| {
        let text: LitStr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(text)
    };
    let text = argument.parse2(group(input, Delimiter::Parenthesis, "")?)?;
    Ok((name, text))
}

pub fn path(input: ParseStream<'_>, example: &str) -> Result<Path> {
    let span = input.span();
    let path = input.call(Path::parse_mod_style);
    path.map_err(|_| Error::new(span, format!("expected a Rust path, such as `{example}`")))
}

pub fn device(input: ParseStream<'_>) -> Result<String> {
    let span = input.span();
    if let Some(name) = input.parse::<Option<LitStr>>()? {
        return Ok(name.value().to_lowercase());
    }
    match input.parse::<Ident>() {
        Ok(name) => Ok(name.to_string().to_lowercase()),
        Err(_) => Err(Error::new(
            span,
            "expected `gpu`, `cpu`, `accelerator` or part of a vendor's name",
        )),
    }
}

pub fn extensions(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Vec<String>> {
    mistakes.list(input, "[\"cl_khr_fp64\"]", |input, _| {
        let literal: LitStr = input.parse()?;
        parse_extension(&literal.value()).map_err(|cause| Error::new(literal.span(), cause))
    })
}
