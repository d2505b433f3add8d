//! The Rust side of a program: its C types, its exports, and its typed launches.

use crate::launches::Launches;
use crate::names::RustNames;
use crate::types::{Derives, Types};
use crate::{constants, exports, text};
use clbake_syntax::{ProgramSyntax, SourceAnalysis};
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::Error;

pub fn items(declared: &ProgramSyntax, analysis: &SourceAnalysis) -> syn::Result<TokenStream> {
    let signatures = &analysis.signatures;
    let mut reserved = vec!["Kernels", "Self", "PROGRAM"];
    if !declared.spec.constants.is_empty() {
        reserved.push(constants::TYPE_NAME);
    }
    let mut type_names = RustNames::reserving(&reserved);
    // Kernels choose their names first: users type those.
    let kernels = analysis.launched_kernels();
    let launches = Launches::new(&kernels, &mut type_names);
    let mut derives = Derives::new(&declared.derives);
    let mut types = Types::new(declared.half_as_f16.is_some());
    types.define(signatures, &mut type_names, &mut derives);
    // Last, so that an export renames nothing.
    let exported = &analysis.exports;
    types.define(&exported.types, &mut type_names, &mut derives);
    let exports = exports::code(
        &declared.spec.exports,
        &exported.items,
        &types,
        &mut type_names,
    );

    let mut items = derives.imports();
    items.extend(types.items(declared.types_from.as_ref())?);
    let mut launches = launches.code(&types, &declared.spec.constants, &analysis.constant_types());
    if !declared.spec.tuned.is_empty() {
        launches += "impl __clbake::Tunable for Kernels {
            fn of(program: &__clbake::Program) -> ::core::result::Result<Self, __clbake::Error> { Self::new(program) }
        }";
    }
    items.extend(text::tokens(&(exports + &launches))?);
    items.extend(derives.errors().into_iter().map(Error::into_compile_error));
    if let Some(span) = declared.half_as_f16 {
        let message =
            "`half: f16` needs clbake's feature `half`: run `cargo add clbake --features half`";
        items.extend(
            quote_spanned!(span=> const _: () = ::core::assert!(__clbake::HAS_HALF, #message);),
        );
    }
    Ok(items)
}
