//! Reads a program's signatures, as often as its conditionals call for.

use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::{Choice, Preprocessor, Turn, refusal};
use crate::signatures::top_level::read_declarations;
use crate::signatures::wording::Wording;
use crate::{Assumptions, Branches, Kernel, Signatures, Spliced, Type};
use clbake_data::Diagnostic;
use std::collections::HashMap;

/// Extra readings spent on kernels that only some devices have. Any beyond stay reachable by name.
const MAX_EXTRA_READINGS: usize = 16;

#[derive(Clone, Default)]
pub struct Reading {
    pub signatures: Signatures,
    pub wording: Wording,
}

/// The signatures under the branches that a driver reported, or else on any device, typed as on
/// the typical one. Only runaway macros are an error: all other mistakes are the driver's to report.
pub fn read_signatures(
    program: &Spliced,
    assumptions: &Assumptions,
    reported: Option<&Branches>,
) -> Result<Signatures, Diagnostic> {
    let reading = match reported {
        Some(taken) => Reading::as_reported(program, assumptions, taken),
        None => Reading::typical(program, assumptions),
    };
    match reading {
        Ok(reading) => Ok(reading.signatures),
        Err(runaway) => Err(refusal(program, &runaway)),
    }
}

impl Reading {
    pub fn as_reported(
        program: &Spliced,
        assumptions: &Assumptions,
        taken: &Branches,
    ) -> Result<Self, Runaway> {
        Ok(read(program, assumptions, Choice::Reported(taken))?.0)
    }

    pub fn typical(program: &Spliced, assumptions: &Assumptions) -> Result<Self, Runaway> {
        let (mut reading, mut ways) = read(program, assumptions, Choice::Typical(&[]))?;
        reading.signatures.depends_on_device |= !ways.is_empty();
        let first_kernels = reading.signatures.kernels.len();
        for index in 0..MAX_EXTRA_READINGS {
            let Some(way) = ways.get(index) else { break };
            let (other, further) = read(program, assumptions, Choice::Typical(way))?;
            reading.merge(other);
            for way in further.into_iter().take(MAX_EXTRA_READINGS) {
                if !ways.contains(&way) {
                    ways.push(way);
                }
            }
        }
        let kernels = &reading.signatures.kernels[..first_kernels];
        if assumptions.is_cpp || kernels.iter().any(|kernel| kernel.optional) {
            reading.defer_to_plain_c(program, assumptions, first_kernels)?;
        }
        Ok(reading)
    }

    fn merge(&mut self, other: Self) {
        self.wording.learn_from(&other.wording);
        let ours = by_name(&self.signatures);
        let theirs = by_name(&other.signatures);
        for (name, written) in other.wording.kernels {
            let Some(known) = self.wording.kernels.get_mut(&name) else {
                self.wording.kernels.insert(name, written);
                continue;
            };
            if ours[&*name].args == theirs[&*name].args && !known.conditions.is_empty() {
                for condition in written.conditions {
                    if !known.conditions.contains(&condition) {
                        known.conditions.push(condition);
                    }
                }
            }
        }
        self.signatures.merge(other.signatures);
    }

    /// Generated code is part of users' programs, so it must not get poorer for macros that nearly
    /// every device has, or for C++. A test of `DBL_MAX` or `CL_VERSION_2_0` alone makes no `Option`
    /// of a kernel that is there either way, and a struct keeps its type though its `__cplusplus`
    /// branch adds methods. The compiler's verdict guards both.
    fn defer_to_plain_c(
        &mut self,
        program: &Spliced,
        assumptions: &Assumptions,
        first_kernels: usize,
    ) -> Result<(), Runaway> {
        let (plain, ways) = read(program, &assumptions.plain_c(), Choice::Typical(&[]))?;
        let mut in_all_ways = plain.signatures.clone();
        for way in ways.iter().take(MAX_EXTRA_READINGS) {
            let (other, _) = read(program, &assumptions.plain_c(), Choice::Typical(way))?;
            in_all_ways.merge(other.signatures);
        }
        let plain_kernels = by_name(&in_all_ways);
        for kernel in &mut self.signatures.kernels[..first_kernels] {
            let (Some(plain_kernel), Some(written)) = (
                plain_kernels.get(&*kernel.name),
                plain.wording.kernels.get(&kernel.name),
            ) else {
                continue;
            };
            kernel.optional &= plain_kernel.optional;
            if assumptions.is_cpp && unknown_types(plain_kernel) < unknown_types(kernel) {
                *kernel = (*plain_kernel).clone();
                self.wording
                    .kernels
                    .insert(kernel.name.clone(), written.clone());
            }
        }
        self.learn_types_from(&plain);
        self.signatures.drop_unused_types();
        Ok(())
    }

    pub fn learn_types_from(&mut self, other: &Self) {
        let Signatures {
            aggregates,
            field_comments,
            enumerations,
            ..
        } = &other.signatures;
        self.signatures.aggregates.extend(aggregates.clone());
        self.signatures
            .field_comments
            .extend(field_comments.clone());
        self.signatures.enumerations.extend(enumerations.clone());
        self.wording.learn_from(&other.wording);
    }
}

pub fn by_name(signatures: &Signatures) -> HashMap<&str, &Kernel> {
    let kernels = signatures.kernels.iter();
    kernels.map(|kernel| (&*kernel.name, kernel)).collect()
}

fn unknown_types(kernel: &Kernel) -> usize {
    if kernel.unbound.is_some() {
        return usize::MAX;
    }
    let types = kernel.args.iter().map(|arg| arg.ty.innermost().0);
    types.filter(|ty| matches!(ty, Type::Opaque(_))).count()
}

/// One reading, and the ways to the kernels that it skipped.
fn read(
    program: &Spliced,
    assumptions: &Assumptions,
    choice: Choice<'_>,
) -> Result<(Reading, Vec<Vec<Turn>>), Runaway> {
    let mut preprocessor = Preprocessor::new(program.text(), assumptions, choice);
    let declarations = read_declarations(program.text(), assumptions, &mut preprocessor)?;
    let (signatures, mut wording) = declarations.finish();
    wording.macros = preprocessor.own_macros();
    let reading = Reading {
        signatures,
        wording,
    };
    Ok((reading, preprocessor.into_hidden_kernels()))
}
