//! The macro behind [`clbake::cl_program!`](https://docs.rs/clbake). Use it from there.
#![forbid(unsafe_code)]

mod bindings;
mod coverage;
mod docs;
mod embedding;
mod exports;
mod findings;
mod launches;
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
