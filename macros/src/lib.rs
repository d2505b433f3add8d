//! The macros behind [`clbake::cl_program!`](https://docs.rs/clbake) and `cl_bundle!`. Use them from there.
#![forbid(unsafe_code)]

mod baked_index;
mod bindings;
mod bundle;
mod constants;
mod coverage;
mod docs;
mod embedding;
mod exports;
mod findings;
mod launches;
mod literals;
mod module;
mod names;
mod recipe;
#[cfg(test)]
mod snapshot;
mod text;
mod types;

/// Takes the path of the `clbake` crate, then the declarations.
#[proc_macro]
pub fn cl_program(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    module::expand(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Takes the path of the `clbake` crate, then the folder.
#[proc_macro]
pub fn cl_bundle(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    bundle::expand(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
