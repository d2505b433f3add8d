//! Finds the comment that stands directly above a declaration.

/// Longer comments are licences or disabled code, not documentation.
const MAX_BYTES: usize = 8192;

pub fn above(text_before: &str) -> String {
    let start = (text_before.len().saturating_sub(MAX_BYTES)..)
        .find(|index| text_before.is_char_boundary(*index));
    let text = text_before[start.unwrap_or(0)..].trim_end_matches([' ', '\t']);
    let text = text
        .strip_suffix('\n')
        .unwrap_or(text)
        .trim_end_matches([' ', '\t']);
    let mut lines: Vec<&str> = match text
        .strip_suffix("*/")
        .and_then(|text| text.rsplit_once("/*"))
    {
        Some((_, inside)) => inside.lines().rev().collect(),
        None => text
            .rsplit('\n')
            .map_while(|line| line.trim_start().strip_prefix("//"))
            .collect(),
    };
    lines.reverse();
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| {
            line.trim()
                .trim_start_matches(['*', '/', '!'])
                .trim_end_matches('*')
                .trim()
        })
        .collect();
    lines.join("\n").trim().into()
}
