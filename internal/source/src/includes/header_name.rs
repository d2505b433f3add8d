//! The operand of `#include` and `__has_include`.

use crate::tokens::lexer::{Kind, Token, join};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderName {
    pub path: String,
    pub angled: bool,
}

impl HeaderName {
    /// Reads `"name"` or `<name>`. A backslash in it is no escape.
    pub fn parse(tokens: &[Token<'_>]) -> Option<Self> {
        let (first, rest) = tokens.split_first()?;
        if first.kind == Kind::String {
            return Some(Self {
                path: first.text.get(1..first.text.len() - 1)?.into(),
                angled: first.text.starts_with('<'),
            });
        }
        if !first.is("<") {
            return None;
        }
        let text = join(rest);
        Some(Self {
            path: text.split_once('>')?.0.into(),
            angled: true,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::HeaderName;
    use crate::tokens::lexer::Lexer;

    fn parse(text: &str) -> Option<(String, bool)> {
        let header = HeaderName::parse(&Lexer::new(text).collect::<Vec<_>>())?;
        Some((header.path, header.angled))
    }

    #[test]
    fn a_name_is_one_string_or_the_tokens_between_angle_brackets() {
        assert_eq!(parse(r#""a\n.h""#), Some((r"a\n.h".into(), false)));
        assert_eq!(parse("<a/b c.h>"), Some(("a/b c.h".into(), true)));
        assert_eq!(parse("<a.h"), None);
        assert_eq!(parse("NAME"), None);
    }
}
