//! Finds which of some macros `##` could form, in any branch of any conditional.
//!
//! First it collects every piece that could reach a `##`. In nearly all programs these cannot spell
//! a sought name, in any order. Otherwise the uses are expanded, which gives the very names as
//! long as each macro involved has one meaning.

use super::sought::Sought;
use clbake_source::{Expander, Host, Kind, Macro, Runaway, Token};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// How often pasted names may lead to macros whose bodies hold new pieces.
const MAX_ROUNDS: usize = 8;
/// Spelling takes time by the square of a name's length. Longer names are taken to be spelled.
const MAX_SPELLED_LENGTH: usize = 100;

pub struct PastingMacro<'a> {
    pub parsed: Rc<Macro<'a>>,
    pub is_conditional: bool,
}

impl<'a> PastingMacro<'a> {
    /// The body, without the parameters.
    pub fn own_tokens(&self) -> impl Iterator<Item = &Token<'a>> {
        let tokens = self.parsed.body.iter().zip(&self.parsed.parameter);
        tokens.filter_map(|(token, parameter)| parameter.is_none().then_some(token))
    }
}

#[derive(Default)]
pub struct Pasted {
    pub names: BTreeSet<String>,
    /// The line of a `##` whose results are not all known.
    pub undetermined_at: Option<usize>,
}

#[derive(Default)]
pub struct Pasting<'a> {
    definitions: HashMap<String, Vec<PastingMacro<'a>>>,
    undefined: HashSet<String>,
    /// Each outermost use of a macro, with all the brackets that follow it.
    uses: Vec<Vec<Token<'a>>>,
    current: Vec<Token<'a>>,
    depth: usize,
    /// Whether some macro opens a bracket that the text closes, so that any text may be an argument.
    has_open_call: bool,
    /// Whether a directive stands among some macro's arguments.
    has_interrupted_use: bool,
}

impl<'a> Pasting<'a> {
    fn definitions_of(&self, name: &str) -> &[PastingMacro<'a>] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn define(&mut self, name: &str, definition: PastingMacro<'a>) {
        let count = |text: &str| {
            definition
                .own_tokens()
                .filter(|token| token.is(text))
                .count()
        };
        self.has_open_call |= count("(") > count(")");
        self.definitions
            .entry(name.into())
            .or_default()
            .push(definition);
    }

    pub fn undefine(&mut self, name: &str) {
        if self.definitions.contains_key(name) {
            self.undefined.insert(name.into());
        }
    }

    /// Takes the next token outside directives.
    pub fn text(&mut self, token: Token<'a>) {
        let continues = !self.current.is_empty() && (self.depth > 0 || token.is("("));
        if continues || self.has_open_call {
            if token.is("(") {
                self.depth += 1;
            } else if token.is(")") {
                self.depth = self.depth.saturating_sub(1);
            }
            self.current.push(token);
            return;
        }
        self.end_use();
        if token.kind == Kind::Name && self.definitions.contains_key(&*token.text) {
            self.current.push(token);
        }
    }

    /// Takes the operands of a directive that expands them.
    pub fn line(&mut self, operands: &[Token<'a>]) {
        self.uses.push(operands.to_vec());
    }

    pub fn interrupt(&mut self) {
        self.has_interrupted_use |= self.depth > 0;
    }

    pub fn end_use(&mut self) {
        if !self.current.is_empty() {
            self.uses.push(std::mem::take(&mut self.current));
        }
    }

    pub fn names_among(&self, sought: &Sought) -> Pasted {
        let pasting_macros = self.pasting_macros();
        let mut uses = Vec::new();
        for tokens in &self.uses {
            if tokens
                .iter()
                .any(|token| pasting_macros.contains(&*token.text))
            {
                uses.push(tokens);
            }
        }
        let mut pieces = Pieces::default();
        for token in uses.iter().copied().flatten() {
            pieces.add(self, &token.text);
        }
        let is_complete = pieces.add_spelled_macros(self);
        let may_start_family = !is_complete
            || sought
                .prefixes
                .iter()
                .any(|prefix| pieces.may_start_with(prefix));
        let mut spelled = Vec::from_iter(&sought.names);
        spelled.retain(|name| !is_complete || pieces.spell(name));
        if !may_start_family && spelled.is_empty() {
            return Pasted::default();
        }
        let mut host = FirstDefinitions {
            pasting: self,
            sought,
            names: BTreeSet::new(),
            is_ambiguous: self.has_interrupted_use,
        };
        let mut expander = Expander::default();
        for tokens in uses {
            if expander
                .expand_condition(&mut host, tokens.clone())
                .is_err()
            {
                host.is_ambiguous = true;
                break;
            }
        }
        // Those that are written out have been judged where they stand.
        let mut names = BTreeSet::new();
        for name in host.names {
            if !pieces.all.contains(name.as_str()) || pieces.spell(&name) {
                names.insert(name);
            }
        }
        if host.is_ambiguous {
            names.extend(spelled.into_iter().cloned());
        }
        Pasted {
            undetermined_at: pieces
                .first_line
                .filter(|_| host.is_ambiguous && may_start_family),
            names,
        }
    }

    /// The macros that hold a `##`, or name one that does.
    fn pasting_macros(&self) -> HashSet<&str> {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        for (name, definitions) in &self.definitions {
            for token in definitions.iter().flat_map(PastingMacro::own_tokens) {
                if token.kind == Kind::Name || token.is("##") {
                    users.entry(&token.text).or_default().push(name);
                }
            }
        }
        let mut found = HashSet::new();
        let mut pending = vec!["##"];
        while let Some(name) = pending.pop() {
            for user in users.remove(name).unwrap_or_default() {
                found.insert(user);
                pending.push(user);
            }
        }
        found
    }
}

/// The tokens that could reach a `##`.
#[derive(Default)]
struct Pieces<'p> {
    all: HashSet<&'p str>,
    /// Those that are written at the start of a run of `##`.
    starts: HashSet<&'p str>,
    /// Whether some run starts with a parameter, and so with any piece.
    any_may_start: bool,
    first_line: Option<usize>,
}

