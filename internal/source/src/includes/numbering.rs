//! The `#line` marks that keep one copy of a file numbered as it would be by itself.
//!
//! After the user's own `#line`, they must go on from there. If that stands under an `#if`, only the
//! driver knows how: it keeps the index of the numbering in force in a macro, which each mark tests.

use crate::includes::choices::Alternative;
use crate::includes::directive::Directive;
use crate::includes::names;
use crate::tokens::lexer::{Kind, Token};
use std::collections::{BTreeSet, HashMap};

/// The operands of a `#line`.
pub struct Renumbering {
    /// `None` for `__LINE__`.
    number: Option<u32>,
    quoted_name: Option<String>,
}

impl Renumbering {
    pub fn parse(tokens: Vec<Token<'_>>) -> Option<Self> {
        let (first, rest) = tokens.split_first()?;
        let number = if first.is("__LINE__") {
            None
        } else {
            Some(first.text.parse().ok()?)
        };
        let quoted_name = match rest.first() {
            None => None,
            Some(name) if name.is("__FILE__") => None,
            Some(name) if name.kind == Kind::String => Some(name.text.to_string()),
            Some(_) => return None,
        };
        Some(Self {
            number,
            quoted_name,
        })
    }
}

/// How lines are called: what is added to their numbers, and the file's name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Scheme {
    shift: i64,
    quoted_name: String,
}

impl Scheme {
    fn operands(&self, line: usize) -> String {
        format!("{} {}", line as i64 + self.shift, self.quoted_name)
    }
}

/// The schemes that can be in force around an open `#if`.
struct NumberingChain {
    before: BTreeSet<usize>,
    after: BTreeSet<usize>,
}

fn only_the_first() -> BTreeSet<usize> {
    let mut schemes = BTreeSet::new();
    schemes.insert(0);
    schemes
}

pub struct Numbering {
    /// Tells this copy's macro from those of other copies.
    copy: usize,
    /// The first is the file's own.
    schemes: Vec<Scheme>,
    indices: HashMap<Scheme, usize>,
    possible: BTreeSet<usize>,
    chains: Vec<NumberingChain>,
}

impl Numbering {
    pub fn new(file_name: &str, copy: usize) -> Self {
        let quoted_name = names::quoted(file_name);
        Self {
            copy,
            schemes: vec![Scheme {
                shift: 0,
                quoted_name,
            }],
            indices: HashMap::new(),
            possible: only_the_first(),
            chains: Vec::new(),
        }
    }

    fn variable(&self) -> String {
        format!("CLBAKE_NUMBERING_{}", self.copy)
    }

    /// Directives after which the next line counts as `line` of the file.
    pub fn mark(&self, line: usize) -> String {
        if let (1, Some(&only)) = (self.possible.len(), self.possible.first()) {
            return format!("#line {}\n", self.schemes[only].operands(line));
        }
        let mut text = String::from("#undef CLBAKE_LINE\n");
        for &index in &self.possible {
            let (variable, operands) = (self.variable(), self.schemes[index].operands(line));
            text += &format!("#if {variable} == {index}\n#define CLBAKE_LINE {operands}\n#endif\n");
        }
        text + "#line CLBAKE_LINE\n"
    }

    /// Follows the user's `#line`, and returns the directives by which the driver does.
    pub fn renumber(&mut self, directive: &Directive, ways: &[Alternative<Renumbering>]) -> String {
        let variable = self.variable();
        let mut text = String::new();
        for before in std::mem::take(&mut self.possible) {
            for way in ways {
                let old = &self.schemes[before];
                let number = match way.value.number {
                    Some(number) => i64::from(number),
                    None => directive.line as i64 + old.shift,
                };
                let quoted_name = way
                    .value
                    .quoted_name
                    .as_ref()
                    .unwrap_or(&old.quoted_name)
                    .clone();
                let shift = number - directive.next_line as i64;
                let after = self.index_of(Scheme { shift, quoted_name });
                self.possible.insert(after);
                let keyword = if text.is_empty() { "if" } else { "elif" };
                let condition = way.condition.as_deref().unwrap_or("1");
                text += &format!(
                    "#{keyword} {variable} == {before} && {condition}\n#undef {variable}\n#define {variable} {after}\n"
                );
            }
        }
        text + "#endif\n"
    }

    fn index_of(&mut self, scheme: Scheme) -> usize {
        let index = *self
            .indices
            .entry(scheme.clone())
            .or_insert(self.schemes.len());
        if index == self.schemes.len() {
            self.schemes.push(scheme);
        }
        index
    }

    pub fn open_chain(&mut self) {
        let before = self.possible.clone();
        self.chains.push(NumberingChain {
            before,
            after: BTreeSet::new(),
        });
    }

    pub fn next_branch(&mut self) {
        if self.chains.is_empty() {
            // The `#if` was in an earlier source.
            self.chains.push(NumberingChain {
                before: only_the_first(),
                after: BTreeSet::new(),
            });
        }
        if let Some(chain) = self.chains.last_mut() {
            chain.after.extend(&self.possible);
            self.possible = chain.before.clone();
        }
    }

    pub fn close_chain(&mut self) {
        self.next_branch();
        if let Some(chain) = self.chains.pop() {
            self.possible.extend(&chain.after);
        }
    }
}
