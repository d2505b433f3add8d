//! Code is written as text, and read past proc-macro2's own lexer: the compiler does that many
//! times faster than an unoptimised macro can.

use proc_macro2::{Span, TokenStream};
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
