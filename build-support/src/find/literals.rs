//! Where a file's `inline("…")` literals stand. Outside rustc, tokens do not know their lines.

use clbake_syntax::InlineSource;
use std::path::Path;

pub const WORD: &str = "inline";

/// The text with its own offset after each `inline`. Those in comments and strings then stay
/// there, and each of the others becomes a token that says where it is.
pub fn with_offsets(text: &str) -> String {
    let (mut marked, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(WORD) {
        let end = start + WORD.len();
        marked += &text[done..end];
        done = end;
        if !text[end..].starts_with(|c: char| c.is_alphanumeric() || c == '_') {
            marked += &format!("_at_{end}");
        }
    }
    marked + &text[done..]
}

/// The end of the word that [`with_offsets`] made this token of.
pub fn offset_of(token: &str) -> Option<usize> {
    token.strip_prefix(WORD)?.strip_prefix("_at_")?.parse().ok()
}

/// `literal` is spelled as in `text`, and is the first from `offset` on.
pub fn locate(file: &Path, text: &str, offset: usize, literal: &str) -> Option<InlineSource> {
    let before = &text[..offset + text.get(offset..)?.find(literal)?];
    Some(InlineSource {
        text: syn::parse_str::<syn::LitStr>(literal).ok()?.value(),
        file: file.into(),
        line: before.matches('\n').count() + 1,
        column: before.rsplit('\n').next()?.chars().count() + 1,
    })
}
