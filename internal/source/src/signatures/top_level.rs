//! Cuts a program's tokens into top-level declarations, and skips the bodies of functions.

use crate::Assumptions;
use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::Preprocessor;
use crate::signatures::declarations::{Body, Declarations};
use crate::signatures::pack::is_pack;
use crate::tokens::lexer::{Kind, Token};

pub fn read_declarations<'a>(
    text: &'a str,
    assumptions: &Assumptions,
    preprocessor: &mut Preprocessor<'a>,
) -> Result<Declarations, Runaway> {
    let mut declarations = Declarations::new(assumptions);
    let mut tokens: Vec<Token<'a>> = Vec::new();
    let mut depth = 0usize;
    while let Some(token) = preprocessor.next()? {
        let follows_extern = tokens.last().is_some_and(|last| last.is("extern"));
        match (token.kind, &*token.text) {
            // Inside a struct, it counts for the structs that open after it.
            (Kind::Pragma, pragma) if depth > 0 && is_pack(pragma) => tokens.push(token),
            (Kind::Pragma, _) => declarations.pragma(&token),
            // C++'s `extern "C"`, and the braces that it may have, change nothing here.
            (Kind::String, "\"C\"") if follows_extern => drop(tokens.pop()),
            (Kind::Punct, "{" | "}") if depth == 0 && tokens.is_empty() && assumptions.is_cpp => {}
            (Kind::Punct, ";") if depth == 0 => {
                declarations.read(text, &tokens, None);
                tokens.clear();
            }
            (Kind::Punct, "{") if depth == 0 && !opens_type(&tokens) => {
                let body = Body {
                    device_condition: &|| preprocessor.device_condition(),
                };
                declarations.read(text, &tokens, Some(body));
                tokens.clear();
                skip_body(preprocessor, &mut declarations)?;
            }
            (_, text) => {
                if text == "{" {
                    depth += 1;
                } else if text == "}" {
                    depth = depth.saturating_sub(1);
                }
                tokens.push(token);
            }
        }
    }
    Ok(declarations)
}

/// Whether a brace after `tokens` starts a struct, union or enum, not a function or an initialiser.
fn opens_type(tokens: &[Token<'_>]) -> bool {
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate().rev() {
        let follows_attribute = index > 0 && tokens[index - 1].text.starts_with("__attribute");
        match &*token.text {
            ")" => depth += 1,
            "(" if depth == 1 && !follows_attribute => return false,
            "(" => depth = depth.saturating_sub(1),
            "struct" | "union" | "enum" if depth == 0 => return true,
            "=" | "}" if depth == 0 => return false,
            _ => {}
        }
    }
    false
}

fn skip_body(
    preprocessor: &mut Preprocessor<'_>,
    declarations: &mut Declarations,
) -> Result<(), Runaway> {
    let mut depth = 1usize;
    while depth > 0 {
        let Some(token) = preprocessor.next()? else {
            break;
        };
        match token.text.as_bytes() {
            _ if matches!(token.kind, Kind::Pragma) => declarations.pragma(&token),
            [b'{'] => depth += 1,
            [b'}'] => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}
