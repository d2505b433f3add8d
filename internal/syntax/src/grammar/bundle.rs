//! The grammar of `cl_bundle!`: one folder.

use super::values;
use crate::{Location, Source};
use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Result, Token};

pub struct BundleSyntax {
    pub span: Span,
    pub folder: Location,
}

impl Parse for BundleSyntax {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let expected =
            "expected a folder of recordings, such as `\"recorded\"` or `out_dir(\"recorded\")`";
        let start = input.span();
        let Ok((span, Source::File(folder))) = values::source(input) else {
            return Err(Error::new(start, expected));
        };
        if matches!(&folder, Location::Package(path) | Location::OutDir(path) if path.is_empty()) {
            return Err(Error::new(span, expected));
        }
        input.parse::<Option<Token![,]>>()?;
        if !input.is_empty() {
            return Err(input.error(
                "a bundle is one folder, and takes nothing else; a builder can be given several bundles",
            ));
        }
        Ok(Self { span, folder })
    }
}
