//! A program's comments, signatures and defines as rustdoc, in which none of their text acts as Markdown.

use clbake_source::{Define, Defines, Kernel};
use clbake_syntax::Spec;
use std::collections::BTreeSet;
use std::fmt::Write;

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

pub fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

/// For an argument or a field. `facts` is Markdown.
pub fn of_member(comment: &str, facts: &str) -> String {
    if comment.is_empty() {
        return attribute(facts);
    }
    attribute(&format!("{}\n{facts}", prose(comment)))
}

pub fn of_kernel(kernel: &Kernel) -> String {
    let summary = if kernel.comment.is_empty() {
        prose(&format!("The kernel {}.", kernel.name))
    } else {
        prose(&kernel.comment)
    };
    // A comment before a comma has left a space there.
    let declaration = kernel.declaration.replace('`', "'").replace(" ,", ",");
    attribute(&format!("{summary}\n```c\n{declaration}\n```"))
}

pub fn of_program(spec: &Spec) -> String {
    let mut doc = String::from("The program: call `load` on it.");
    let all = spec.combinations.iter().flat_map(Defines::iter);
    let heads: BTreeSet<&str> = all.map(Define::head).collect();
    if !heads.is_empty() {
        doc += "\n\nThese are its defines and their declared values. The first value is the default.\n";
    }
    for head in heads {
        let common = values(spec, head, None);
        let _ = write!(doc, "\n- {}: {common}", code(head));
        for (index, vendor) in spec.vendors.iter().enumerate() {
            let own = values(spec, head, Some(index));
            if own != common {
                let _ = write!(doc, "\n  - on {}'s devices: {own}", vendor.name);
            }
        }
    }
    attribute(&doc)
}

/// What a define can be on one vendor's devices, or on all others.
fn values(spec: &Spec, head: &str, vendor: Option<usize>) -> String {
    let of_vendor = vendor
        .iter()
        .flat_map(|index| spec.vendors[*index].defines.iter());
    let default = spec.combinations[0].clone().with(of_vendor);
    let mut combinations = vec![&default];
    for (defines, index) in spec.combinations.iter().zip(&spec.vendor_indices) {
        if *index == vendor {
            combinations.push(defines);
        }
    }
    let mut values = Vec::new();
    for defines in combinations {
        let define = defines.iter().find(|define| define.head() == head);
        let value = match define.map(Define::value) {
            None => "not defined".into(),
            Some("") => "empty".into(),
            Some(value) => code(value),
        };
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values.join(", ")
}
