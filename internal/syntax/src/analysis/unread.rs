//! Warns of declared defines that look misspelt.

use crate::Spec;
use clbake_source::{Define, SourceNames, Tree};
use std::collections::BTreeSet;

/// A recording's defines were given to a builder, whose load has told of them.
pub fn warnings(spec: &Spec, tree: &Tree) -> Vec<String> {
    let defined: BTreeSet<&str> = defines(spec).map(Define::name).collect();
    if defined.is_empty() || spec.recording.is_some() {
        return Vec::new();
    }
    let mut names = names_in_text_and_sizes(spec, tree);
    // The declaration itself can be a define's only reader.
    for name in spec.exports.iter().chain(&spec.constants) {
        names.add(name);
    }
    let warnings = defined
        .iter()
        .filter_map(|name| names.warning_of(name, tree));
    warnings.map(|warning| warning.to_string()).collect()
}

fn defines(spec: &Spec) -> impl Iterator<Item = &Define> {
    spec.stated()
        .flat_map(|index| spec.combinations[index].iter())
}

pub fn names_in_text_and_sizes(spec: &Spec, tree: &Tree) -> SourceNames {
    let mut names = SourceNames::of(tree, defines(spec));
    let vendors_sizes = spec.vendors.iter().flat_map(|vendor| &vendor.local_sizes);
    for size in spec.local_sizes.iter().chain(vendors_sizes) {
        for side in &size.sides {
            names.add(&side.to_string());
        }
    }
    names
}
