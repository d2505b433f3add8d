//! Reads Rust files as token trees, so that other macros do not hide a declaration.

use super::{BUNDLE_MACRO, Cfgs, Found, MACRO, literals};
use clbake_syntax::{BundleSyntax, InlineSource, MacroInput, ProgramSyntax, Source};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::path::Path;

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub fn string(token: &TokenTree) -> Option<String> {
    syn::parse2::<syn::LitStr>(token.clone().into())
        .ok()
        .map(|literal| literal.value())
}

/// Calls `visit` with the tokens from each position on, and whether `#[cfg]` leaves that place enabled.
/// A file that does not parse is left for rustc to report.
fn walk(text: &str, cfgs: &Cfgs, visit: &mut dyn FnMut(&[TokenTree], bool)) {
    fn level(
        stream: TokenStream,
        mut scope_enabled: bool,
        cfgs: &Cfgs,
        visit: &mut dyn FnMut(&[TokenTree], bool),
    ) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut item_enabled = true;
        for (index, token) in tokens.iter().enumerate() {
            visit(&tokens[index..], scope_enabled && item_enabled);
            match (&tokens[..index], token) {
                ([.., hash], TokenTree::Group(group)) if is_punct(hash, '#') => {
                    item_enabled &= !cfgs.disables(group.stream())
                }
                ([.., hash, bang], TokenTree::Group(group))
                    if is_punct(hash, '#') && is_punct(bang, '!') =>
                {
                    scope_enabled &= !cfgs.disables(group.stream())
                }
                (_, TokenTree::Group(group)) => {
                    level(group.stream(), scope_enabled && item_enabled, cfgs, visit);
                    item_enabled |= group.delimiter() == Delimiter::Brace;
                }
                _ => item_enabled |= is_punct(token, ';') || is_punct(token, ','),
            }
        }
    }
    let code = text
        .strip_prefix("#!/")
        .map_or(text, |script| script.trim_start_matches(|c| c != '\n'));
    code.parse()
        .into_iter()
        .for_each(|stream| level(stream, true, cfgs, visit));
}

/// The macro's own name, and those that the file imports it as.
fn names_of(name: &str, text: &str) -> Vec<String> {
    let mut names = vec![name.to_string()];
    if text.contains(&format!("{name} as ")) {
        walk(text, &Cfgs::Unknown, &mut |tokens, _| match tokens {
            [original, keyword, alias, ..] if is_word(original, name) && is_word(keyword, "as") => {
                names.push(alias.to_string())
            }
            _ => {}
        });
    }
    names
}

/// The word before the brackets and the literal in them, if the tokens start like `inline("…")`.
fn call_of(tokens: &[TokenTree]) -> Option<(String, String)> {
    let [TokenTree::Ident(word), TokenTree::Group(group), ..] = tokens else {
        return None;
    };
    match group.stream().into_iter().next()? {
        TokenTree::Literal(literal) => Some((word.to_string(), literal.to_string())),
        _ => None,
    }
}

/// The offset of each `inline("…")`, in order.
fn inline_offsets(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    if text.contains(literals::WORD) {
        walk(
            &literals::with_offsets(text),
            &Cfgs::Unknown,
            &mut |tokens, _| {
                offsets.extend(call_of(tokens).and_then(|(word, _)| literals::offset_of(&word)));
            },
        );
    }
    offsets
}

/// The macros report their own mistakes. A use with `$` in it is left to `Build::declare`.
pub fn scan(file: &Path, text: &str, cfgs: &Cfgs, file_enabled: bool, found: &mut Found) {
    let (programs, bundles) = (names_of(MACRO, text), names_of(BUNDLE_MACRO, text));
    let mut offsets = inline_offsets(text).into_iter();
    // Each use of the macro, with the literals from there to the next.
    let mut uses: Vec<(TokenStream, bool, Vec<InlineSource>)> = Vec::new();
    walk(text, cfgs, &mut |tokens, enabled| {
        if is_word(&tokens[0], literals::WORD)
            && let Some((_, literal)) = call_of(tokens)
            && let Some(offset) = offsets.next()
            && let Some((.., sources)) = uses.last_mut()
        {
            sources.extend(literals::locate(file, text, offset, &literal));
        }
        let [name, bang, TokenTree::Group(body), ..] = tokens else {
            return;
        };
        let is_one_of = |names: &[String]| {
            is_punct(bang, '!') && names.iter().any(|known| is_word(name, known))
        };
        if is_one_of(&programs) {
            uses.push((body.stream(), file_enabled && enabled, Vec::new()));
        } else if is_one_of(&bundles)
            && let Ok(BundleSyntax { folder, .. }) = syn::parse2(body.stream())
        {
            found.bundles.push((folder, file_enabled && enabled));
        }
    });
    for (tokens, enabled, sources) in uses {
        let _ = add(tokens, sources, cfgs, enabled, found);
    }
}

