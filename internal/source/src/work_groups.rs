//! Finds the kernels that could tell what size their work-groups have.
//!
//! Every declaration is a node that provides some names and uses others. Whatever leads to `local`
//! memory or to a built-in about groups depends on its group. All the branches that a device could
//! take are read, so the answer holds on any device. It errs towards "depends".

mod built_ins;
mod graph;

use crate::Assumptions;
use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::{Choice, Preprocessor};
use crate::tokens::lexer::{Kind, Token};
use graph::{Graph, Name, Node};
use std::collections::HashSet;

#[derive(Clone, Debug)]
pub enum GroupUse {
    /// Nothing in the program depends on its group.
    None,
    /// These functions do not. Any other does, or could not be found.
    AllBut(HashSet<String>),
}

impl GroupUse {
    /// For a program whose text is not known.
    pub fn unknown() -> Self {
        Self::AllBut(HashSet::new())
    }

    /// `text` is a spliced program's.
    pub fn read(text: &str, assumptions: &Assumptions) -> Self {
        read(text, assumptions).unwrap_or_else(|_| Self::unknown())
    }

    /// Whether the kernel is sure to do the same at any local size.
    pub fn is_ignored_by(&self, kernel: &str) -> bool {
        match self {
            Self::None => true,
            Self::AllBut(functions) => functions.contains(kernel),
        }
    }
}

/// A token, and whether it names a macro whose meaning is up to the device.
struct Word<'a> {
    token: Token<'a>,
    is_ambiguous: bool,
}

fn read(text: &str, assumptions: &Assumptions) -> Result<GroupUse, Runaway> {
    let mut preprocessor = Preprocessor::new(text, assumptions, Choice::Every);
    let (mut graph, mut words) = (Graph::default(), Vec::<Word<'_>>::new());
    let (mut depth, mut is_function, mut is_balanced) = (0usize, false, true);
    // Linkage blocks and namespaces, whose braces do not end a declaration.
    let mut open_scopes = 0usize;
    while let Some(token) = preprocessor.next()? {
        let mut ends = false;
        match (token.kind, &*token.text) {
            (Kind::Pragma, _) => continue,
            (Kind::Punct, "{") if depth == 0 && assumptions.is_cpp && opens_scope(&words) => {
                open_scopes += 1;
                words.clear();
                continue;
            }
            (Kind::Punct, "{") => {
                is_function |= depth == 0 && opens_body(&words);
                depth += 1;
            }
            (Kind::Punct, "}") if depth > 0 => {
                depth -= 1;
                ends = depth == 0 && is_function;
            }
            (Kind::Punct, "}") if open_scopes > 0 => open_scopes -= 1,
            (Kind::Punct, "}") => is_balanced = false,
            (Kind::Punct, ";") => ends = depth == 0,
            _ => {}
        }
        let is_ambiguous = token.kind == Kind::Name && preprocessor.is_ambiguous(&token.text);
        words.push(Word {
            token,
            is_ambiguous,
        });
        if ends {
            add_declaration(&mut graph, &words, is_function, assumptions.is_cpp);
            (words, is_function) = (Vec::new(), false);
        }
    }
    add_declaration(&mut graph, &words, false, true);
    for (name, definition) in preprocessor.into_definitions() {
        let name = match definition.arity {
            Some(_) => Name::Called(name),
            None => Name::Plain(name),
        };
        graph.add_macro(name, &definition.body);
    }
    let (any_depends, independent) = graph.solve();
    Ok(match (any_depends, is_balanced && depth == 0) {
        (false, _) => GroupUse::None,
        (true, true) => GroupUse::AllBut(independent),
        // Branches that each open a brace hide where the functions end.
        (true, false) => GroupUse::unknown(),
    })
}

fn opens_scope(head: &[Word<'_>]) -> bool {
    let is_linkage = head.last().is_some_and(|last| last.token.is("\"C\""));
    is_linkage || head.iter().any(|word| word.token.is("namespace"))
}

/// Whether a brace after `head` starts a function's body, and not a type or an initialiser.
fn opens_body(head: &[Word<'_>]) -> bool {
    let is_initialiser = head.last().is_some_and(|last| last.token.is("="));
    let is_typedef = head.iter().any(|word| word.token.is("typedef"));
    !is_initialiser && !is_typedef && outermost(head).any(|index| is_declarator(head, index))
}

/// The indices of the names outside all brackets.
fn outermost(words: &[Word<'_>]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..words.len()).filter(move |index| {
        let token = &words[*index].token;
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && token.kind == Kind::Name
    })
}

/// Looks past closing parentheses, for a call such as `(barrier)(flags)`.
fn is_called(words: &[Word<'_>], index: usize) -> bool {
    let next = words[index + 1..].iter().find(|next| !next.token.is(")"));
    next.is_some_and(|next| next.token.is("("))
}

fn is_declarator(words: &[Word<'_>], index: usize) -> bool {
    is_called(words, index) && !words[index].token.text.starts_with("__attribute")
}

fn add_declaration<'a>(graph: &mut Graph<'a>, words: &[Word<'a>], has_body: bool, is_cpp: bool) {
    let has = |keyword: &str| words.iter().any(|word| word.token.is(keyword));
    let is_kernel = has("kernel") || has("__kernel");
    let mut node = Node {
        // C++ calls constructors and operators without naming them.
        is_used_by_all: is_cpp && !is_kernel,
        has_body,
        ..Node::default()
    };
    let mut is_named_by_macro = false;
    for index in outermost(words) {
        let (name, is_ambiguous) = (words[index].token.text.clone(), words[index].is_ambiguous);
        let next = words.get(index + 1).map_or("", |next| &next.token.text);
        if is_ambiguous {
            // Such a macro may define functions that cannot be seen here.
            graph.use_everywhere(name.clone());
        }
        if is_declarator(words, index) {
            is_named_by_macro = is_ambiguous;
            node.provides.push(Name::Called(name));
        } else if !has_body && matches!(next, ";" | "," | "[" | "=" | "{" | "__attribute__") {
            node.provides.push(Name::Plain(name));
        }
    }
    if has_body {
        // As in `int (name)(void)`.
        let mut head = words.windows(2).take_while(|pair| !pair[0].token.is("{"));
        let is_name_hidden = head.any(|pair| pair[0].token.is(")") && pair[1].token.is("("));
        node.is_used_by_all |= is_named_by_macro || is_name_hidden;
    }

    // Among an unexpanded macro's arguments, any name may end up being called.
    let (mut depth, mut macro_depth) = (0usize, None);
    for (index, word) in words.iter().enumerate() {
        let text = &word.token.text;
        if word.token.kind == Kind::Name {
            node.uses.push(Name::Plain(text.clone()));
            if is_called(words, index) || macro_depth.is_some() {
                node.uses.push(Name::Called(text.clone()));
                macro_depth = macro_depth.or(word.is_ambiguous.then_some(depth));
            }
        } else if text == "(" {
            depth += 1;
        } else if text == ")" {
            depth = depth.saturating_sub(1);
            macro_depth.take_if(|outside| depth <= *outside);
        }
    }
    graph.add(node);
}
