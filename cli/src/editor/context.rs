//! What a compiler has read when it comes to each of a program's files.
//!
//! clangd compiles a file alone. A header often needs more: types and macros that the files around
//! it define before they include it.

use super::paths::{include_folders, tidy};
use super::prefix::{Piece, Preamble};
use crate::survey::Surveyed;
use clbake_source::{File, Kind, Lexer, Tree};
use clbake_syntax::Spec;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The combinations that are searched for one that reaches a header.
const MAX_COMBINATIONS: usize = 32;

pub struct FileContext<'a> {
    pub path: PathBuf,
    pub is_source: bool,
    pub before: Vec<Piece>,
    pub spec: &'a Spec,
    pub combination: usize,
    pub search: Rc<IncludeSearch>,
}

/// How a program's includes are found.
#[derive(Default)]
pub struct IncludeSearch {
    pub folders: Vec<PathBuf>,
    /// Where `<name>` was found beside the file that includes it, as clang would not.
    pub last_folders: BTreeSet<PathBuf>,
    /// The headers that `ignore_includes` drops. They need not exist.
    pub ignored: BTreeSet<PathBuf>,
}

/// For each file that is on disk, under the first combination of defines that reaches it.
pub fn contexts_of<'a>(spec: &'a Spec, tree: &Tree, package: &Surveyed) -> Vec<FileContext<'a>> {
    let mut on_disk = BTreeMap::new();
    for file in tree.files.values() {
        on_disk.extend(file.path.as_deref().map(|path| (tidy(path), &**file)));
    }
    let mut search = IncludeSearch {
        folders: include_folders(spec, package),
        ..IncludeSearch::default()
    };
    let (mut found, mut at_macro_include) = (BTreeMap::new(), None);
    for combination in (spec.incomplete..spec.combinations.len()).take(MAX_COMBINATIONS) {
        if found.len() == on_disk.len() {
            break;
        }
        let defines = &spec.combinations[combination];
        let Ok(spliced) = tree.splice(defines) else {
            continue;
        };
        let mut walk = IncludeWalk {
            tree,
            root: &package.root,
            on_disk: &on_disk,
            is_reached: &|file| spliced.place_in_file(&file.name, 1, 0).is_some(),
            search: &mut search,
            macros: BTreeMap::new(),
            before: BTreeMap::new(),
            at_macro_include: &mut at_macro_include,
        };
        for define in defines.iter() {
            walk.note_macro(define.head(), define.value());
        }
        walk.sources();
        for (path, before) in walk.before {
            found.entry(path).or_insert((combination, before));
        }
    }

    let (search, mut contexts) = (Rc::new(search), Vec::new());
    for (path, file) in on_disk {
        // Any other is one of `headers`, which a define that is given at run time selects.
        let selected = || {
            (
                spec.incomplete,
                at_macro_include.clone().unwrap_or_default(),
            )
        };
        let (combination, before) = found.remove(&path).unwrap_or_else(selected);
        contexts.push(FileContext {
            path,
            is_source: tree.sources.contains(&file.name),
            before,
            spec,
            combination,
            search: search.clone(),
        });
    }
    contexts
}

/// Goes through the sources and their headers, and into each file once.
struct IncludeWalk<'w> {
    tree: &'w Tree,
    root: &'w Path,
    on_disk: &'w BTreeMap<PathBuf, &'w File>,
    is_reached: &'w dyn Fn(&File) -> bool,
    search: &'w mut IncludeSearch,
    /// The values that could name a header, by the macro's name.
    macros: BTreeMap<String, Vec<String>>,
    before: BTreeMap<PathBuf, Vec<Piece>>,
    /// What stands before the first `#include MACRO`.
    at_macro_include: &'w mut Option<Vec<Piece>>,
}

