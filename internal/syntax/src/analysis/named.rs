//! Reads what a declaration names in the source: its exports and constants, and the macros in its local sizes.

use crate::{Blame, Spec};
use clbake_data::wire::Wire;
use clbake_data::{Diagnostic, LocalSizes};
use clbake_source::{
    Constant, Exports, Scalar, Spliced, Tree, constant_as, plain_sizes, read_exports, read_sizes,
};

pub type BlamedErrors = Vec<(Blame, Diagnostic)>;

/// One for each combination of defines. An optional one in which they cannot be read has none.
pub fn local_sizes(spec: &Spec, tree: &Tree) -> Result<Vec<LocalSizes>, BlamedErrors> {
    let mut all = Vec::new();
    for combination in 0..spec.combinations.len() {
        all.push(match local_sizes_in(spec, tree, combination) {
            Err(_) if spec.is_optional(combination) => LocalSizes::default(),
            read => read?,
        });
    }
    Ok(all)
}

fn local_sizes_in(
    spec: &Spec,
    tree: &Tree,
    combination: usize,
) -> Result<LocalSizes, BlamedErrors> {
    let declared = spec.local_sizes_of(combination);
    if let Some(sizes) = plain_sizes(declared) {
        return Ok(sizes);
    }
    let program = spliced(spec, tree, combination)?;
    read_sizes(declared, &program, &spec.assumptions(combination)).map_err(|(index, mistake)| {
        let blame = Blame::LocalSize(sizes_before(spec, combination) + index);
        vec![(blame, mistake)]
    })
}

/// Sizes are counted through the common list, and then through each vendor's.
fn sizes_before(spec: &Spec, combination: usize) -> usize {
    let Some(vendor) = spec.vendor_indices[combination] else {
        return 0;
    };
    let earlier = spec.vendors[..vendor]
        .iter()
        .map(|earlier| earlier.local_sizes.len());
    spec.local_sizes.len() + earlier.sum::<usize>()
}

/// An export has one meaning in Rust, so every combination of defines must agree on it. Also
/// returns the optional combinations that are not known to, which a load has to check.
pub fn exports(spec: &Spec, tree: &Tree) -> Result<(Exports, Vec<usize>), BlamedErrors> {
    if spec.exports.is_empty() {
        return Ok(Default::default());
    }
    let read_in = |combination| items_in(spec, tree, combination, &spec.exports, Blame::Export);
    let mut first: Option<Exports> = None;
    let mut unread = Vec::new();
    for combination in spec.stated() {
        let read = match read_in(combination) {
            Err(_) if spec.is_optional(combination) => {
                unread.push(combination);
                continue;
            }
            read => read?,
        };
        match &first {
            Some(first) => compare(spec, first, &read)?,
            None => first = Some(read),
        }
    }
    let first = first.unwrap_or_default();
    for &combination in &spec.inherited {
        let agrees = read_in(combination).and_then(|read| compare(spec, &first, &read));
        if agrees.is_err() {
            unread.push(combination);
        }
    }
    Ok((first, unread))
}

/// The values of `constants` in each combination; none where an optional one lacks any. Each has
/// the type that it has in the first.
pub fn constants(spec: &Spec, tree: &Tree) -> Result<Vec<Vec<Constant>>, BlamedErrors> {
    let mut all = vec![Vec::new(); spec.combinations.len()];
    if spec.constants.is_empty() {
        return Ok(all);
    }
    let read_in = |combination| items_in(spec, tree, combination, &spec.constants, Blame::Constant);
    let mut scalars: Vec<Scalar> = Vec::new();
    for combination in spec.stated() {
        let read = match read_in(combination) {
            Err(_) if spec.is_optional(combination) => continue,
            read => read?,
        };
        all[combination] = values_of(spec, &read, &scalars)?;
        scalars = Vec::from_iter(all[combination].iter().map(|value| value.scalar()));
    }
    for &combination in &spec.inherited {
        let values = read_in(combination).and_then(|read| values_of(spec, &read, &scalars));
        all[combination] = values.unwrap_or_default();
    }
    Ok(all)
}

fn values_of(
    spec: &Spec,
    read: &Exports,
    scalars: &[Scalar],
) -> Result<Vec<Constant>, BlamedErrors> {
    let mut values = Vec::new();
    for (index, (name, item)) in spec.constants.iter().zip(&read.items).enumerate() {
        let value = constant_as(name, item, scalars.get(index).copied());
        values.push(value.map_err(|mistake| vec![(Blame::Constant(index), mistake)])?);
    }
    Ok(values)
}

fn items_in(
    spec: &Spec,
    tree: &Tree,
    combination: usize,
    names: &[String],
    blame: fn(usize) -> Blame,
) -> Result<Exports, BlamedErrors> {
    let program = spliced(spec, tree, combination)?;
    let blamed = |(index, mistake)| (blame(index), mistake);
    read_exports(&program, &spec.assumptions(combination), names)
        .map_err(|mistakes| mistakes.into_iter().map(blamed).collect())
}

fn compare(spec: &Spec, first: &Exports, other: &Exports) -> Result<(), BlamedErrors> {
    let mut mistakes = Vec::new();
    for (index, name) in spec.exports.iter().enumerate() {
        // As bytes, so that a NaN equals itself.
        if first.items[index].to_bytes() != other.items[index].to_bytes() {
            let message = format!(
                "`{name}` differs between the declared defines, so it has no one meaning in Rust; list it in `constants`, or declare `variants`"
            );
            mistakes.push((Blame::Export(index), Diagnostic::error(message)));
        }
    }
    if mistakes.is_empty() {
        Ok(())
    } else {
        Err(mistakes)
    }
}

fn spliced(spec: &Spec, tree: &Tree, combination: usize) -> Result<Spliced, BlamedErrors> {
    let program = tree.splice(&spec.combinations[combination]);
    program.map_err(|mistake| vec![(Blame::Source(0), mistake)])
}
