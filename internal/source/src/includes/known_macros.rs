//! The definitions that each macro can have at a point of a program, and which are certain.
//!
//! A driver may define any macro, so one that the program has not touched is never known to be
//! undefined. A definition is certain where the `#if` group that holds it is still open.

use crate::macros::definition::Macro;
use crate::tokens::lexer::{Kind, Token};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// How many of a macro's latest definitions are considered.
const MAX_OPTIONS: usize = 256;

pub type MacroState = Option<Rc<Macro<'static>>>;

/// A `#define` or an `#undef`.
struct Event {
    group: usize,
    meaning: MacroState,
}

/// An `#if` with its `#elif`s and `#else`.
struct MacroChain {
    /// The current branch.
    group: usize,
    /// The innermost group that may or may not be taken, this one or one around it.
    uncertain: usize,
    /// The same, but looking through include guards and at no macro's value.
    written: usize,
    /// Whether an earlier branch, or this one, was taken.
    taken: Option<bool>,
    dead: bool,
}

/// The names that some tokens can come to hold when they are expanded.
#[derive(Default)]
pub struct Reachable {
    pub names: BTreeSet<String>,
    /// Whether `##` may make still others.
    pub pastes: bool,
}

pub struct KnownMacros {
    history: HashMap<String, Vec<Event>>,
    chains: Vec<MacroChain>,
    /// By group, whether it is open. Group 0 is the whole program.
    open: Vec<bool>,
    /// Counts the events that may have changed a macro.
    pub changes: usize,
    /// Macros that `pop_macro` may have given any of their earlier definitions.
    restored: HashSet<String>,
    /// Those of them that a `_Pragma` may change at any point, unseen.
    untracked: HashSet<String>,
}

impl KnownMacros {
    pub fn new() -> Self {
        Self {
            history: HashMap::new(),
            chains: Vec::new(),
            open: vec![true],
            changes: 0,
            restored: HashSet::new(),
            untracked: HashSet::new(),
        }
    }

    pub fn uncertain_group(&self) -> usize {
        self.chains.last().map_or(0, |chain| chain.uncertain)
    }

    pub fn written_group(&self) -> usize {
        self.chains.last().map_or(0, |chain| chain.written)
    }

    pub fn is_open(&self, group: usize) -> bool {
        self.open[group]
    }

    /// Whether no device takes the current branch.
    pub fn is_dead(&self) -> bool {
        self.chains.last().is_some_and(|chain| chain.dead)
    }

    /// Leaves a branch, and says whether it or an earlier one of its chain was taken.
    pub fn leave_branch(&mut self) -> Option<bool> {
        let chain = self.chains.pop()?;
        self.open[chain.group] = false;
        chain.taken
    }

    /// `earlier` is from [`Self::leave_branch`]. It and `holds` are `None` where they depend on the device.
    pub fn enter_branch(&mut self, earlier: Option<bool>, holds: Option<bool>, is_guard: bool) {
        let group = self.open.len();
        self.open.push(true);
        let is_certain = earlier == Some(false) && holds == Some(true);
        self.chains.push(MacroChain {
            group,
            uncertain: if is_certain {
                self.uncertain_group()
            } else {
                group
            },
            written: if is_guard {
                self.written_group()
            } else {
                group
            },
            taken: match (earlier, holds) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (Some(false), Some(false)) => Some(false),
                _ => None,
            },
            dead: self.is_dead() || earlier == Some(true) || holds == Some(false),
        });
    }

    /// Records a `#define` or `#undef`, and returns the number that tells it from the name's others.
    pub fn record(&mut self, name: &str, meaning: Option<Macro<'static>>) -> usize {
        let unchanged = match (self.certain(name), &meaning) {
            (Some(Some(old)), Some(new)) => old.same_as(new),
            (Some(None), None) => true,
            _ => false,
        };
        if !unchanged {
            self.changes += 1;
        }
        let group = self.uncertain_group();
        let events = self.history.entry(name.into()).or_default();
        events.push(Event {
            group,
            meaning: meaning.map(Rc::new),
        });
        events.len()
    }

    pub fn note_restored(&mut self, name: &str) {
        self.restored.insert(name.into());
    }

    pub fn is_restored(&self, name: &str) -> bool {
        self.restored.contains(name)
    }

    pub fn stop_tracking(&mut self, name: &str) {
        self.untracked.insert(name.into());
        self.note_restored(name);
    }

    pub fn is_untracked(&self, name: &str) -> bool {
        self.untracked.contains(name)
    }

    fn events(&self, name: &str) -> &[Event] {
        self.history.get(name).map_or(&[], Vec::as_slice)
    }

    /// How often `name` was defined or undefined so far.
    pub fn version(&self, name: &str) -> usize {
        self.events(name).len()
    }

    pub fn is_untouched(&self, name: &str) -> bool {
        !self.history.contains_key(name)
    }

    /// Whether `name` was last touched in the current branch, which some device may skip.
    pub fn is_from_this_branch(&self, name: &str) -> bool {
        match (self.chains.last(), self.events(name).last()) {
            (Some(chain), Some(event)) => event.group >= chain.group,
            _ => false,
        }
    }

    pub fn certain(&self, name: &str) -> Option<&MacroState> {
        let last = self.events(name).last()?;
        (self.open[last.group] && !self.is_restored(name)).then_some(&last.meaning)
    }

    pub fn is_defined(&self, name: &str) -> Option<bool> {
        self.certain(name).map(Option::is_some)
    }

    /// The definitions of `name` that can be in force, by their numbers. None at all has number 0.
    pub fn options(&self, name: &str) -> Vec<(usize, MacroState)> {
        let mut options = Vec::new();
        let mut may_be_undefined = true;
        let events = self.events(name);
        for (index, event) in events.iter().enumerate().rev().take(MAX_OPTIONS) {
            if event.meaning.is_some() {
                options.push((index + 1, event.meaning.clone()));
            }
            if self.open[event.group] && !self.is_restored(name) {
                may_be_undefined = events[index..].iter().any(|event| event.meaning.is_none());
                break;
            }
        }
        if may_be_undefined {
            options.push((0, None));
        }
        options.reverse();
        options
    }

    pub fn reachable(&self, tokens: &[Token<'_>]) -> Reachable {
        let mut reachable = Reachable::default();
        let mut unread = Vec::new();
        reachable.add(tokens, &mut unread);
        while let Some(name) = unread.pop() {
            for (_, meaning) in self.options(&name) {
                if let Some(definition) = meaning {
                    reachable.add(&definition.body, &mut unread);
                }
            }
        }
        reachable
    }
}

impl Reachable {
    fn add(&mut self, tokens: &[Token<'_>], unread: &mut Vec<String>) {
        for token in tokens {
            self.pastes |= token.is("##");
            if token.kind == Kind::Name && self.names.insert(token.text.to_string()) {
                unread.push(token.text.to_string());
            }
        }
    }
}
