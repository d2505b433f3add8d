//! `#include`: which header it names, and whether another copy of that is needed.

use crate::includes::conditions::Condition;
use crate::includes::directive::Directive;
use crate::includes::file::File;
use crate::includes::finder::FoundFile;
use crate::includes::outline::Outline;
use crate::includes::splice::state::{Copies, Purpose, Site, Splicer};
use crate::tokens::lexer::join;
use clbake_data::Diagnostic;

const MAX_NESTING: usize = 200;
/// How often a file may include itself under conditions that only the device can decide.
const MAX_UNCERTAIN_RECURSION: usize = 6;
/// A file that does so in several places multiplies. In a large program, this many copies end it.
const MAX_RECURSIVE_COPIES: usize = 256;
/// Copies of a guarded header that devices may really need, one for each way to it.
const MAX_GUARDED_COPIES: usize = 4096;
/// See [`Copies::unexpected`]. With this limit, ways that no driver takes cost only linear room.
const MAX_UNEXPECTED_COPIES: usize = 8;
/// After so many visits to a guarded header, exploring expects no new file from another.
const MAX_EXPLORING_VISITS: usize = 32;
/// What makes a program large. In one, exploring treats every header like a guarded one.
const MANY_DIRECTIVES: usize = 100_000;

/// Writes a header's text.
pub type WriteFile<'w, 'f> = dyn FnMut(&mut Splicer<'f>, FoundFile) -> Result<(), Diagnostic> + 'w;

impl<'f> Splicer<'f> {
    pub fn include(
        &mut self,
        site: &Site,
        directive: &Directive,
        write_file: &mut WriteFile<'_, 'f>,
    ) -> Result<(), Diagnostic> {
        if self.is_dead() {
            self.error(
                site,
                directive,
                "clbake took this include for one that no device reaches",
            );
            return Ok(());
        }
        self.mark(site, directive.line);
        let is_next = directive.name == "include_next";
        let mut missing = None;
        let mut conditional = false;
        for candidate in self.headers(&directive.operands)? {
            let mut found = None;
            if !self.finder.ignores(&candidate.value) {
                found = self.finder.find(&site.found, &candidate.value, is_next);
                if found.is_none() {
                    missing.get_or_insert(candidate.value.path);
                    continue;
                }
            }
            if let Some(condition) = &candidate.condition {
                if conditional {
                    self.out.push(&format!("#elif {condition}\n"));
                    self.conditions.leave_branch();
                    self.conditions.enter_branch(Condition::Unknown)?;
                } else {
                    self.out.push(&format!("#if {condition}\n"));
                    self.conditions.open(Condition::Unknown)?;
                }
                conditional = true;
            }
            if let Some(header) = found
                && self.needs_copy(site, directive, &header)?
            {
                write_file(self, header)?;
            }
            if !conditional {
                return Ok(());
            }
        }
        let unnamed = format!(
            "`{}` names none of the program's files",
            join(&directive.operands)
        );
        if conditional {
            self.out.push("#else\n");
            self.error(site, directive, &unnamed);
            self.out.push("#endif\n");
            self.conditions.close();
        } else if let Some(path) = missing {
            let problem = format!("cannot find the include `{path}` among the program's files");
            self.error(site, directive, &problem);
        } else {
            self.error(site, directive, &unnamed);
        }
        Ok(())
    }

    /// Where the answer is no, this writes what stands for the copy.
    fn needs_copy(
        &mut self,
        site: &Site,
        directive: &Directive,
        header: &FoundFile,
    ) -> Result<bool, Diagnostic> {
        let file = &header.file;
        if self.conditions.reachability.is_certain()
            && let Some(problem) = self.finder.why_unusable(file)
        {
            return Err(Diagnostic::error(problem));
        }
        let outline = self.outline(file);
        if let Some(flaw) = outline.flaw() {
            self.error_in(file, flaw.line, flaw.problem);
            return Ok(false);
        }
        if let Some(guard) = self.proof_of_inclusion(file, &outline) {
            self.error_unless(Some(&guard), site, directive, &not_included(file));
            return Ok(false);
        }
        if let Some(problem) = self.runaway_nesting(file)? {
            self.error(site, directive, &problem);
            return Ok(false);
        }
        let guard = self.guards(file, &outline).into_iter().next();
        if self.has_enough_copies(site, file, guard.is_some())? {
            let problem = format!(
                "`{}` is reached by too many paths, so clbake left out this one, which needs a macro \
                 that it expects no driver to define; give that macro as a define",
                file.name
            );
            self.error_unless(guard.as_deref(), site, directive, &problem);
            return Ok(false);
        }
        Ok(true)
    }

    fn error_unless(
        &mut self,
        guard: Option<&str>,
        site: &Site,
        directive: &Directive,
        problem: &str,
    ) {
        let Some(guard) = guard else {
            return self.error(site, directive, problem);
        };
        self.out.push(&format!("#ifndef {guard}\n"));
        self.error(site, directive, problem);
        self.out.push("#endif\n");
    }

    /// The macros that each make an include of `file` add nothing.
    pub fn guards(&mut self, file: &File, outline: &Outline) -> Vec<String> {
        let mut guards = Vec::new();
        let once = self.once_macro(file);
        if outline.has_pragma_once || !self.conditions.macros.is_untouched(&once) {
            guards.push(once);
        }
        guards.extend(outline.guard.as_ref().map(|guard| guard.name.clone()));
        guards
    }

    /// A guard of `file` that is defined on every way to this point.
    pub fn proof_of_inclusion(&mut self, file: &File, outline: &Outline) -> Option<String> {
        let guards = self.guards(file, outline);
        // A `#pragma once` outside the guard has its effect even where the guard is defined.
        let usable = if outline.always_once {
            &guards[..1]
        } else {
            &guards[..]
        };
        let proof = usable
            .iter()
            .find(|name| self.conditions.is_surely_defined(name));
        if self.purpose == Purpose::Splicing {
            return proof.cloned();
        }
        let macros = &self.conditions.macros;
        let mut looks_included = false;
        for name in &guards {
            looks_included |= self.exploration.looks_included(name, file, macros);
            self.exploration.mended |= self.visits.iter().any(|visit| visit.has_doubtful_guard);
            if !macros.is_untouched(name) && !self.exploration.owns(name, file) {
                self.exploration.rely_on_macros();
                self.exploration.mended |=
                    outline.always_once && guards.len() > 1 && *name != guards[0];
            }
        }
        // The first release went by the looks alone.
        self.exploration.mended |= looks_included && proof.is_none();
        if looks_included { proof.cloned() } else { None }
    }

    /// What is wrong, if including `file` here would never end. It is an error at once if every device gets here.
    fn runaway_nesting(&self, file: &File) -> Result<Option<String>, Diagnostic> {
        let macros = &self.conditions.macros;
        let group = macros.uncertain_group();
        let (mut is_cycle, mut is_endless, mut uncertain_rounds) = (false, false, 0);
        for visit in &self.visits {
            if visit.found.file.first_name == file.first_name {
                is_cycle = true;
                is_endless |= visit.changes == macros.changes;
                if visit.group != group {
                    uncertain_rounds += 1;
                }
            }
        }
        let is_large =
            self.directives > MANY_DIRECTIVES && self.copies_of(file) > MAX_RECURSIVE_COPIES;
        let most_rounds = if is_large { 1 } else { MAX_UNCERTAIN_RECURSION };
        let (problem, is_certain) = if is_endless || uncertain_rounds >= most_rounds {
            let problem = format!(
                "include cycle: `{}` includes itself again and again; give it an include guard or `#pragma once`",
                file.name
            );
            (problem, group == 0)
        } else if self.visits.len() > MAX_NESTING {
            let cause = if is_cycle {
                ", in an include cycle"
            } else {
                ""
            };
            let problem = format!("includes are nested more than {MAX_NESTING} deep{cause}");
            (problem, self.conditions.reachability.is_certain())
        } else {
            return Ok(None);
        };
        if is_certain {
            Err(Diagnostic::error(problem))
        } else {
            Ok(Some(problem))
        }
    }

    pub fn copies_of(&self, file: &File) -> usize {
        self.copies
            .get(&file.first_name)
            .map_or(0, |copies| copies.all)
    }

    fn has_enough_copies(
        &mut self,
        site: &Site,
        file: &File,
        is_guarded: bool,
    ) -> Result<bool, Diagnostic> {
        let copies: &mut Copies = self.copies.entry(file.first_name.clone()).or_default();
        if self.purpose == Purpose::Exploring {
            let may_stop = is_guarded || self.directives > MANY_DIRECTIVES;
            return Ok(site.is_repeat && may_stop && copies.all >= MAX_EXPLORING_VISITS);
        }
        if site.is_repeat && self.conditions.reachability.is_unexpected() {
            copies.unexpected += 1;
            return Ok(copies.unexpected > MAX_UNEXPECTED_COPIES);
        }
        if site.is_repeat && is_guarded && copies.all >= MAX_GUARDED_COPIES {
            return Err(Diagnostic::error(format!(
                "`{}` is reached by more than {MAX_GUARDED_COPIES} paths that depend on the device; \
                 include it once, outside those conditions",
                file.name
            )));
        }
        Ok(false)
    }
}

/// For the driver to say, if it turns out that `file` was wrongly left out.
pub fn not_included(file: &File) -> String {
    format!(
        "clbake left out `{}`, but the driver defines an include guard that led to it",
        file.name
    )
}
