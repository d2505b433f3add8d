//! A declaration in, a module out.

use crate::baked_index::BakedIndex;
use crate::embedding::Embedding;
use crate::findings::{Findings, MacroPackage};
use crate::text::{self, warning};
use crate::{bindings, literals, recipe};
use clbake_syntax::{MacroInput, ModuleSyntax, ProgramSyntax};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::Error;

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut tokens = input.into_iter();
    let Some(krate) = tokens.next() else {
        return Err(Error::new(Span::call_site(), "use `clbake::cl_program!`"));
    };
    let MacroInput(declarations) = syn::parse2(tokens.collect())?;
    let package = MacroPackage::from_environment()?;
    let mut modules = TokenStream::new();
    for declaration in declarations {
        modules.extend(module(&krate, &package, declaration));
    }
    Ok(modules)
}

/// Errors and warnings go inside the module, so that its `#[cfg]` removes them with it.
fn module(krate: &TokenTree, package: &MacroPackage, declaration: ModuleSyntax) -> TokenStream {
    let ModuleSyntax {
        attributes,
        visibility,
        name,
        programs,
    } = declaration;
    let items = match programs {
        Ok(programs) => program_or_variants(krate, package, &programs),
        Err(mistakes) => mistakes.into_compile_error(),
    };
    let is_documented = attributes.iter().any(|known| known.path().is_ident("doc"));
    let doc = if is_documented {
        quote!()
    } else {
        quote!(#[doc = "An OpenCL program and its kernels."])
    };
    quote! {
        #(#attributes)* #doc
        #[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        #visibility mod #name { #items }
    }
}

fn program_or_variants(
    krate: &TokenTree,
    package: &MacroPackage,
    programs: &[ProgramSyntax],
) -> TokenStream {
    let mut all = TokenStream::new();
    for declared in programs {
        let items = program(krate, package, declared).unwrap_or_else(Error::into_compile_error);
        match &declared.variant {
            Some(variant) => {
                let doc = format!("The variant `{}`.", declared.name);
                all.extend(quote!(#[doc = #doc] pub mod #variant { #items }));
            }
            None => all.extend(items),
        }
    }
    all
}

fn program(
    krate: &TokenTree,
    package: &MacroPackage,
    declared: &ProgramSyntax,
) -> syn::Result<TokenStream> {
    let findings = Findings::gather(package, declared)?;
    let baked_index = BakedIndex::new(package, [&declared.name]);
    let embedding = Embedding::choose(&baked_index, declared, &findings);
    let signatures = &findings.analysis.signatures;

    let mut errors = Vec::new();
    for message in &embedding.errors {
        errors.push(Error::new(declared.span, message));
    }
    for name in &declared.sized_kernels {
        if !signatures.kernels.iter().any(|kernel| name == &kernel.name) {
            let message = format!("`{}` has no kernel named `{name}`", declared.name);
            errors.push(Error::new(name.span(), message));
        }
    }
    let mut warnings =
        baked_index.stale_warnings(&findings.analysis.digests, Some(&findings.analysis));
    warnings.extend_from_slice(&embedding.warnings);
    if signatures.kernels.is_empty() && errors.is_empty() {
        warnings.push(format!("`{}` has no kernel; check its sources and defines, and `ignore_includes` for a header that defines `kernel` away", declared.name));
    }

    let mut code = literals::watching(package) + &recipe::code(declared, &findings, &embedding);
    code += &literals::fingerprint(&code, &warnings);
    let mut items = quote!(use #krate::__private as __clbake;);
    items.extend(text::tokens(&code)?);
    items.extend(bindings::items(declared, &findings.analysis)?);
    items.extend(errors.into_iter().map(Error::into_compile_error));
    for message in &warnings {
        items.extend(warning(declared.span, message));
    }
    Ok(items)
}
