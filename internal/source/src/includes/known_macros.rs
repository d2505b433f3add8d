//! What is certain about the macros at each point of a program, on every device.
//!
//! A driver may define any macro, so one that the program has not touched is never known to be
//! undefined. A definition is certain where the `#if` group that holds it is still open.

use crate::includes::header_name::HeaderName;
use crate::macros::arithmetic;
use crate::macros::definition::Macro;
use crate::macros::expand::{Expander, Host, Runaway};
use crate::tokens::lexer::Token;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// How many definitions, and mixes of them, are tried for an include made by a macro.
const MAX_CHOICES: usize = 256;

type Meaning = Option<Rc<Macro<'static>>>;

struct Event {
    group: usize,
    meaning: Meaning,
}

/// An `#if` with its `#elif`s and `#else`.
struct Chain {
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

pub struct KnownMacros {
    history: HashMap<String, Vec<Event>>,
    chains: Vec<Chain>,
    /// By group, whether it is open. Group 0 is the whole program.
    open: Vec<bool>,
    /// Counts the events that may have changed a macro.
    pub changes: usize,
    /// Macros restored by `#pragma pop_macro`, which is not followed.
    lost: BTreeSet<String>,
    /// Macros whose definitions must leave a marker for the conditions of [`KnownMacros::headers`].
    pub marked: BTreeSet<String>,
    expander: Expander<'static>,
}

/// A header that an include may name, and the `#if` condition under which it does.
pub struct Candidate {
    pub header: HeaderName,
    pub condition: Option<String>,
}

impl KnownMacros {
    pub fn new(marked: BTreeSet<String>) -> Self {
        Self {
            history: HashMap::new(),
            chains: Vec::new(),
            open: vec![true],
            changes: 0,
            lost: BTreeSet::new(),
            marked,
            expander: Expander::default(),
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

    /// Enters an `#if`. `holds` is `None` where it depends on the device.
    pub fn open(&mut self, holds: Option<bool>, is_guard: bool) {
        self.branch(Some(false), holds, is_guard);
    }

    pub fn next_branch(&mut self, holds: Option<bool>) {
        let taken = self.close();
        self.branch(taken, holds, false);
    }

    pub fn close(&mut self) -> Option<bool> {
        let chain = self.chains.pop()?;
        self.open[chain.group] = false;
        chain.taken
    }

    fn branch(&mut self, earlier: Option<bool>, holds: Option<bool>, is_guard: bool) {
        let group = self.open.len();
        self.open.push(true);
        self.chains.push(Chain {
            group,
            uncertain: if (earlier, holds) == (Some(false), Some(true)) {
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
        self.changes += usize::from(!unchanged);
        let group = self.uncertain_group();
        let events = self.history.entry(name.into()).or_default();
        events.push(Event {
            group,
            meaning: meaning.map(Rc::new),
        });
        events.len()
    }

    pub fn lose_track_of(&mut self, name: &str) {
        self.lost.insert(name.into());
    }

    pub fn is_untouched(&self, name: &str) -> bool {
        !self.history.contains_key(name)
    }

    fn certain(&self, name: &str) -> Option<&Meaning> {
        let last = self.history.get(name)?.last()?;
        (self.open[last.group] && !self.lost.contains(name)).then_some(&last.meaning)
    }

    pub fn is_defined(&self, name: &str) -> Option<bool> {
        self.certain(name).map(Option::is_some)
    }

    /// The value of an `#if` condition, if it is the same on every device.
    pub fn holds(&mut self, condition: &[Token<'static>]) -> Result<Option<bool>, Runaway> {
        let mut expander = std::mem::take(&mut self.expander);
        let mut host = Certain {
            facts: self,
            all_certain: true,
        };
        let tokens = expander.expand_condition(&mut host, condition.to_vec())?;
        let holds = arithmetic::holds(&tokens).filter(|_| host.all_certain);
        self.expander = expander;
        Ok(holds)
    }

    /// Every header that `operand` can name here, trying each definition that can be in force.
    pub fn headers(&mut self, operand: &[Token<'static>]) -> Result<Vec<Candidate>, Runaway> {
        if let Some(header) = HeaderName::parse(operand) {
            return Ok(vec![Candidate {
                header,
                condition: None,
            }]);
        }
        let mut expander = std::mem::take(&mut self.expander);
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut choices: Vec<Choice> = Vec::new();
        for _ in 0..MAX_CHOICES {
            let tokens = expander.expand_condition(
                &mut Choosing {
                    facts: self,
                    choices: &mut choices,
                },
                operand.to_vec(),
            )?;
            if let Some(header) = HeaderName::parse(&tokens) {
                self.marked
                    .extend(choices.iter().map(|choice| choice.name.clone()));
                let tests: Vec<String> = choices.iter().map(Choice::test).collect();
                let condition = (!tests.is_empty()).then(|| tests.join(" && "));
                match candidates.iter_mut().find(|known| known.header == header) {
                    Some(known) => {
                        known.condition = known
                            .condition
                            .take()
                            .zip(condition)
                            .map(|(a, b)| format!("{a} || {b}"))
                    }
                    None => candidates.push(Candidate { header, condition }),
                }
            }
            while choices.pop_if(|last| last.options.len() == 1).is_some() {}
            let Some(last) = choices.last_mut() else {
                break;
            };
            last.options.pop();
        }
        self.expander = expander;
        Ok(candidates)
    }

    /// The definitions of `name` that can be in force, by their numbers.
    fn options(&self, name: &str) -> Vec<(usize, Meaning)> {
        let mut options = Vec::new();
        let mut may_be_undefined = true;
        let events = self.history.get(name).map_or(&[][..], Vec::as_slice);
        for (index, event) in events.iter().enumerate().rev().take(MAX_CHOICES) {
            options.extend(
                event
                    .meaning
                    .is_some()
                    .then(|| (index + 1, event.meaning.clone())),
            );
            if self.open[event.group] {
                may_be_undefined = events[index..].iter().any(|event| event.meaning.is_none());
                break;
            }
        }
        options.extend(may_be_undefined.then_some((0, None)));
        options.reverse();
        options
    }
}

/// The macro that holds the number of the definition of `name` that the driver took.
pub fn marker(name: &str) -> String {
    format!("CLBAKE_WHICH_{name}")
}

struct Certain<'f> {
    facts: &'f KnownMacros,
    all_certain: bool,
}

impl Host<'static> for Certain<'_> {
    fn next_token(&mut self) -> Result<Option<Token<'static>>, Runaway> {
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'static>) -> Meaning {
        let meaning = self.facts.certain(&name.text);
        self.all_certain &= meaning.is_some() || name.is("defined");
        meaning?.clone()
    }
}

/// A macro with several possible definitions. The last option is the one being tried.
struct Choice {
    name: String,
    options: Vec<(usize, Meaning)>,
}

impl Choice {
    fn test(&self) -> String {
        match self.options.last() {
            Some((number, Some(_))) => format!(
                "defined({}) && {} == {number}",
                self.name,
                marker(&self.name)
            ),
            _ => format!("!defined({})", self.name),
        }
    }
}

struct Choosing<'f> {
    facts: &'f KnownMacros,
    choices: &'f mut Vec<Choice>,
}

impl Host<'static> for Choosing<'_> {
    fn next_token(&mut self) -> Result<Option<Token<'static>>, Runaway> {
        Ok(None)
    }

    fn look_up(&mut self, name: &mut Token<'static>) -> Meaning {
        if let Some(choice) = self.choices.iter().find(|choice| name.is(&choice.name)) {
            return choice.options.last()?.1.clone();
        }
        let options = self.facts.options(&name.text);
        let meaning = options.last()?.1.clone();
        if options.len() > 1 {
            self.choices.push(Choice {
                name: name.text.to_string(),
                options,
            });
        }
        meaning
    }
}
