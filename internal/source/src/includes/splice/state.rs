//! What a splicer knows as it goes, and the ways in which it writes.

use crate::includes::choices::Chooser;
use crate::includes::conditions::Conditionals;
use crate::includes::directive::Directive;
use crate::includes::exploration::Exploration;
use crate::includes::file::File;
use crate::includes::finder::{Finder, FoundFile};
use crate::includes::names;
use crate::includes::numbering::Numbering;
use crate::includes::outline::Outline;
use crate::includes::splice::forecast::Forecast;
use crate::macros::expand::Runaway;
use crate::{Defines, Spliced, Tree};
use clbake_data::{Diagnostic, Hasher};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To gather the files. The text is thrown away.
    Exploring,
    Splicing,
}

/// The copy of a file that is being written.
pub struct Site {
    pub found: FoundFile,
    pub outline: Rc<Outline>,
    pub numbering: Numbering,
    /// Whether an earlier copy of the file was written.
    pub is_repeat: bool,
    /// How many `#if`s were open when it began.
    pub depth: usize,
}

impl Site {
    pub fn file(&self) -> &Arc<File> {
        &self.found.file
    }
}

/// A file that is being spliced, and how things stood when it began.
pub struct Visit {
    pub found: FoundFile,
    /// Whether it lies within a copy of itself.
    pub is_recursive: bool,
    pub group: usize,
    pub changes: usize,
    /// Whether a driver may define its guard, and so skip all of it.
    pub has_doubtful_guard: bool,
}

/// One of the user's `#if`s whose `#endif` is yet to come.
pub struct OpenIf {
    pub file: Arc<File>,
    pub line: usize,
    /// How many marks came before it.
    pub marks: usize,
    /// How many of its `#elif`s were written as `#else` and `#if`.
    pub nested: usize,
}

/// How often a file was written.
#[derive(Clone, Copy, Default)]
pub struct Copies {
    pub all: usize,
    /// In a repeated copy of another file, and under a condition that no driver is expected to meet.
    pub unexpected: usize,
}

pub struct Splicer<'f> {
    pub finder: &'f mut Finder,
    pub purpose: Purpose,
    pub conditions: Conditionals,
    pub chooser: Chooser,
    pub exploration: Exploration,
    pub out: Spliced,
    pub visits: Vec<Visit>,
    pub open_ifs: Vec<OpenIf>,
    /// By first name.
    pub copies: HashMap<String, Copies>,
    pub directives: usize,
    /// The defines that a forecast is yet to be made for, should one become due.
    pub to_forecast: &'f [Defines],
    /// If this walk is one.
    pub forecast: Option<Forecast>,
    /// Only for [`Tree::check_has_include`].
    pub declared: Option<&'f Tree>,
    outlines: HashMap<String, Rc<Outline>>,
    /// By first name. Hashing one is most of an include's cost in a debug build.
    once_macros: HashMap<String, String>,
}

impl<'f> Splicer<'f> {
    pub fn new(finder: &'f mut Finder, purpose: Purpose, to_forecast: &'f [Defines]) -> Self {
        Self {
            finder,
            purpose,
            conditions: Conditionals::new(purpose == Purpose::Exploring),
            chooser: Chooser::default(),
            exploration: Exploration::default(),
            out: Spliced::default(),
            visits: Vec::new(),
            open_ifs: Vec::new(),
            copies: HashMap::new(),
            directives: 0,
            to_forecast,
            forecast: None,
            declared: None,
            outlines: HashMap::new(),
            once_macros: HashMap::new(),
        }
    }

    pub fn outline(&mut self, file: &File) -> Rc<Outline> {
        let known = self.outlines.entry(file.name.clone());
        let outline = known.or_insert_with(|| Rc::new(Outline::of(&file.text)));
        self.exploration.mended |= outline.mended;
        outline.clone()
    }

    /// `#pragma once` means nothing after splicing, so it becomes a guard with this name.
    pub fn once_macro(&mut self, file: &File) -> String {
        if let Some(name) = self.once_macros.get(&file.first_name) {
            return name.clone();
        }
        let digest = Hasher::new("clbake once").value(&file.first_name).finish();
        let name = format!("CLBAKE_ONCE_{}", digest.short());
        self.once_macros
            .insert(file.first_name.clone(), name.clone());
        name
    }

    pub fn is_dead(&self) -> bool {
        self.conditions.macros.is_dead()
    }

    /// Says that the next line is `line` of the site's file.
    pub fn mark(&mut self, site: &Site, line: usize) {
        self.out.mark(&site.numbering.mark(line), site.file(), line);
    }

    /// Writes a directive as the user did.
    pub fn copy(&mut self, site: &Site, directive: &Directive) {
        let text = &site.file().text;
        self.out.push(&text[directive.range.clone()]);
        if directive.range.end == text.len() {
            self.out.end_file();
        }
    }

    /// Writes lines that count as the directive's. The walk sees the mark, and makes another after them.
    pub fn write(&mut self, site: &Site, directive: &Directive, lines: &str) {
        self.mark(site, directive.line);
        self.out.push(lines);
    }

    pub fn error(&mut self, site: &Site, directive: &Directive, problem: &str) {
        self.write(
            site,
            directive,
            &format!("#error {}\n", names::as_message(problem)),
        );
    }

    /// For a file that has no site.
    pub fn error_in(&mut self, file: &Arc<File>, line: usize, problem: &str) {
        self.out
            .mark(&Numbering::new(&file.name, 0).mark(line), file, line);
        self.out
            .push(&format!("#error {}\n", names::as_message(problem)));
    }
}

impl From<Runaway> for Diagnostic {
    fn from(runaway: Runaway) -> Self {
        Self::error(runaway.message())
    }
}