/// Takes one module's literals from `sources`. Its variants share them.
fn take_inline(
    programs: &[ProgramSyntax],
    sources: &mut Vec<InlineSource>,
) -> Vec<(String, usize, InlineSource)> {
    let mut taken = Vec::new();
    let declared = programs
        .iter()
        .take(1)
        .flat_map(|first| &first.spec.sources);
    for (index, source) in declared.enumerate() {
        if let Source::Inline(text) = source
            && let Some(place) = sources.iter().position(|one| one.text == *text)
        {
            let source = sources.remove(place);
            for program in programs {
                taken.push((program.name.clone(), index, source.clone()));
            }
        }
    }
    taken
}

fn add(
    tokens: TokenStream,
    mut sources: Vec<InlineSource>,
    cfgs: &Cfgs,
    enabled: bool,
    found: &mut Found,
) -> syn::Result<()> {
    let MacroInput(declarations) = syn::parse2(tokens)?;
    let mut result = Ok(());
    for declaration in declarations {
        let mut own = declaration
            .attributes
            .iter()
            .filter_map(|attribute| attribute.meta.require_list().ok())
            .filter(|list| list.path.is_ident("cfg"));
        let enabled = enabled && !own.any(|cfg| cfgs.is_false(cfg.tokens.clone()));
        let inline = take_inline(
            declaration.programs.as_deref().unwrap_or_default(),
            &mut sources,
        );
        if enabled {
            found.inline.extend(inline);
        }
        match declaration.programs {
            Ok(programs) if enabled => found.programs.extend(
                programs
                    .into_iter()
                    .map(|program| (program.name, program.spec)),
            ),
            Ok(programs) => found
                .disabled
                .extend(programs.into_iter().map(|program| program.name)),
            Err(error) => result = Err(error),
        }
    }
    result
}

pub fn parse_declarations(text: &str, cfgs: &Cfgs, found: &mut Found) -> Result<(), String> {
    let added = match text.trim().strip_prefix(&format!("{BUNDLE_MACRO}!")) {
        Some(rest) => {
            let inside = rest.trim().trim_start_matches('(');
            let bundle = syn::parse_str::<BundleSyntax>(inside.strip_suffix(')').unwrap_or(inside));
            bundle.map(|bundle| found.bundles.push((bundle.folder, true)))
        }
        None => {
            let tokens = text.parse().map_err(syn::Error::from);
            tokens.and_then(|tokens| add(tokens, Vec::new(), cfgs, true, found))
        }
    };
    added.map_err(|error| format!("in the text given to `Build::declare`: {error}\n{text}"))
}

/// For each `mod name;` in `text`, whether it may be enabled.
pub fn module_verdicts(text: &str, name: &str, cfgs: &Cfgs) -> Vec<bool> {
    let mut verdicts = Vec::new();
    walk(text, cfgs, &mut |tokens, enabled| match tokens {
        [keyword, module, end, ..]
            if is_word(keyword, "mod") && is_word(module, name) && is_punct(end, ';') =>
        {
            verdicts.push(enabled)
        }
        _ => {}
    });
    verdicts
}

/// The files named by `#[path = "…"]` and `include!("…")`.
pub fn named_files(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    walk(text, &Cfgs::Unknown, &mut |tokens, _| match tokens {
        [first, TokenTree::Group(group), ..] if is_punct(first, '#') => {
            if let [word, _, name] = &group.stream().into_iter().collect::<Vec<_>>()[..] {
                names.extend(string(name).filter(|_| is_word(word, "path")));
            }
        }
        [word, _, TokenTree::Group(group), ..] if is_word(word, "include") => {
            names.extend(group.stream().into_iter().next().as_ref().and_then(string))
        }
        _ => {}
    });
    names
}
