//! The grammar of `cl_program!`.

mod defines;
mod fields;
mod items;

use crate::{Blame, Spec};
use fields::Fields;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Token, Visibility, braced};

/// The modules of one use of the macro.
pub struct MacroInput(pub Vec<ModuleSyntax>);

pub struct ModuleSyntax {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    /// One program, or one for each variant; or else every mistake in the fields.
    pub programs: syn::Result<Vec<ProgramSyntax>>,
}

pub struct ProgramSyntax {
    /// `module`, or `module::variant`.
    pub name: String,
    pub variant: Option<Ident>,
    pub spec: Spec,
    pub span: Span,
    source_spans: Vec<Span>,
    include_spans: Vec<Span>,
    /// The kernels that `local_sizes` names.
    pub sized_kernels: Vec<Ident>,
}

impl ProgramSyntax {
    pub fn span_of(&self, blame: Blame) -> Span {
        let span = match blame {
            Blame::Source(index) => self.source_spans.get(index),
            Blame::IncludeDir(index) => self.include_spans.get(index),
        };
        span.copied().unwrap_or(self.span)
    }
}

impl Parse for MacroInput {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut declarations = vec![input.parse()?];
        while !input.is_empty() {
            declarations.push(input.parse()?);
        }
        Ok(Self(declarations))
    }
}

impl Parse for ModuleSyntax {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        if input.parse::<Token![mod]>().is_err() {
            return Err(input.error(
                "expected a module, such as `pub mod blur { sources: [\"kernels/blur.cl\"] }`",
            ));
        }
        let name: Ident = input.parse()?;
        let body;
        braced!(body in input);
        let programs = Fields::parse(body.parse()?, &name).into_programs(&name.unraw());
        Ok(Self {
            attributes,
            visibility,
            name,
            programs,
        })
    }
}
