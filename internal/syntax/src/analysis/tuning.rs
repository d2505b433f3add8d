//! What the candidates of `tune` may differ in, and which of them stop at an `#error`.

use super::named::BlamedErrors;
use super::{read, unread};
use crate::{Blame, Spec};
use clbake_data::Diagnostic;
use clbake_source::{Kernel, Scalar, Space, Tree, Type, reaches_error};

/// The candidates that reach an `#error` on every device. Where all would, the compilers tell why.
pub fn stopped(spec: &Spec, tree: &Tree) -> Vec<usize> {
    let stops = |index: &usize| {
        let program = tree.splice(&spec.combinations[*index]);
        program.is_ok_and(|program| reaches_error(&program, &spec.assumptions(*index)))
    };
    let mut all = Vec::new();
    for first in first_rivals(spec) {
        let stopped = Vec::from_iter(spec.rivals(first).filter(stops));
        if stopped.len() < spec.candidates.len() {
            all.extend(stopped);
        }
    }
    all
}

fn first_rivals(spec: &Spec) -> impl Iterator<Item = usize> {
    let count = if spec.tuned.is_empty() {
        0
    } else {
        spec.combinations.len()
    };
    (0..count).step_by(spec.candidates.len().max(1))
}

/// What follows an `#error` need not make sense, so a rival is read in that candidate's place.
pub fn readable(spec: &Spec, stopped: &[usize]) -> Spec {
    let mut readable = spec.clone();
    for &index in stopped {
        if let Some(rival) = spec.rivals(index).find(|rival| !stopped.contains(rival)) {
            readable.combinations[index] = spec.combinations[rival].clone();
        }
    }
    readable
}

/// Checks `tune` against the source. Returns the pointer arguments whose vectors differ in width,
/// each by its kernel's name and its place.
pub fn check(spec: &Spec, tree: &Tree) -> Result<Vec<(String, usize)>, BlamedErrors> {
    let mut any_width = Vec::new();
    if spec.tuned.is_empty() {
        return Ok(any_width);
    }
    let names = unread::names_in_text_and_sizes(spec, tree);
    let mut mistakes = Vec::new();
    for (index, name) in spec
        .tuned
        .iter()
        .enumerate()
        .filter(|(_, name)| !names.reads(name))
    {
        let message = format!("`{name}` is tuned, and the source never reads it");
        let near = names.warning_of(name, tree);
        mistakes.push((
            Blame::Tuned(index),
            near.unwrap_or(Diagnostic::error(message)),
        ));
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    for first in first_rivals(spec).filter(|first| !spec.is_optional(*first)) {
        let kernels_of = |index| match read(spec, tree, index) {
            Ok(signatures) => Ok(signatures.kernels),
            Err(mistake) => Err(vec![(Blame::Source(0), mistake)]),
        };
        let kernels = kernels_of(first)?;
        for rival in spec.rivals(first).skip(1) {
            if let Some((kernel, change)) = change(&kernels, &kernels_of(rival)?, &mut any_width) {
                return Err(vec![changed_signature(
                    spec,
                    tree,
                    (first, rival),
                    &kernel,
                    &change,
                )]);
            }
        }
    }
    Ok(any_width)
}

/// The first kernel that differs by more than the widths of vectors, and how.
fn change(
    ours: &[Kernel],
    theirs: &[Kernel],
    any_width: &mut Vec<(String, usize)>,
) -> Option<(String, String)> {
    for kernel in ours.iter().chain(theirs) {
        let named = |other: &&Kernel| other.name == kernel.name;
        let (Some(own), Some(other)) = (ours.iter().find(named), theirs.iter().find(named)) else {
            return Some((kernel.name.clone(), "only one of them has it".into()));
        };
        let mut is_same =
            own.args.len() == other.args.len() && own.written_args() == other.written_args();
        for (index, (arg, other)) in own.args.iter().zip(&other.args).enumerate() {
            let place = (kernel.name.clone(), index);
            let has_same_scalar = scalar_behind(&arg.ty).is_some()
                && scalar_behind(&arg.ty) == scalar_behind(&other.ty);
            is_same &= arg.name == other.name && (arg.ty == other.ty || has_same_scalar);
            if arg.ty != other.ty && !any_width.contains(&place) {
                any_width.push(place);
            }
        }
        if !is_same {
            let change = format!("`{}` becomes `{}`", own.declaration, other.declaration);
            return Some((kernel.name.clone(), change));
        }
    }
    None
}

/// Of a pointer to numbers, or to vectors of them.
pub fn scalar_behind(ty: &Type) -> Option<(Space, Scalar)> {
    match ty {
        Type::Pointer(space, target) => match **target {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => Some((*space, scalar)),
            _ => None,
        },
        _ => None,
    }
}

fn changed_signature(
    spec: &Spec,
    tree: &Tree,
    (first, rival): (usize, usize),
    kernel: &str,
    change: &str,
) -> (Blame, Diagnostic) {
    let (ours, theirs) = (&spec.combinations[first], &spec.combinations[rival]);
    let mut changed = theirs
        .iter()
        .filter(|define| ours.iter().all(|own| own != *define));
    let name = changed.next().map_or("", |define| define.name());
    let message = format!(
        "tuning `{name}` changes the signature of `{kernel}`: {change}. A tuned define may change only the width of \
        a vector behind a pointer; for anything else, declare `variants`"
    );
    let place = tree
        .splice(ours)
        .ok()
        .and_then(|program| program.place_of_name(kernel));
    let index = spec.tuned.iter().position(|tuned| tuned == name);
    (
        Blame::Tuned(index.unwrap_or(0)),
        Diagnostic::error(message).at(place),
    )
}
