//! Joins a program's files into one string, leaving every conditional for the driver to decide.
//!
//! An include is left out only where that is right on every device. Wherever one cannot be spliced,
//! an `#error` stands in its place, so a driver never looks for a file and never silently lacks one.

use crate::includes::file::File;
use crate::includes::finder::Finder;
use crate::includes::header_name::HeaderName;
use crate::includes::known_macros::{KnownMacros, marker};
use crate::includes::outline::{Directive, Outline};
use crate::macros::definition::Macro;
use crate::preprocessing::device_macros::is_device_macro;
use crate::tokens::lexer::{Kind, Token, closing, join};
use crate::{Defines, Diagnostic, Hasher, Spliced};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

const MAX_NESTING: usize = 200;
const MAX_SPLICED_BYTES: usize = 256 << 20;
const MAX_DIRECTIVES: usize = 2_000_000;
/// How often a file may include itself under conditions that only the device can decide.
const MAX_UNCERTAIN_RECURSION: usize = 6;

/// Visits every file that could be included, treating each define as possible but not certain.
pub fn explore(finder: &mut Finder, alternatives: &[Defines]) -> Result<(), (usize, Diagnostic)> {
    let mut splicer = Splicer::new(finder, BTreeSet::new(), true);
    let distinct: BTreeSet<String> = alternatives
        .iter()
        .flat_map(Defines::iter)
        .map(|define| define.directive())
        .collect();
    let prelude = distinct
        .iter()
        .map(|directive| format!("#if CLBAKE_MAYBE\n{directive}#endif\n"))
        .collect();
    splicer.program(prelude)
}

pub fn splice(finder: &mut Finder, defines: &Defines) -> Result<Spliced, Diagnostic> {
    let prelude: String = defines.iter().map(|define| define.directive()).collect();
    // Which definitions need markers is known only once the includes after them were seen.
    let mut marked = BTreeSet::new();
    loop {
        let mut splicer = Splicer::new(finder, marked.clone(), false);
        splicer
            .program(prelude.clone())
            .map_err(|(_, diagnostic)| diagnostic)?;
        if splicer.facts.marked == marked {
            return Ok(splicer.out);
        }
        marked = splicer.facts.marked;
    }
}

/// A file that is being spliced, and how things stood when it began.
struct Visit {
    first_name: String,
    group: usize,
    changes: usize,
}

/// What is known of an include guard's macro.
struct Guard {
    /// The one file that defines it; `None` once anything else has touched it.
    owner: Option<String>,
    /// The group in which that file was included, if it was.
    included_in: Option<usize>,
}

struct Splicer<'f> {
    finder: &'f mut Finder,
    exploring: bool,
    facts: KnownMacros,
    out: Spliced,
    outlines: HashMap<String, Rc<Outline>>,
    guards: HashMap<String, Guard>,
    visits: Vec<Visit>,
    directives: usize,
}

impl<'f> Splicer<'f> {
    fn new(finder: &'f mut Finder, marked: BTreeSet<String>, exploring: bool) -> Self {
        Self {
            finder,
            exploring,
            facts: KnownMacros::new(marked),
            out: Spliced::default(),
            outlines: HashMap::new(),
            guards: HashMap::new(),
            visits: Vec::new(),
            directives: 0,
        }
    }

    fn program(&mut self, prelude: String) -> Result<(), (usize, Diagnostic)> {
        if !prelude.is_empty() {
            let name = String::from("<defines>");
            let file = File {
                first_name: name.clone(),
                name,
                text: prelude.into(),
                path: None,
            };
            self.file(&Arc::new(file))
                .map_err(|diagnostic| (0, diagnostic))?;
        }
        for (index, name) in self.finder.tree.sources.clone().iter().enumerate() {
            let file = self.finder.tree.files.get(name).cloned();
            let file =
                file.ok_or_else(|| Diagnostic::error(format!("the source `{name}` is missing")));
            file.and_then(|file| self.file(&file))
                .map_err(|diagnostic| (index, diagnostic))?;
        }
        Ok(())
    }

    fn outline(&mut self, file: &File) -> Rc<Outline> {
        self.outlines
            .entry(file.name.clone())
            .or_insert_with(|| Rc::new(Outline::of(&file.text)))
            .clone()
    }

