//! Reads a program's signatures: cuts its tokens into top-level declarations, and skips the bodies.

use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::{Choice, Preprocessor, Turn, refusal};
use crate::signatures::declarations::Declarations;
use crate::tokens::lexer::{Kind, Token};
use crate::{Assumptions, Branches, Diagnostic, Signatures, Spliced};

/// Extra readings spent on kernels that only some devices have. Any beyond stay reachable by name.
const MAX_EXTRA_READINGS: usize = 16;

/// The signatures under the branches that a driver reported, or else on any device, typed as on
/// the typical one. Only runaway macros are an error: all other mistakes are the driver's to report.
pub fn read_signatures(
    program: &Spliced,
    assumptions: &Assumptions,
    reported: Option<&Branches>,
) -> Result<Signatures, Diagnostic> {
    let read = |choice: Choice<'_>| {
        read(program.text(), assumptions, choice).map_err(|runaway| refusal(program, &runaway))
    };
    if let Some(taken) = reported {
        return Ok(read(Choice::Reported(taken))?.0);
    }
    let (mut signatures, mut ways) = read(Choice::Typical(&[]))?;
    signatures.depends_on_device |= !ways.is_empty();
    for index in 0..MAX_EXTRA_READINGS {
        let Some(way) = ways.get(index) else { break };
        let (other, further) = read(Choice::Typical(way))?;
        signatures.merge(other);
        for way in further.into_iter().take(MAX_EXTRA_READINGS) {
            if !ways.contains(&way) {
                ways.push(way);
            }
        }
    }
    Ok(signatures)
}

fn read<'a>(
    text: &'a str,
    assumptions: &Assumptions,
    choice: Choice<'a>,
) -> Result<(Signatures, Vec<Vec<Turn>>), Runaway> {
    let mut preprocessor = Preprocessor::new(text, assumptions, choice);
    let declarations = read_declarations(text, assumptions, &mut preprocessor)?;
    Ok((declarations.finish(), preprocessor.into_hidden_kernels()))
}

pub fn read_declarations<'a>(
    text: &'a str,
    assumptions: &Assumptions,
    preprocessor: &mut Preprocessor<'a>,
) -> Result<Declarations, Runaway> {
    let mut declarations = Declarations::new(assumptions);
    let mut tokens: Vec<Token<'a>> = Vec::new();
    let mut depth = 0usize;
    while let Some(token) = preprocessor.next()? {
        match (token.kind, &*token.text) {
            (Kind::Pragma, pragma) => declarations.pragma(pragma, token.dependence.conditional),
            (Kind::Punct, ";") if depth == 0 => {
                declarations.read(&std::mem::take(&mut tokens), None)
            }
            (Kind::Punct, "{") if depth == 0 && !opens_type(&tokens) => {
                let start = tokens.first().map_or(0, |first| first.offset);
                declarations.read(&std::mem::take(&mut tokens), Some(&text[..start]));
                skip_body(preprocessor)?;
            }
            (_, text) => {
                depth = (depth + usize::from(text == "{")).saturating_sub(usize::from(text == "}"));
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
        match &*token.text {
            ")" => depth += 1,
            "(" if depth == 1
                && !(index > 0 && tokens[index - 1].text.starts_with("__attribute")) =>
            {
                return false;
            }
            "(" => depth = depth.saturating_sub(1),
            "struct" | "union" | "enum" if depth == 0 => return true,
            "=" | "}" if depth == 0 => return false,
            _ => {}
        }
    }
    false
}

fn skip_body(preprocessor: &mut Preprocessor<'_>) -> Result<(), Runaway> {
    let mut depth = 1usize;
    while depth > 0 {
        let Some(token) = preprocessor.next()? else {
            break;
        };
        match token.text.as_bytes() {
            [b'{'] => depth += 1,
            [b'}'] => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}
