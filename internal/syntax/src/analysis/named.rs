//! Reads what a declaration names in the source: its exports and constants, and the macros in its local sizes.

use crate::{Blame, Spec};
use clbake_data::wire::Wire;
use clbake_data::{Diagnostic, LocalSizes};
use clbake_source::{
    Constant, Exports, Scalar, Spliced, Tree, constant_as, plain_sizes, read_exports, read_sizes,
};

pub type BlamedErrors = Vec<(Blame, Diagnostic)>;

/// One for each combination of defines.
pub fn local_sizes(spec: &Spec, tree: &Tree) -> Result<Vec<LocalSizes>, BlamedErrors> {
    let mut all = Vec::new();
    for combination in 0..spec.combinations.len() {
        let declared = spec.local_sizes_of(combination);
        if let Some(sizes) = plain_sizes(declared) {
            all.push(sizes);
            continue;
        }
        let program = spliced(spec, tree, combination)?;
        match read_sizes(declared, &program, &spec.assumptions(combination)) {
            Ok(sizes) => all.push(sizes),
            Err(_) if combination < spec.incomplete => all.push(LocalSizes::default()),
            Err((index, mistake)) => {
                let blame = Blame::LocalSize(sizes_before(spec, combination) + index);
                return Err(vec![(blame, mistake)]);
            }
        }
    }
    Ok(all)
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
/// returns the incomplete combinations in which not all exports could be read.
pub fn exports(spec: &Spec, tree: &Tree) -> Result<(Exports, Vec<usize>), BlamedErrors> {
    if spec.exports.is_empty() {
        return Ok(Default::default());
    }
    let mut first: Option<Exports> = None;
    let mut unread = Vec::new();
    for combination in 0..spec.combinations.len() {
        let program = spliced(spec, tree, combination)?;
        let read = match read_exports(&program, &spec.assumptions(combination), &spec.exports) {
            Ok(read) => read,
            Err(_) if combination < spec.incomplete => {
                unread.push(combination);
                continue;
            }
            Err(mistakes) => {
                let blamed = |(index, mistake)| (Blame::Export(index), mistake);
                return Err(mistakes.into_iter().map(blamed).collect());
            }
        };
        match &first {
            Some(first) => compare(spec, first, &read)?,
            None => first = Some(read),
        }
    }
    Ok((first.unwrap_or_default(), unread))
}

/// The values of `constants` in each combination; none where an incomplete one lacks any. Each has
/// the type that it has in the first.
pub fn constants(spec: &Spec, tree: &Tree) -> Result<Vec<Vec<Constant>>, BlamedErrors> {
    let mut all = vec![Vec::new(); spec.combinations.len()];
    if spec.constants.is_empty() {
        return Ok(all);
    }
    let blamed = |(index, mistake)| (Blame::Constant(index), mistake);
    let mut scalars: Vec<Scalar> = Vec::new();
    for (combination, values) in all.iter_mut().enumerate() {
        let program = spliced(spec, tree, combination)?;
        let read = match read_exports(&program, &spec.assumptions(combination), &spec.constants) {
            Ok(read) => read,
            Err(_) if combination < spec.incomplete => continue,
            Err(mistakes) => return Err(mistakes.into_iter().map(blamed).collect()),
        };
        for (index, (name, item)) in spec.constants.iter().zip(&read.items).enumerate() {
            let value = constant_as(name, item, scalars.get(index).copied());
            values.push(value.map_err(|mistake| vec![blamed((index, mistake))])?);
        }
        scalars = values.iter().map(|value| value.scalar()).collect();
    }
    Ok(all)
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