    /// Whether including `file` here would add nothing on any device.
    fn is_already_in(&self, file: &File, outline: &Outline) -> bool {
        let once = outline.has_pragma_once.then(|| once_macro(file));
        once.iter().chain(&outline.guard).any(|name| {
            let guard = self
                .guards
                .get(name)
                .filter(|guard| guard.owner.as_ref() == Some(&file.first_name));
            self.facts.is_defined(name) == Some(true)
                || guard
                    .and_then(|guard| guard.included_in)
                    .is_some_and(|group| self.facts.is_open(group))
        })
    }

    fn open_guard(&mut self, name: &str, file: &File) {
        let untouched = self.facts.is_untouched(name);
        let guard = self.guards.entry(name.into()).or_insert_with(|| Guard {
            owner: untouched.then(|| file.first_name.clone()),
            included_in: None,
        });
        guard.owner.take_if(|owner| *owner != file.first_name);
        guard.included_in = Some(self.facts.written_group());
        let certainly_first = untouched && !self.exploring && !is_device_macro(name);
        self.facts
            .open(certainly_first.then_some(true), guard.owner.is_some());
    }

    fn file(&mut self, file: &Arc<File>) -> Result<(), Diagnostic> {
        let outline = self.outline(file);
        if let Some((flaw, line)) = outline.flaw {
            self.error(file, line, flaw);
            return Ok(());
        }
        if self.is_already_in(file, &outline) {
            return Ok(());
        }
        self.visits.push(Visit {
            first_name: file.first_name.clone(),
            group: self.facts.uncertain_group(),
            changes: self.facts.changes,
        });
        if outline.has_pragma_once {
            self.out.push(&format!("#ifndef {}\n", once_macro(file)));
            if outline.always_once {
                self.open_guard(&once_macro(file), file)
            } else {
                self.facts.open(None, false)
            }
        }
        self.body(file, &outline)?;
        if outline.has_pragma_once {
            self.out.push("#endif\n");
            self.facts.close();
        }
        self.visits.pop();
        Ok(())
    }

    fn body(&mut self, file: &Arc<File>, outline: &Outline) -> Result<(), Diagnostic> {
        self.out.mark(file, 1);
        let mut copied = 0;
        // A mark in a branch that the driver skips is skipped too, so it is repeated after the branch.
        let mut marks_at_if: Vec<usize> = Vec::new();
        for directive in &outline.directives {
            self.out.push(&file.text[copied..directive.range.start]);
            copied = directive.range.end;
            let marks = self.out.marks();
            let guard = outline.guard.as_deref().filter(|_| marks_at_if.is_empty());
            self.directive(file, directive, guard)
                .map_err(|diagnostic| match diagnostic.place {
                    Some(_) => diagnostic,
                    None => diagnostic.at(Some(file.place(directive.line, 0))),
                })?;
            let marks_before = match &*directive.name {
                "endif" => marks_at_if.pop(),
                _ if directive.continues_group() => marks_at_if.last().copied(),
                _ => None,
            };
            if directive.opens_group() {
                marks_at_if.push(marks);
            }
            if self.out.marks() > marks_before.unwrap_or(marks) {
                self.out.mark(file, directive.next_line);
            }
        }
        self.out.push(&file.text[copied..]);
        self.out.end_file();
        Ok(())
    }

