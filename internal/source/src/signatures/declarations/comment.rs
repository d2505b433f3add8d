//! Finds the comment that stands directly above a declaration.

/// Longer comments are licences or disabled code, not documentation.
const MAX_BYTES: usize = 8192;

pub fn above(text_before: &str) -> String {
    let mut start = text_before.len().saturating_sub(MAX_BYTES);
    while !text_before.is_char_boundary(start) {
        start += 1;
    }
    let text = text_before[start..].trim_end_matches([' ', '\t']);
    let text = text.strip_suffix('\n').unwrap_or(text);
    let text = text.trim_end_matches([' ', '\t']);
    let mut lines = Vec::new();
    if let Some(text) = text.strip_suffix("*/")
        && let Some((_, inside)) = text.rsplit_once("/*")
    {
        lines.extend(inside.lines().map(without_markers));
    } else {
        for line in text.rsplit('\n') {
            let Some(line) = line.trim_start().strip_prefix("//") else {
                break;
            };
            lines.push(without_markers(line));
        }
        lines.reverse();
    }
    lines.join("\n").trim().into()
}

fn without_markers(line: &str) -> &str {
    let line = line.trim().trim_start_matches(['*', '/', '!']);
    line.trim_end_matches('*').trim()
}
