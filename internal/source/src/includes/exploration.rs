//! What only the first walk through a program needs, the one that gathers its files.
//!
//! The files and [`crate::Tree::mended`] make up the digest, so what decides them here is frozen.

use crate::includes::file::File;
use crate::includes::known_macros::KnownMacros;
use std::collections::HashMap;

/// What is known of an include guard's macro.
struct GuardMacro {
    /// The one file that defines it; `None` once anything else has touched it.
    owner: Option<String>,
    /// The written group in which that file was last included.
    included_in: usize,
}

#[derive(Default)]
pub struct Exploration {
    guards: HashMap<String, GuardMacro>,
    /// Whether the first release may have been wrong about which definition of a macro is in force.
    /// By itself that spoiled nothing: an include that it wrongly took for dead became an `#error`.
    pub misjudged_macros: bool,
    /// See [`crate::Tree::mended`].
    pub mended: bool,
}

impl Exploration {
    /// Whether `file`, guarded by `name`, was included in this branch or in one around it.
    pub fn looks_included(&self, name: &str, file: &File, macros: &KnownMacros) -> bool {
        if macros.is_defined(name) == Some(true) {
            return true;
        }
        match self.guards.get(name) {
            Some(guard) => self.owns(name, file) && macros.is_open(guard.included_in),
            None => false,
        }
    }

    pub fn owns(&self, name: &str, file: &File) -> bool {
        let guard = self.guards.get(name);
        guard.is_some_and(|guard| guard.owner.as_ref() == Some(&file.first_name))
    }

    pub fn open_guard(&mut self, name: &str, file: &File, macros: &KnownMacros) {
        let is_first = !self.guards.contains_key(name) && macros.is_untouched(name);
        let owner = (is_first || self.owns(name, file)).then(|| file.first_name.clone());
        let included_in = macros.written_group();
        self.guards
            .insert(name.into(), GuardMacro { owner, included_in });
    }

    /// Notes a `#define` or an `#undef` in `file`.
    pub fn touch(&mut self, name: &str, file: &File, is_definition: bool) {
        if let Some(guard) = self.guards.get_mut(name)
            && (!is_definition || guard.owner.as_ref() != Some(&file.first_name))
        {
            guard.owner = None;
        }
    }

    /// Notes that the spliced text depends on which definition of a macro is in force.
    pub fn rely_on_macros(&mut self) {
        self.mended |= self.misjudged_macros;
    }
}
