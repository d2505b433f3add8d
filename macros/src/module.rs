//! A declaration in, a module out.

use crate::embedding::Embedding;
use crate::findings::{Findings, Package};
use crate::{launches, recipe};
use clbake_syntax::{MacroInput, ModuleSyntax, ProgramSyntax};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Error;

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut tokens = input.into_iter();
    let krate = tokens
        .next()
        .ok_or_else(|| Error::new(Span::call_site(), "use `clbake::cl_program!`"))?;
    let MacroInput(declarations) = syn::parse2(tokens.collect())?;
    let package = Package::from_environment()?;
    Ok(declarations
        .into_iter()
        .map(|declaration| module(&krate, &package, declaration))
        .collect())
}

/// Errors and warnings go inside the module, so that its `#[cfg]` removes them with it.
fn module(krate: &TokenTree, package: &Package, declaration: ModuleSyntax) -> TokenStream {
    let ModuleSyntax {
        attributes,
        visibility,
        name,
        programs,
    } = declaration;
    let one = |declared: &ProgramSyntax| {
        let items = program(krate, package, declared).unwrap_or_else(Error::into_compile_error);
        let doc = format!("The variant `{}`.", declared.name);
        declared.variant.iter().fold(
            items,
            |items, variant| quote!(#[doc = #doc] pub mod #variant { #items }),
        )
    };
    let items = programs.map_or_else(Error::into_compile_error, |programs| {
        programs.iter().map(one).collect()
    });
    let undocumented = !attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("doc"));
    let doc = undocumented.then(|| quote!(#[doc = "An OpenCL program and its kernels."]));
    quote! {
        #(#attributes)* #doc
        #[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        #visibility mod #name { #items }
    }
}

fn program(
    krate: &TokenTree,
    package: &Package,
    declared: &ProgramSyntax,
) -> syn::Result<TokenStream> {
    let findings = Findings::gather(package, declared)?;
    let embedding = Embedding::choose(package, declared, &findings);
    let signatures = &findings.analysis.signatures;
    let mut errors: Vec<Error> = embedding
        .errors
        .iter()
        .map(|message| Error::new(declared.span, message))
        .collect();
    for name in declared.sized_kernels.iter().filter(|name| {
        !signatures
            .kernels
            .iter()
            .any(|kernel| *name == &kernel.name)
    }) {
        errors.push(Error::new(
            name.span(),
            format!("`{}` has no kernel named `{name}`", declared.name),
        ));
    }
    let mut warnings = embedding.warnings.clone();
    if signatures.kernels.is_empty() && errors.is_empty() {
        warnings.push(format!("`{}` has no kernel; check its sources and defines, and `ignore_includes` for a header that defines `kernel` away", declared.name));
    }
    // As text, and past proc-macro2's own lexer: the compiler reads it many times faster than an unoptimised macro can.
    let code = recipe::code(declared, &findings, &embedding) + &launches::code(signatures);
    let code: TokenStream = code
        .parse::<proc_macro::TokenStream>()
        .map_err(|error| {
            Error::new(
                declared.span,
                format!("clbake made code that does not parse: {error}"),
            )
        })?
        .into();
    let errors = errors.into_iter().map(Error::into_compile_error);
    let warnings = warnings
        .iter()
        .map(|message| warning(declared.span, message));
    Ok(quote! {
        use #krate::__private as __clbake;
        #code #(#errors)* #(#warnings)*
    })
}

/// Stable Rust lets a macro warn only through a deprecation.
fn warning(span: Span, message: &str) -> TokenStream {
    quote_spanned! {span=>
        const _: () = {
            #[deprecated(note = #message)]
            const clbake_warning: () = ();
            clbake_warning
        };
    }
}
