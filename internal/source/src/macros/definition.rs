//! A macro's definition.

use crate::tokens::lexer::{Kind, Token};
use std::cell::Cell;
use std::collections::HashMap;

#[derive(Debug)]
pub struct Macro<'a> {
    /// The number of parameters of a function-like macro, the variadic one included.
    pub arity: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Token<'a>>,
    /// For each token of the body, the parameter that it names.
    pub parameter: Vec<Option<usize>>,
    pub expanding: Cell<bool>,
}

impl<'a> Macro<'a> {
    /// Reads what follows the macro's name in a `#define`.
    pub fn parse(mut tokens: &[Token<'a>]) -> Option<Self> {
        let mut parameters: HashMap<&str, usize> = HashMap::new();
        let mut variadic = false;
        let function_like = tokens
            .first()
            .is_some_and(|first| first.is("(") && !first.spaced);
        if function_like {
            let close = tokens.iter().position(|token| token.is(")"))?;
            let list = &tokens[1..close];
            for item in list.split(|token| token.is(",")) {
                let (name, dots) = match item {
                    [] if list.is_empty() => break,
                    [dots] if dots.is("...") => ("__VA_ARGS__", true),
                    [name] if name.kind == Kind::Name => (&*name.text, false),
                    [name, dots] if name.kind == Kind::Name && dots.is("...") => {
                        (&*name.text, true)
                    }
                    _ => return None,
                };
                if variadic || parameters.insert(name, parameters.len()).is_some() {
                    return None;
                }
                variadic = dots;
            }
            tokens = &tokens[close + 1..];
        }
        Some(Self {
            arity: function_like.then_some(parameters.len()),
            variadic,
            parameter: tokens
                .iter()
                .map(|token| parameters.get(&*token.text).copied())
                .collect(),
            body: tokens.to_vec(),
            expanding: Cell::new(false),
        })
    }

    pub fn same_as(&self, other: &Self) -> bool {
        let texts = self.body.iter().map(|token| &token.text);
        self.arity == other.arity
            && self.parameter == other.parameter
            && texts.eq(other.body.iter().map(|token| &token.text))
    }
}

#[cfg(test)]
mod tests {
    use super::Macro;
    use crate::tokens::lexer::Lexer;

    fn arity(definition: &str) -> Option<Option<usize>> {
        let tokens: Vec<_> = Lexer::new(definition).collect();
        Macro::parse(&tokens[1..]).map(|parsed| parsed.arity)
    }

    #[test]
    fn only_a_bracket_that_touches_the_name_starts_parameters() {
        assert_eq!(arity("F (a)"), Some(None));
        assert_eq!(arity("F() a"), Some(Some(0)));
        assert_eq!(arity("F(a, rest...) a"), Some(Some(2)));
    }

    #[test]
    fn bad_parameters_make_no_macro() {
        for definition in ["F(a", "F(a,)", "F(a, a)", "F(..., a)", "F(1)"] {
            assert_eq!(arity(definition), None, "{definition}");
        }
    }
}
