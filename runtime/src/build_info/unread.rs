//! Warns of defines that look misspelt, in a load's report.

use crate::resolved::ResolvedProgram;
use clbake_source::{Define, SourceNames};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

/// The source is read only when someone asks for the warnings, so that no load waits for it.
#[derive(Clone)]
pub struct UnreadDefines(Option<Arc<ResolvedProgram>>);

impl UnreadDefines {
    pub fn of(program: &ResolvedProgram) -> Self {
        let has_defines = program.defines.iter().next().is_some();
        let may_have_any = has_defines && !program.is_declared() && program.has_source();
        Self(may_have_any.then(|| Arc::new(program.clone())))
    }

    pub fn warnings(&self) -> Vec<String> {
        let Some(program) = &self.0 else {
            return Vec::new();
        };
        let mut given: BTreeSet<&str> = program.defines.iter().map(Define::name).collect();
        // The build has warned of those.
        if let Some(declaration) = program.declaration {
            for combination in declaration.combinations {
                for (head, _) in declaration.defines_of(combination) {
                    given.remove(head.split('(').next().unwrap_or(head));
                }
            }
        }
        if given.is_empty() {
            return Vec::new();
        }
        let tree = program.files();
        let mut names = SourceNames::of(&tree, program.defines.iter());
        names.add(program.generated.as_deref().unwrap_or_default());
        let warnings = given
            .iter()
            .filter_map(|name| names.warning_of(name, &tree));
        warnings.map(|warning| warning.message).collect()
    }
}

impl fmt::Debug for UnreadDefines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.warnings().fmt(f)
    }
}
