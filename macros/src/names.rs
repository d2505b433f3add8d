//! C names as Rust identifiers.

use std::collections::BTreeSet;

const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// The identifiers of one scope. A name that is taken gets a number.
#[derive(Default)]
pub struct RustNames(BTreeSet<String>);

impl RustNames {
    pub fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|name| name.to_string()).collect())
    }

    fn claim(&mut self, stem: &str, suffix: &str) -> String {
        let mut name = format!("{stem}{suffix}");
        for number in 2.. {
            if self.0.insert(name.clone()) {
                break;
            }
            name = format!("{stem}{number}{suffix}");
        }
        name
    }

    /// A field or a constant keeps its C spelling. `unnamed` serves where C gave none.
    pub fn member(&mut self, name: &str, unnamed: &str) -> String {
        let name = match name {
            "" => unnamed.into(),
            // These cannot be raw identifiers.
            "self" | "Self" | "super" | "crate" | "_" => format!("{name}_"),
            _ if name.is_ascii() && !name.contains('$') => name.into(),
            _ => name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_",
        };
        let name = self.claim(&name, "");
        if KEYWORDS.binary_search(&&*name).is_ok() {
            format!("r#{name}")
        } else {
            name
        }
    }

    /// `blur_rows` becomes `BlurRows`.
    pub fn type_name(&mut self, name: &str, suffix: &str) -> String {
        self.claim(&camel_case(name), suffix)
    }
}

pub fn camel_case(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        if let Some((first, rest)) = word.split_at_checked(1) {
            camel += &first.to_ascii_uppercase();
            camel += rest;
        }
    }
    if !camel.starts_with(char::is_alphabetic) {
        camel.insert(0, 'C');
    }
    camel
}
