//! The grammar of `cl_program!` and `cl_bundle!`.

mod bundle;
mod defines;
mod fields;
mod items;
mod local_sizes;
mod programs;
mod tune;
mod values;
mod vendors;

pub use bundle::BundleSyntax;
pub(crate) use defines::MAX_COMBINATIONS;
pub use programs::ProgramSyntax;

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
        let programs = programs::parse(body.parse()?, &name);
        Ok(Self {
            attributes,
            visibility,
            name,
            programs,
        })
    }
}
