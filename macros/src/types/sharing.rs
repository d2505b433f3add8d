//! The field `types_from`.
//!
//! A macro cannot look into another module. So each module has a `macro_rules!` that knows the names
//! of its types, and picks for whoever calls it between two pieces of code: one that imports a
//! type, and one that defines it. Such a macro cannot leave its crate without a name at the crate's
//! root, so another crate's module must have every type.

use crate::text;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use std::fmt::Write;
use syn::Path;
use syn::spanned::Spanned;

pub struct TypeDefinition {
    pub name: String,
    /// The value of its `Plain::C_TYPE`.
    pub fingerprint: String,
    pub code: String,
}

pub fn items(
    definitions: &[TypeDefinition],
    types_from: Option<&Path>,
) -> syn::Result<TokenStream> {
    let mut code = picker(definitions);
    let Some(module) = types_from else {
        code.extend(definitions.iter().map(|definition| &*definition.code));
        return text::tokens(&code);
    };
    let mut items = text::tokens(&code)?;
    let span = module.segments.last().span();
    // A path that names no program is an error, even where there is no type to take.
    items.extend(quote_spanned!(span=> #[allow(unused_imports)] use #module::PROGRAM as _;));
    for definition in definitions {
        let import = import(definition, module)?;
        if is_in_this_crate(module) {
            let name = format_ident!("{}", definition.name);
            let own = text::tokens(&definition.code)?;
            items.extend(quote!(#module::__cl_program_types! { #name { #import } { #own } }));
        } else {
            items.extend(import);
        }
    }
    Ok(items)
}

fn picker(definitions: &[TypeDefinition]) -> String {
    let mut rules = String::new();
    for TypeDefinition { name, .. } in definitions {
        let _ = write!(
            rules,
            "({name} {{ $($import:tt)* }} $own:tt) => {{ $($import)* }};"
        );
    }
    format!(
        "macro_rules! __cl_program_types {{ {rules} ($other:ident $import:tt {{ $($own:tt)* }}) => {{ $($own)* }}; }}
        pub(crate) use __cl_program_types;"
    )
}

fn is_in_this_crate(module: &Path) -> bool {
    let first = module.segments.first().map(|first| first.ident.to_string());
    matches!(first.as_deref(), Some("crate" | "super" | "self"))
}

/// The fingerprint is part of an unsafe trait, so the types around this one can rely on its layout.
fn import(definition: &TypeDefinition, module: &Path) -> syn::Result<TokenStream> {
    let span = module.segments.last().span();
    let name = format_ident!("{}", definition.name, span = span);
    let fingerprint = text::tokens(&definition.fingerprint)?;
    let is_same = quote!(<#name as __clbake::Plain>::C_TYPE == #fingerprint);
    let message = format!(
        "`{name}` is another C type here than in the module of `types_from`; give both programs the same header, defines and `half`"
    );
    Ok(quote_spanned! {span=>
        #[allow(unused_imports)]
        pub use #module::#name;
        const _: () = ::core::assert!(#is_same, #message);
    })
}
