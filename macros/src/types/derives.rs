//! The field `derive`: each trait goes to the types that can have it.

use super::rust_type::{Holds, Rust};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use std::fmt::Write;
use syn::spanned::Spanned;
use syn::{Error, Path};

/// What a trait asks of a type.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    NoUnion,
    NoUnionOrFloat,
    NoGap,
}

/// The traits that clbake knows: the crate, the name, and what each asks. Those of other crates
/// than `core` are unsafe markers, which clbake implements itself: it knows the layout, and their
/// own macros refuse unions and long arrays, or do not exist.
const KNOWN: [(&str, &str, Needs); 14] = [
    ("core", "Clone", Needs::Nothing),
    ("core", "Copy", Needs::Nothing),
    ("core", "Default", Needs::Nothing),
    ("core", "Debug", Needs::NoUnion),
    ("core", "PartialEq", Needs::NoUnion),
    ("core", "PartialOrd", Needs::NoUnion),
    ("core", "Eq", Needs::NoUnionOrFloat),
    ("core", "Ord", Needs::NoUnionOrFloat),
    ("core", "Hash", Needs::NoUnionOrFloat),
    ("bytemuck", "Zeroable", Needs::Nothing),
    ("bytemuck", "AnyBitPattern", Needs::Nothing),
    ("bytemuck", "NoUninit", Needs::NoGap),
    ("bytemuck", "Pod", Needs::NoGap),
    ("ocl", "OclPrm", Needs::NoUnion),
];

impl Needs {
    fn obstacle(self, holds: Holds) -> Option<&'static str> {
        match self {
            Self::NoUnion | Self::NoUnionOrFloat if holds.union => Some("it holds a union"),
            Self::NoUnionOrFloat if holds.float => Some("it holds a float"),
            Self::NoGap if holds.gap => Some("it has padding that belongs to no field"),
            _ => None,
        }
    }
}

struct Derive<'a> {
    path: &'a Path,
    name: String,
    /// Its crate, if it is a known trait.
    home: Option<&'static str>,
    needs: Needs,
    is_used: bool,
    first_refusal: Option<String>,
}

impl<'a> Derive<'a> {
    fn new(path: &'a Path) -> Self {
        let words: Vec<String> = path.segments.iter().map(|s| s.ident.to_string()).collect();
        let name = words.last().cloned().unwrap_or_default();
        let is_from = |home: &str| match &words[..] {
            [_] => true,
            [first, ..] => first == home || (first == "std" && home == "core"),
            [] => false,
        };
        let known = KNOWN
            .iter()
            .find(|(home, known, _)| *known == name && is_from(home));
        Self {
            path,
            home: known.map(|(home, ..)| *home),
            // Few derive macros take a union.
            needs: known.map_or(Needs::NoUnion, |(.., needs)| *needs),
            name,
            is_used: false,
            first_refusal: None,
        }
    }

    fn is_bytemucks(&self, name: &str) -> bool {
        self.home == Some("bytemuck") && self.name == name
    }
}

pub struct Derives<'a>(Vec<Derive<'a>>);

/// The code that gives one type its traits.
#[derive(Default)]
pub struct Traits {
    pub attribute: String,
    pub impls: String,
    /// Sentences for its doc.
    pub left_out: String,
}

impl<'a> Derives<'a> {
    pub fn new(paths: &'a [Path]) -> Self {
        Self(paths.iter().map(Derive::new).collect())
    }

    /// `usual` are the standard traits that the type derives unasked.
    pub fn of(&mut self, rust: &Rust, usual: &[&str]) -> Traits {
        let mut traits = Traits::default();
        let mut derived: Vec<String> = usual.iter().map(|name| name.to_string()).collect();
        let is_pod = !rust.holds.gap && self.0.iter().any(|derive| derive.is_bytemucks("Pod"));
        for (index, derive) in self.0.iter_mut().enumerate() {
            let name = &derive.name;
            if let Some(obstacle) = derive.needs.obstacle(rust.holds) {
                let _ = write!(traits.left_out, " It is not {name}, since {obstacle}.");
                let refusal = format!("`{}` cannot, since {obstacle}", rust.code);
                derive.first_refusal.get_or_insert(refusal);
                continue;
            }
            derive.is_used = true;
            match derive.home {
                None => derived.push(format!("__derive_{index}")),
                // Every type has a `Default`, derived or not.
                Some("core") if name == "Default" || derived.contains(name) => {}
                Some("core") => derived.push(name.clone()),
                // bytemuck gives these to whatever is `Pod`.
                Some(_) if is_pod && (name == "AnyBitPattern" || name == "NoUninit") => {}
                Some(_) => {
                    let ty = &rust.code;
                    let _ = write!(traits.impls, "unsafe impl __derive_{index} for {ty} {{}}");
                }
            }
        }
        traits.attribute = format!("#[derive({})]", derived.join(", "));
        traits
    }

    /// Names each trait for the types' code, in the user's own tokens, so that a wrong path is shown where it stands.
    pub fn imports(&self) -> TokenStream {
        let mut imports = TokenStream::new();
        for (index, derive) in self.0.iter().enumerate() {
            let (path, span) = (derive.path, derive.path.span());
            let path = match derive.home {
                Some("core") => continue,
                // From the root, so that no item of the user's can pose as an unsafe marker.
                Some(home) => {
                    let home = format_ident!("{home}", span = span);
                    let name = format_ident!("{}", derive.name, span = span);
                    quote_spanned!(span=> ::#home::#name)
                }
                None => quote!(#path),
            };
            let alias = format_ident!("__derive_{index}", span = span);
            imports.extend(quote!(#[allow(unused_imports)] use #path as #alias;));
        }
        imports
    }

    /// One for each trait that every type refused.
    pub fn errors(&self) -> Vec<Error> {
        let mut errors = Vec::new();
        for derive in self.0.iter().filter(|derive| !derive.is_used) {
            if let Some(refusal) = &derive.first_refusal {
                let message = format!("no type here can be `{}`: {refusal}", derive.name);
                errors.push(Error::new_spanned(derive.path, message));
            }
        }
        errors
    }
}