impl IncludeWalk<'_> {
    fn sources(&mut self) {
        let mut before = Vec::new();
        for name in &self.tree.sources {
            let Some(file) = self.tree.files.get(name) else {
                continue;
            };
            match file.path.as_deref().map(tidy) {
                Some(path) => {
                    self.enter(&path, &before);
                    before.push(Piece::File(path));
                }
                None => before.extend(self.read(&file.text, self.root, &before)),
            }
        }
    }

    fn enter(&mut self, path: &Path, before: &[Piece]) {
        let file = self.on_disk[path];
        if (self.is_reached)(file) && !self.before.contains_key(path) {
            self.before.insert(path.into(), before.into());
            self.read(&file.text, path.parent().unwrap_or(path), before);
        }
    }

    /// Returns the whole text, with includes that can be found from anywhere.
    fn read(&mut self, text: &str, folder: &Path, before: &[Piece]) -> Vec<Piece> {
        let (mut lexer, mut prefix) = (Lexer::new(text), Preamble::default());
        // The start of the code that is not in `prefix` yet.
        let mut code = None;
        let push_code = |prefix: &mut Preamble, start: Option<usize>, end: usize| {
            if let Some(start) = start {
                prefix.push(Piece::Text(format!("{}\n", &text[start..end])));
            }
        };
        while let Some(token) = lexer.next() {
            if !token.starts_directive() {
                code.get_or_insert(token.offset);
                match &*token.text {
                    "{" | "(" => prefix.depth += 1,
                    "}" | ")" => prefix.depth = prefix.depth.saturating_sub(1),
                    _ => {}
                }
                if prefix.depth == 0 && (token.is(";") || token.is("}")) {
                    push_code(&mut prefix, code.take(), lexer.position);
                }
                continue;
            }
            push_code(&mut prefix, code.take(), token.offset);
            let Some(name) = lexer.next_on_line() else {
                continue;
            };
            if name.is("include") || name.is("include_next") {
                if let Some(operand) = lexer.header_name() {
                    lexer.rest_of_line();
                    let here = [before, &prefix.pieces()].concat();
                    if operand.kind == Kind::Name {
                        self.at_macro_include.get_or_insert_with(|| here.clone());
                    }
                    if let Some(path) =
                        self.include(&operand.text, folder, name.is("include_next"), &here)
                    {
                        prefix.push(Piece::File(path));
                    }
                }
                continue;
            }
            let operands = lexer.rest_of_line();
            match (&*name.text, &operands[..]) {
                ("pragma", [once]) if once.is("once") => continue,
                ("define", [name, value @ ..]) => {
                    let value: String = value.iter().map(|token| &*token.text).collect();
                    self.note_macro(&name.text, &value);
                }
                _ => {}
            }
            prefix.push_directive(&name.text, &text[token.offset..lexer.position]);
        }
        push_code(&mut prefix, code, text.len());
        prefix.pieces()
    }

    fn note_macro(&mut self, name: &str, value: &str) {
        if value.starts_with(['"', '<']) {
            let values = self.macros.entry(name.into()).or_default();
            values.push(value.into());
        }
    }

    /// Goes into each file that the operand can name, and returns the first.
    fn include(
        &mut self,
        operand: &str,
        folder: &Path,
        is_next: bool,
        before: &[Piece],
    ) -> Option<PathBuf> {
        let written = self.macros.get(operand).cloned();
        let mut first = None;
        for written in written.unwrap_or_else(|| vec![operand.into()]) {
            if let Some(path) = self.find(&written, folder, is_next) {
                self.enter(&path, before);
                first.get_or_insert(path);
            }
        }
        first
    }

    /// `written` has its quotes or angle brackets.
    fn find(&mut self, written: &str, folder: &Path, is_next: bool) -> Option<PathBuf> {
        let name = written.strip_prefix(['"', '<'])?.strip_suffix(['"', '>'])?;
        let name = name.replace('\\', "/");
        let is_angled = written.starts_with('<');
        let mut folders = Vec::from_iter(self.search.folders.iter().map(PathBuf::as_path));
        if is_next && let Some(own) = folders.iter().position(|one| folder.starts_with(one)) {
            folders.drain(..=own);
        } else {
            folders.insert(if is_angled { folders.len() } else { 0 }, folder);
        }
        let mut paths = folders.iter().map(|folder| tidy(&folder.join(&name)));
        let beside = tidy(&folder.join(&name));
        let is_ignored = self
            .tree
            .ignored
            .iter()
            .any(|end| Path::new(&name).ends_with(end));
        let path = if is_ignored {
            paths.find(|path| path.is_file()).unwrap_or(beside.clone())
        } else {
            paths.find(|path| self.on_disk.contains_key(path))?
        };
        if is_angled && path == beside && !self.search.folders.iter().any(|one| one == folder) {
            self.search.last_folders.insert(folder.into());
        }
        if is_ignored {
            self.search.ignored.insert(path);
            return None;
        }
        Some(path)
    }
}
