//! How a program words its kernels and types: what it takes to ask a compiler about them.

use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Debug)]
pub struct WrittenArg {
    /// The whole parameter, with the program's macros expanded.
    pub text: String,
    /// The typedef, tag or built-in type that it starts from.
    pub base: String,
    /// How many pointers and arrays `base` itself holds.
    pub base_depth: usize,
    /// The built-in type under all typedefs, with an image's access qualifier.
    pub built_in: String,
    /// Whether it names a struct that is first declared in this parameter list, and so nowhere else.
    pub has_own_tag: bool,
    /// Whether it points to a struct that the program never defines.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Default)]
pub struct WrittenKernel {
    pub args: Vec<WrittenArg>,
    pub is_inline: bool,
    /// In the spliced string.
    pub line: usize,
    /// It is there if any of these conditions holds. Empty if the device has no say.
    pub conditions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Wording {
    pub kernels: HashMap<String, WrittenKernel>,
    /// The type of each atomic field, by the key of its struct and its name.
    pub atomic_fields: HashMap<(String, String), String>,
    /// The alignments that typedefs give a struct, by its key.
    pub realigned: HashMap<String, BTreeSet<u64>>,
    /// The program's own macros that are still defined at its end.
    pub macros: BTreeSet<String>,
    pub enabled_extensions: BTreeSet<String>,
    pub disables_extensions: bool,
}

impl Wording {
    /// Adds all that another reading knows, except its kernels.
    pub fn learn_from(&mut self, other: &Self) {
        self.atomic_fields.extend(other.atomic_fields.clone());
        for (key, alignments) in &other.realigned {
            self.realigned
                .entry(key.clone())
                .or_default()
                .extend(alignments);
        }
        self.macros.extend(other.macros.clone());
        self.enabled_extensions
            .extend(other.enabled_extensions.clone());
        self.disables_extensions |= other.disables_extensions;
    }
}