    /// Writes one directive, or what stands for it. Whatever changes the count of lines leaves a mark.
    fn directive(
        &mut self,
        file: &Arc<File>,
        directive: &Directive,
        guard: Option<&str>,
    ) -> Result<(), Diagnostic> {
        self.directives += 1;
        if self.directives > MAX_DIRECTIVES || self.out.text().len() > MAX_SPLICED_BYTES {
            return Err(Diagnostic::error(format!(
                "the includes add up to more than {} MB or {MAX_DIRECTIVES} directives",
                MAX_SPLICED_BYTES >> 20
            )));
        }
        if matches!(
            &*directive.name,
            "include" | "include_next" | "import" | "embed"
        ) {
            return self.include(file, directive);
        }
        if directive.is_pragma_once() {
            self.out.mark(file, directive.line);
            self.out.push(&format!("#define {}\n", once_macro(file)));
            if !self.facts.is_dead() {
                self.facts.record(&once_macro(file), Macro::parse(&[]));
            }
            return Ok(());
        }
        let answered = self.answer_has_include(file, directive)?;
        if let Some(operands) = &answered {
            self.out.mark(file, directive.line);
            self.out
                .push(&format!("#{} {}\n", directive.name, join(operands)));
        } else {
            self.out.push(&file.text[directive.range.clone()]);
            if directive.range.end == file.text.len() {
                self.out.end_file();
            }
        }
        let operands = answered.as_ref().unwrap_or(&directive.operands);
        match (&*directive.name, guard) {
            (_, Some(guard)) if directive.opens_group() => self.open_guard(guard, file),
            ("endif", _) => drop(self.facts.close()),
            _ if directive.opens_group() => {
                let holds = self.holds(directive, operands)?;
                self.facts.open(holds, false);
            }
            _ if directive.continues_group() => {
                let holds = self.holds(directive, operands)?;
                self.facts.next_branch(holds);
            }
            ("define" | "undef", _) if !self.facts.is_dead() => {
                self.define(file, directive, operands)
            }
            ("pragma", _) if directive.first_operand() == "pop_macro" => {
                operands
                    .iter()
                    .for_each(|name| self.facts.lose_track_of(name.text.trim_matches('"')));
            }
            _ => {}
        }
        Ok(())
    }

