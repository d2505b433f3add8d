//! The caller's macro definitions, checked so that none can leave its line of the prelude.

use crate::macros::definition::Macro;
use crate::tokens::lexer::{Kind, Lexer, Token, join};
use clbake_data::wire_struct;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    /// The name, with the parameters of a function-like macro.
    head: String,
    value: String,
}
wire_struct!(Define { head, value });

impl Define {
    pub fn new(head: &str, value: &str) -> Result<Self, String> {
        let bad_name =
            || format!("{head:?} is not a macro name; write one such as `RADIUS` or `SQ(x)`");
        let tokens = one_line(head).map_err(|_| bad_name())?;
        let [name, parameters @ ..] = &tokens[..] else {
            return Err(bad_name());
        };
        let only_parameters = Macro::parse(parameters).is_some_and(|parsed| parsed.body.is_empty());
        if name.kind != Kind::Name
            || name.is("defined")
            || !name.text.is_ascii()
            || !only_parameters
        {
            return Err(bad_name());
        }
        let value =
            one_line(value).map_err(|cause| format!("the value of `{}` {cause}", name.text))?;
        Ok(Self {
            head: tokens.iter().map(|token| &*token.text).collect(),
            value: join(&value),
        })
    }

    pub fn name(&self) -> &str {
        self.head.split('(').next().unwrap_or_default()
    }

    pub fn head(&self) -> &str {
        &self.head
    }

    pub fn value(&self) -> &str {
        &self.value
    }

    pub(crate) fn directive(&self) -> String {
        format!("#define {} {}\n", self.head, self.value)
    }
}

/// The tokens of `text`, whose comments and line ends count as spaces.
fn one_line(text: &str) -> Result<Vec<Token<'_>>, &'static str> {
    if text.contains('\0') {
        return Err("holds a NUL");
    }
    let mut lexer = Lexer::new(text);
    let tokens: Vec<Token<'_>> = lexer.by_ref().collect();
    if lexer.unclosed_comment.is_some() {
        Err("opens a comment that it does not close")
    } else if tokens
        .iter()
        .any(|token| token.kind == Kind::Unclosed || token.text.contains('\r'))
    {
        Err("opens a quote that it does not close on the same line")
    } else if tokens.last().is_some_and(|last| last.is("\\")) || join(&tokens).ends_with("??/") {
        Err("ends with a backslash")
    } else {
        Ok(tokens)
    }
}

/// At most one definition for each name, sorted: macros expand where they are used, so the order of
/// their definitions means nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Defines {
    sorted: Vec<Define>,
}
wire_struct!(Defines { sorted });

impl Defines {
    pub fn set(&mut self, define: Define) {
        match self
            .sorted
            .binary_search_by(|other| other.name().cmp(define.name()))
        {
            Ok(index) => self.sorted[index] = define,
            Err(index) => self.sorted.insert(index, define),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.sorted.retain(|define| define.name() != name);
    }

    pub fn with<'a>(mut self, more: impl IntoIterator<Item = &'a Define>) -> Self {
        for define in more {
            self.set(define.clone());
        }
        self
    }

    /// Each head and value, as an entry's header shows them.
    pub fn pairs(&self) -> Vec<(String, String)> {
        self.iter()
            .map(|define| (define.head().into(), define.value().into()))
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Define> {
        self.sorted.iter()
    }
}

pub fn spell_f32(value: f32) -> String {
    if value.is_finite() {
        format!("{value:?}f")
    } else {
        spell_f64(value.into())
    }
}

pub fn spell_f64(value: f64) -> String {
    match value {
        f64::INFINITY => "INFINITY".into(),
        f64::NEG_INFINITY => "-INFINITY".into(),
        _ if value.is_nan() => "NAN".into(),
        _ => format!("{value:?}"),
    }
}
