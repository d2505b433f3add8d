//! Holds a program to the limits on its size, and sees early where unguarded headers will pass them.
//!
//! Headers that each include the next twice reach the limits only after minutes of copying. What they
//! add up to at least can be counted with one look at each.

use crate::Diagnostic;
use crate::includes::directive::{Directive, OPERATOR};
use crate::includes::file::File;
use crate::includes::finder::Found;
use crate::includes::header_name::HeaderName;
use crate::includes::splice::headers::MAX_NESTING;
use crate::includes::splice::state::Splicer;
use std::collections::HashMap;

const MAX_SPLICED_BYTES: usize = 256 << 20;
const MAX_DIRECTIVES: usize = 2_000_000;
/// A forecast is made at this many directives, and whenever their number has doubled.
const FIRST_FORECAST: usize = 1 << 12;

/// The least that one copy of a file adds, with all that it includes.
#[derive(Clone, Copy, Default)]
struct Size {
    directives: usize,
    bytes: usize,
    /// How deep its includes nest.
    depth: usize,
}

impl Size {
    fn is_too_large(self) -> bool {
        self.directives > MAX_DIRECTIVES || self.bytes > MAX_SPLICED_BYTES
    }

    fn add_header(&mut self, header: Self) {
        self.directives = self.directives.saturating_add(header.directives);
        self.bytes = self.bytes.saturating_add(header.bytes);
        self.depth = self.depth.max(header.depth + 1);
    }
}

#[derive(Default)]
struct Forecast {
    /// By name. `None` where a cycle or the limit on nesting may cut a copy short.
    sizes: HashMap<String, Option<Size>>,
    /// The first names of the files that lead to the one being counted.
    includers: Vec<String>,
}

fn too_large() -> String {
    format!(
        "the includes add up to more than {} MB or {MAX_DIRECTIVES} directives",
        MAX_SPLICED_BYTES >> 20
    )
}

impl Splicer<'_> {
    pub fn count_directive(&mut self) -> Result<(), Diagnostic> {
        self.directives += 1;
        if self.directives > MAX_DIRECTIVES || self.out.text().len() > MAX_SPLICED_BYTES {
            return Err(Diagnostic::error(too_large()));
        }
        if self.directives >= FIRST_FORECAST && self.directives.is_power_of_two() {
            return self.forecast();
        }
        Ok(())
    }

    /// Fails if one of the copies that are being written is sure to pass a limit.
    fn forecast(&mut self) -> Result<(), Diagnostic> {
        let mut forecast = Forecast::default();
        for visit in &self.visits {
            forecast.includers.push(visit.found.file.first_name.clone());
        }
        for index in (0..self.visits.len()).rev() {
            forecast.includers.pop();
            let visit = &self.visits[index];
            if !visit.counts_in_full {
                continue;
            }
            let found = visit.found.clone();
            let size = self.least_size(&found, &mut forecast);
            if size.is_some_and(Size::is_too_large) {
                let message = format!(
                    "{}: `{}` reaches the same headers again and again; give them include guards or `#pragma once`",
                    too_large(),
                    found.file.name
                );
                return Err(Diagnostic::error(message).at(Some(found.file.place(1, 0))));
            }
        }
        Ok(())
    }

    fn least_size(&mut self, found: &Found, forecast: &mut Forecast) -> Option<Size> {
        let file = &found.file;
        let nesting = forecast.includers.len();
        if nesting > MAX_NESTING || forecast.includers.contains(&file.first_name) {
            return None;
        }
        if !forecast.sizes.contains_key(&file.name) {
            forecast.includers.push(file.first_name.clone());
            let size = self.count(found, forecast);
            forecast.includers.pop();
            forecast.sizes.insert(file.name.clone(), size);
        }
        forecast.sizes[&file.name].filter(|size| nesting + size.depth <= MAX_NESTING)
    }

    /// Whether each include of `file` makes a copy.
    fn is_always_copied(&mut self, file: &File) -> bool {
        let (outline, once) = (self.outline(file), self.once_macro(file));
        let macros = &self.conditions.macros;
        let may_say_once = |directive: &Directive| {
            directive.name == OPERATOR && {
                let reachable = macros.reachable(&directive.operands);
                reachable.pastes || reachable.names.contains("_Pragma")
            }
        };
        let is_guarded = outline.guard.is_some()
            || outline.has_pragma_once
            || !macros.is_untouched(&once)
            || outline.directives.iter().any(may_say_once);
        !is_guarded && outline.flaw().is_none()
    }

    /// Follows only the includes that depend on no macro: those under no `#if`, with a literal name.
    fn count(&mut self, found: &Found, forecast: &mut Forecast) -> Option<Size> {
        let outline = self.outline(&found.file);
        let in_directives: usize = outline.directives.iter().map(|one| one.range.len()).sum();
        let mut size = Size {
            directives: outline.directives.len(),
            bytes: found.file.text.len().saturating_sub(in_directives),
            depth: 0,
        };
        if outline.flaw().is_some() {
            return Some(size);
        }
        let mut open_ifs = 0;
        for directive in &outline.directives {
            if directive.opens_group() {
                open_ifs += 1;
            } else if directive.name == "endif" {
                open_ifs -= 1;
            } else if open_ifs == 0
                && directive.name == "include"
                && let Some(name) = HeaderName::parse(&directive.operands)
                && !self.finder.ignores(&name)
                && let Some(header) = self.finder.find(found, &name, false)
                && self.is_always_copied(&header.file)
            {
                size.add_header(self.least_size(&header, forecast)?);
            }
        }
        Some(size)
    }
}
