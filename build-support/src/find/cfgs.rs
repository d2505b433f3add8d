//! Evaluates `#[cfg]` as far as a build script can.

use proc_macro2::{TokenStream, TokenTree};
use std::env;

pub enum Cfgs {
    /// Cargo's variables for a build script.
    OfThisBuild,
    /// Of a library that this build uses, with these features.
    OfLibrary(Vec<String>),
    /// Nothing is known, so nothing is disabled.
    Unknown,
}

impl Cfgs {
    pub fn lacks_feature(&self, name: &str) -> bool {
        !name.contains('/') && self.is_set("feature", Some(name)) == Some(false)
    }

    /// `None` for what only rustc knows, such as `test` or a cfg that the build script sets.
    fn is_set(&self, name: &str, value: Option<&str>) -> Option<bool> {
        let variable = |prefix: &str, name: &str| {
            env::var(format!("{prefix}{}", name.to_uppercase().replace('-', "_"))).ok()
        };
        match (self, name, value) {
            (Self::Unknown, ..) => None,
            (Self::OfLibrary(_), "test", None) => Some(false),
            (Self::OfLibrary(features), "feature", Some(feature)) => {
                Some(features.iter().any(|known| known == feature))
            }
            (_, "feature", Some(feature)) => Some(variable("CARGO_FEATURE_", feature).is_some()),
            (_, "unix" | "windows", None) => Some(variable("CARGO_CFG_", name).is_some()),
            (_, _, Some(value)) if name.starts_with("target_") => Some(
                variable("CARGO_CFG_", name)?
                    .split(',')
                    .any(|known| known == value),
            ),
            _ => None,
        }
    }

    /// Whether the contents of an attribute's brackets are a `cfg` that is known to be false.
    pub fn disables(&self, attribute: TokenStream) -> bool {
        match &attribute.into_iter().collect::<Vec<_>>()[..] {
            [TokenTree::Ident(name), TokenTree::Group(predicate)] if name == "cfg" => {
                self.is_false(predicate.stream())
            }
            _ => false,
        }
    }

    pub fn is_false(&self, predicate: TokenStream) -> bool {
        self.each(predicate) == [Some(false)]
    }

    fn each(&self, list: TokenStream) -> Vec<Option<bool>> {
        let tokens: Vec<TokenTree> = list.into_iter().collect();
        let predicates = tokens
            .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
        predicates
            .filter(|predicate| !predicate.is_empty())
            .map(|predicate| self.holds(predicate))
            .collect()
    }

    fn holds(&self, predicate: &[TokenTree]) -> Option<bool> {
        match predicate {
            [TokenTree::Ident(name)] => name
                .to_string()
                .parse()
                .ok()
                .or_else(|| self.is_set(&name.to_string(), None)),
            [TokenTree::Ident(name), _, value] => {
                self.is_set(&name.to_string(), Some(&super::tokens::string(value)?))
            }
            [TokenTree::Ident(operator), TokenTree::Group(operands)] => {
                let operands = self.each(operands.stream());
                let decided_by = |value: bool| {
                    if operands.contains(&Some(value)) {
                        Some(value)
                    } else {
                        (!operands.contains(&None)).then_some(!value)
                    }
                };
                match &*operator.to_string() {
                    "all" => decided_by(false),
                    "any" => decided_by(true),
                    "not" => decided_by(true).map(|holds| !holds),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
