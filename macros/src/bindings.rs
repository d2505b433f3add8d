//! The Rust side of a program: its C types, and its typed launches.

use crate::launches::Launches;
use crate::names::Scope;
use crate::text;
use crate::types::{Derives, Types};
use clbake_syntax::{ProgramSyntax, SourceAnalysis};
use proc_macro2::TokenStream;
use syn::Error;

pub fn items(declared: &ProgramSyntax, analysis: &SourceAnalysis) -> syn::Result<TokenStream> {
    let signatures = &analysis.signatures;
    let mut type_names = Scope::reserving(&["Kernels", "Self", "PROGRAM"]);
    // Kernels choose their names first: users type those.
    let launches = Launches::new(&signatures.kernels, &mut type_names);
    let mut derives = Derives::new(&declared.derives);
    let types = Types::define(signatures, &mut type_names, &mut derives);

    let mut items = derives.imports();
    items.extend(types.items(declared.types_from.as_ref())?);
    items.extend(text::tokens(&launches.code(&types))?);
    items.extend(derives.errors().into_iter().map(Error::into_compile_error));
    Ok(items)
}