    fn holds(
        &mut self,
        directive: &Directive,
        operands: &[Token<'static>],
    ) -> Result<Option<bool>, Diagnostic> {
        Ok(match directive.name.trim_start_matches("el") {
            "if" => self
                .facts
                .holds(operands)
                .map_err(|runaway| Diagnostic::error(runaway.message()))?,
            "ifdef" => self.facts.is_defined(directive.first_operand()),
            "ifndef" => self
                .facts
                .is_defined(directive.first_operand())
                .map(|defined| !defined),
            _else => Some(true),
        })
    }

    fn define(&mut self, file: &Arc<File>, directive: &Directive, operands: &[Token<'static>]) {
        let name = directive.first_operand();
        let meaning = operands
            .get(1..)
            .filter(|_| directive.name == "define")
            .and_then(Macro::parse);
        if let Some(guard) = self.guards.get_mut(name) {
            guard
                .owner
                .take_if(|owner| meaning.is_none() || *owner != file.first_name);
        }
        let number = self.facts.record(name, meaning);
        if self.facts.marked.contains(name) {
            self.out.mark(file, directive.line);
            self.out
                .push(&format!("#undef {0}\n#define {0} {number}\n", marker(name)));
        }
    }

    /// The operands with each `__has_include(…)` replaced by its answer, if there is any.
    fn answer_has_include(
        &mut self,
        file: &File,
        directive: &Directive,
    ) -> Result<Option<Vec<Token<'static>>>, Diagnostic> {
        let tokens = &directive.operands;
        let asks = |index: usize| {
            matches!(&*tokens[index].text, "__has_include" | "__has_include_next")
                && tokens.get(index + 1).is_some_and(|open| open.is("("))
                && (index > 0 || directive.name != "define")
        };
        if !matches!(&*directive.name, "if" | "elif" | "define") || !(0..tokens.len()).any(asks) {
            return Ok(None);
        }
        let (mut answered, mut index) = (Vec::new(), 0);
        while let Some(token) = tokens.get(index) {
            if !asks(index) {
                answered.push(token.clone());
                index += 1;
                continue;
            }
            let close = closing(tokens, index + 1).unwrap_or(tokens.len());
            let operand = &tokens[index + 2..close];
            index = close + 1;
            // Inside a macro, the operand is known only where the macro is used.
            if directive.name == "define" && HeaderName::parse(operand).is_none() {
                answered.push(token.with(
                    Kind::Name,
                    "CLBAKE_CANNOT_ANSWER_HAS_INCLUDE_OF_A_MACRO_ARGUMENT()",
                ));
                continue;
            }
            let mut conditions = vec![String::from("0")];
            for candidate in self
                .facts
                .headers(operand)
                .map_err(|runaway| Diagnostic::error(runaway.message()))?
            {
                let found = self
                    .finder
                    .find(file, &candidate.header, token.is("__has_include_next"))
                    .map_err(Diagnostic::error)?;
                conditions.extend(found.map(|_| candidate.condition.unwrap_or_else(|| "1".into())));
            }
            answered.extend(
                crate::tokens::lexer::Lexer::new(&format!(" ({})", conditions.join(" || ")))
                    .map(|token| token.owned()),
            );
        }
        Ok(Some(answered))
    }

    fn include(&mut self, file: &Arc<File>, directive: &Directive) -> Result<(), Diagnostic> {
        self.out.mark(file, directive.line);
        if !directive.name.starts_with("include") {
            self.error(
                file,
                directive.line,
                &format!("clbake does not support #{}", directive.name),
            );
            return Ok(());
        }
        if self.facts.is_dead() {
            self.error(
                file,
                directive.line,
                "clbake took this include for one that no device reaches",
            );
            return Ok(());
        }
        let candidates = self
            .facts
            .headers(&directive.operands)
            .map_err(|runaway| Diagnostic::error(runaway.message()))?;
        let mut missing = None;
        let mut conditional = false;
        for candidate in candidates {
            let found = match self.finder.ignores(&candidate.header) {
                true => None,
                false => match self
                    .finder
                    .find(file, &candidate.header, directive.name == "include_next")
                    .map_err(Diagnostic::error)?
                {
                    None => {
                        missing.get_or_insert(candidate.header.path);
                        continue;
                    }
                    found => found,
                },
            };
            if let Some(condition) = &candidate.condition {
                self.out.push(&format!(
                    "#{} {condition}\n",
                    if conditional { "elif" } else { "if" }
                ));
                if conditional {
                    self.facts.next_branch(None)
                } else {
                    self.facts.open(None, false)
                }
                conditional = true;
            }
            found.map_or(Ok(()), |header| self.enter(file, directive.line, &header))?;
            if !conditional {
                return Ok(());
            }
        }
        let problem = match missing {
            Some(path) if !conditional => {
                format!("cannot find the include `{path}` among the program's files")
            }
            _ => format!(
                "`{}` names none of the program's files",
                join(&directive.operands)
            ),
        };
        self.out.push(if conditional { "#else\n" } else { "" });
        self.error(file, directive.line, &problem);
        if conditional {
            self.out.push("#endif\n");
            self.facts.close();
        }
        Ok(())
    }

    fn enter(
        &mut self,
        from: &Arc<File>,
        line: usize,
        header: &Arc<File>,
    ) -> Result<(), Diagnostic> {
        let outline = self.outline(header);
        if self.is_already_in(header, &outline) {
            return Ok(());
        }
        let group = self.facts.uncertain_group();
        let earlier = || {
            self.visits
                .iter()
                .filter(|visit| visit.first_name == header.first_name)
        };
        let endless = earlier().any(|visit| visit.changes == self.facts.changes);
        if endless
            || earlier().filter(|visit| visit.group != group).count() >= MAX_UNCERTAIN_RECURSION
        {
            let problem = format!(
                "include cycle: `{}` includes itself again and again; give it an include guard or `#pragma once`",
                header.name
            );
            if group == 0 {
                return Err(Diagnostic::error(problem));
            }
            self.error(from, line, &problem);
            return Ok(());
        }
        if self.visits.len() > MAX_NESTING {
            let cause = if earlier().next().is_some() {
                ", in an include cycle"
            } else {
                ""
            };
            return Err(Diagnostic::error(format!(
                "includes are nested more than {MAX_NESTING} deep{cause}"
            )));
        }
        self.file(header)
    }

    fn error(&mut self, file: &Arc<File>, line: usize, problem: &str) {
        self.out.mark(file, line);
        let harmless = problem
            .replace('\\', "/")
            .replace(|c: char| c == '"' || c.is_control(), "'");
        self.out.push(&format!("#error \"{harmless}\"\n"));
    }
}

/// `#pragma once` means nothing after splicing, so it becomes a guard with this name.
fn once_macro(file: &File) -> String {
    format!(
        "CLBAKE_ONCE_{}",
        Hasher::new("clbake once")
            .value(&file.first_name)
            .finish()
            .short()
    )
}
