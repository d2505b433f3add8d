//! The macros whose uses are looked for.

use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Sought {
    /// Any longer name that starts so.
    pub prefixes: Vec<&'static str>,
    pub names: BTreeSet<String>,
}

impl Sought {
    pub fn has(&self, name: &str) -> bool {
        let is_of_family = |prefix: &&str| name.len() > prefix.len() && name.starts_with(prefix);
        self.prefixes.iter().any(is_of_family) || self.names.contains(name)
    }
}
