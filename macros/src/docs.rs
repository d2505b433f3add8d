//! A kernel's comment and signature as rustdoc, in which none of their text acts as Markdown.

use clbake_source::Kernel;

pub fn attribute(text: &str) -> String {
    // rustc refuses text-direction characters in doc comments.
    let is_visible = |c: char| {
        c == '\n'
            || !(c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    };
    format!("#[doc = {:?}]", text.replace(|c| !is_visible(c), " "))
}

/// Indented lines would become doctests, and brackets links.
pub fn prose(text: &str) -> String {
    const MARKUP: &str = "\\`~*_[]<>#&|:-+=.)";
    let mut escaped = String::new();
    for line in text.lines() {
        for character in line.trim().chars() {
            if MARKUP.contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped.push('\n');
    }
    escaped
}

pub fn of_kernel(kernel: &Kernel) -> String {
    let summary = if kernel.comment.is_empty() {
        prose(&format!("The kernel {}.", kernel.name))
    } else {
        prose(&kernel.comment)
    };
    attribute(&format!(
        "{summary}\n```c\n{}\n```",
        kernel.declaration.replace('`', "'")
    ))
}