impl<'p> Pieces<'p> {
    /// Adds `text`, and all that it could expand to.
    fn add(&mut self, pasting: &'p Pasting<'_>, text: &'p str) {
        let mut pending = vec![text];
        while let Some(text) = pending.pop() {
            if !self.all.insert(text) {
                continue;
            }
            for definition in pasting.definitions_of(text) {
                pending.extend(definition.own_tokens().map(|token| &*token.text));
                self.add_starts(&definition.parsed);
            }
        }
    }

    fn add_starts(&mut self, definition: &'p Macro<'_>) {
        let body = &definition.body;
        for (index, pair) in body.windows(2).enumerate() {
            let continues_run = index > 0 && body[index - 1].is("##");
            if !pair[1].is("##") || continues_run {
                continue;
            }
            let line = pair[1].line;
            self.first_line = Some(self.first_line.map_or(line, |first| first.min(line)));
            if definition.parameter[index].is_some() {
                self.any_may_start = true;
            } else {
                self.starts.insert(&pair[0].text);
            }
        }
    }

    /// Adds the program's macros whose names pasting could form. Returns whether it found them all.
    fn add_spelled_macros(&mut self, pasting: &'p Pasting<'_>) -> bool {
        for _ in 0..MAX_ROUNDS {
            let mut spelled = Vec::new();
            for name in pasting.definitions.keys() {
                if !self.all.contains(name.as_str()) && self.spell(name) {
                    spelled.push(name);
                }
            }
            if spelled.is_empty() {
                return true;
            }
            for name in spelled {
                self.add(pasting, name);
            }
        }
        false
    }

    fn may_start(&self, piece: &str) -> bool {
        self.starts.contains(piece) || self.any_may_start && self.all.contains(piece)
    }

    /// For each length up to all of `name`: whether pieces can spell so much of it. The whole takes two or more.
    fn spelled_lengths(&self, name: &str) -> Vec<bool> {
        let mut spelled = vec![false; name.len() + 1];
        for (end, _) in name.char_indices().skip(1) {
            spelled[end] = self.may_start(&name[..end]);
        }
        for start in 1..name.len() {
            if !spelled[start] {
                continue;
            }
            for (end, is_spelled) in spelled.iter_mut().enumerate().skip(start + 1) {
                *is_spelled |= name
                    .get(start..end)
                    .is_some_and(|piece| self.all.contains(piece));
            }
        }
        spelled
    }

    fn spell(&self, name: &str) -> bool {
        if name.len() > MAX_SPELLED_LENGTH {
            return self.first_line.is_some();
        }
        self.spelled_lengths(name)[name.len()]
    }

    fn may_start_with(&self, prefix: &str) -> bool {
        if self
            .all
            .iter()
            .any(|piece| piece.starts_with(prefix) && self.may_start(piece))
        {
            return true;
        }
        let spelled = self.spelled_lengths(prefix);
        let ends_it = |length: usize| {
            self.all
                .iter()
                .any(|piece| piece.starts_with(&prefix[length..]))
        };
        (1..prefix.len()).any(|length| spelled[length] && ends_it(length))
    }
}

/// Expands by each macro's first definition, and notes the sought names that it is asked for.
struct FirstDefinitions<'p, 'a> {
    pasting: &'p Pasting<'a>,
    sought: &'p Sought,
    names: BTreeSet<String>,
    is_ambiguous: bool,
}

impl<'a> Host<'a> for FirstDefinitions<'_, 'a> {
    fn next_token(&mut self) -> Result<Option<Token<'a>>, Runaway> {
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'a>) -> Option<Rc<Macro<'a>>> {
        if self.sought.has(&name.text) {
            self.names.insert(name.text.to_string());
        }
        let definitions = self.pasting.definitions_of(&name.text);
        let first = definitions.first()?;
        self.is_ambiguous |= first.is_conditional
            || definitions.len() > 1
            || self.pasting.undefined.contains(&*name.text);
        Some(first.parsed.clone())
    }
}
