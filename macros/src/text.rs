//! Code is written as text, and read past proc-macro2's own lexer: the compiler does that many
//! times faster than an unoptimised macro can.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::Error;

pub fn tokens(code: &str) -> syn::Result<TokenStream> {
    #[cfg(not(test))]
    let parsed = code.parse::<proc_macro::TokenStream>().map(Into::into);
    #[cfg(test)]
    let parsed = code.parse::<TokenStream>();
    parsed.map_err(|error| {
        let message = format!("clbake made code that does not parse: {error}");
        Error::new(Span::call_site(), message)
    })
}

/// Stable Rust lets a macro warn only through a deprecation.
pub fn warning(span: Span, message: &str) -> TokenStream {
    quote_spanned! {span=>
        const _: () = {
            #[deprecated(note = #message)]
            const clbake_warning: () = ();
            clbake_warning
        };
    }
}
