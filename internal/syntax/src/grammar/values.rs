//! The small values that fields are made of.

use super::items::{Mistakes, group};
use crate::{Location, Source};
use clbake_entry::extensions::parse_extension;
use proc_macro2::{Delimiter, Span};
use syn::ext::IdentExt;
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
        Ok((name, _)) if name == "dep" => Err(Error::new(
            span,
            "`dep` is a folder, so it belongs in `include_dirs`; the library's files can then be included by name",
        )),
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

pub fn include_dir(input: ParseStream<'_>) -> Result<(Span, Location)> {
    let span = input.span();
    if let Some(path) = input.parse::<Option<LitStr>>()? {
        return Ok((path.span(), Location::Package(path.value())));
    }
    match call(input) {
        Ok((name, path)) if name == "out_dir" => Ok((path.span(), Location::OutDir(path.value()))),
        Ok((name, links)) if name == "dep" => Ok((links.span(), Location::Library(links.value()))),
        _ => Err(Error::new(
            span,
            "expected a folder in a string, `dep(\"…\")` or `out_dir(\"…\")`",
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

/// A list of names from the program's source, with the place of each.
pub fn c_names(
    input: ParseStream<'_>,
    mistakes: &mut Mistakes,
    example: &str,
) -> Result<(Vec<String>, Vec<Span>)> {
    let (mut names, mut spans) = (Vec::new(), Vec::new());
    mistakes.list(input, example, |input, _| {
        let span = input.span();
        let Ok(name) = input.call(Ident::parse_any) else {
            let message =
                "expected the C name of a macro, an enum's value or a type, such as `GROUP`";
            return Err(Error::new(span, message));
        };
        if input.peek(Ident::peek_any) && (name == "struct" || name == "union" || name == "enum") {
            return Err(Error::new(
                span,
                format!("give the name alone, without `{name}`"),
            ));
        }
        let name = name.unraw().to_string();
        if names.contains(&name) {
            return Err(Error::new(span, format!("`{name}` is given twice")));
        }
        spans.push(span);
        names.push(name);
        Ok(())
    })?;
    Ok((names, spans))
}
