//! Joins a program's files into one string, leaving every conditional for the driver to decide.
//!
//! An include is left out only where that is right on every device. Wherever one is not spliced,
//! an `#error` stands in its place, so a driver never looks for a file and never silently lacks one.
//!
//! `walk` goes through the files, and hands each directive to one of the other modules.

mod conditionals;
mod definitions;
mod forecast;
mod has_include;
mod headers;
mod pragmas;
mod state;
mod walk;

use crate::includes::finder::Finder;
use crate::{Defines, Spliced, Tree};
use clbake_data::Diagnostic;
use state::{Purpose, Splicer};
use std::collections::BTreeSet;
use std::slice;

/// Visits every file that could be included, treating each define as possible but not certain.
/// An error comes with the index of its source.
pub fn explore(finder: &mut Finder, alternatives: &[Defines]) -> Result<(), (usize, Diagnostic)> {
    let mut distinct = BTreeSet::new();
    for define in alternatives.iter().flat_map(Defines::iter) {
        distinct.insert(define.directive());
    }
    let mut prelude = String::new();
    for (index, directive) in distinct.iter().enumerate() {
        prelude += &format!("#if __CLBAKE_MAYBE_{index}\n{directive}#endif\n");
    }
    let mut splicer = Splicer::new(finder, Purpose::Exploring, alternatives);
    splicer.program(prelude)?;
    finder.tree.mended |= splicer.exploration.mended;
    Ok(())
}

pub fn splice(finder: &mut Finder, defines: &Defines) -> Result<Spliced, Diagnostic> {
    // Which definitions need markers is known only once the includes after them were seen.
    let mut marked = BTreeSet::new();
    loop {
        let mut splicer = Splicer::new(finder, Purpose::Splicing, slice::from_ref(defines));
        splicer.chooser.marked = marked.clone();
        splicer.out.push(&undefine(defines));
        splicer
            .program(prelude(defines))
            .map_err(|(_, diagnostic)| diagnostic)?;
        if splicer.chooser.marked == marked {
            return Ok(splicer.out.with_includes_blocked());
        }
        marked = splicer.chooser.marked;
    }
}

pub fn check_has_include(
    finder: &mut Finder,
    defines: &Defines,
    declared: &Tree,
) -> Result<(), Diagnostic> {
    let mut splicer = Splicer::new(finder, Purpose::Splicing, slice::from_ref(defines));
    splicer.declared = Some(declared);
    let walked = splicer.program(prelude(defines));
    walked.map_err(|(_, diagnostic)| diagnostic)
}

fn prelude(defines: &Defines) -> String {
    defines.iter().map(|define| define.directive()).collect()
}

/// Clears the way for defines that replace a driver's macros, which would be an error under `-Werror`.
fn undefine(defines: &Defines) -> String {
    let mut text = String::new();
    for define in defines.iter() {
        let name = define.name();
        // Clang warns even of an `#undef` of its own macros, such as `__DATE__`.
        if name.starts_with("__") {
            text += "#pragma clang diagnostic push\n";
            text += "#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"\n";
            text += &format!("#undef {name}\n#pragma clang diagnostic pop\n");
        } else {
            text += &format!("#undef {name}\n");
        }
    }
    text
}
