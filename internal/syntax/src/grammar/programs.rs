//! The programs that a module's fields declare: one, or one for each variant.

use super::defines::{Axis, MAX_COMBINATIONS, combinations};
use super::fields::{Fields, Set, Variant};
use super::items::Mistakes;
use crate::{Blame, Spec};
use clbake_source::Defines;
use proc_macro2::{Span, TokenStream};
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{Error, Ident, Path, Result};

pub struct ProgramSyntax {
    /// `module`, or `module::variant`.
    pub name: String,
    pub variant: Option<Ident>,
    pub spec: Spec,
    pub span: Span,
    source_spans: Vec<Span>,
    include_spans: Vec<Span>,
    header_spans: Vec<Span>,
    size_spans: Vec<Span>,
    export_spans: Vec<Span>,
    constant_spans: Vec<Span>,
    tuned_spans: Vec<Span>,
    /// The kernels that `local_sizes` names.
    pub sized_kernels: Vec<Ident>,
    /// Paths are as seen from the program's own module, which for a variant is the inner one.
    pub types_from: Option<Path>,
    pub derives: Vec<Path>,
    /// Where `half: f16` stands, if it does.
    pub half_as_f16: Option<Span>,
}

impl ProgramSyntax {
    /// For a program that has no tokens of its own. All its mistakes are shown at `span`.
    pub fn at(span: Span, name: String, spec: Spec) -> Self {
        Self {
            name,
            variant: None,
            spec,
            span,
            source_spans: Vec::new(),
            include_spans: Vec::new(),
            header_spans: Vec::new(),
            size_spans: Vec::new(),
            export_spans: Vec::new(),
            constant_spans: Vec::new(),
            tuned_spans: Vec::new(),
            sized_kernels: Vec::new(),
            types_from: None,
            derives: Vec::new(),
            half_as_f16: None,
        }
    }

    pub fn span_of(&self, blame: Blame) -> Span {
        let span = match blame {
            Blame::Source(index) => self.source_spans.get(index),
            Blame::IncludeDir(index) => self.include_spans.get(index),
            Blame::Header(index) => self.header_spans.get(index),
            Blame::LocalSize(index) => self.size_spans.get(index),
            Blame::Export(index) => self.export_spans.get(index),
            Blame::Constant(index) => self.constant_spans.get(index),
            Blame::Tuned(index) => self.tuned_spans.get(index),
        };
        span.copied().unwrap_or(self.span)
    }
}

pub fn parse(body: TokenStream, module: &Ident) -> Result<Vec<ProgramSyntax>> {
    let mut mistakes = Mistakes::default();
    let fields = Fields::parse(body, module, &mut mistakes);
    let module = module.unraw();
    let mut programs = Vec::new();
    if fields.variants.is_empty() {
        programs.extend(mistakes.note(program(&fields, &module, None)));
    }
    for variant in &fields.variants {
        programs.extend(mistakes.note(program(&fields, &module, Some(variant))));
    }
    mistakes.or(programs)
}

fn program(fields: &Fields, module: &Ident, variant: Option<&Variant>) -> Result<ProgramSyntax> {
    let mut program = ProgramSyntax {
        name: module.to_string(),
        variant: None,
        spec: fields.spec.clone(),
        span: module.span(),
        source_spans: fields.source_spans.clone(),
        include_spans: fields.include_spans.clone(),
        header_spans: fields.header_spans.clone(),
        size_spans: fields.size_spans.clone(),
        export_spans: fields.export_spans.clone(),
        constant_spans: fields.constant_spans.clone(),
        tuned_spans: Vec::new(),
        sized_kernels: fields.sized_kernels.clone(),
        types_from: fields.types_from.clone(),
        derives: fields.derives.clone(),
        half_as_f16: fields.half_as_f16,
    };
    let mut base: Vec<&Axis> = fields.defines.iter().collect();
    if let Some(variant) = variant {
        program.name = format!("{module}::{}", variant.name.unraw());
        program.variant = Some(variant.name.clone());
        program.span = variant.name.span();
        program
            .spec
            .requires
            .extend_from_slice(&variant.set.requires);
        base.extend(&variant.set.defines);
        let types_from = variant.types_from.as_ref().or(fields.types_from.as_ref());
        program.types_from = types_from.map(seen_from_variant);
        program.derives = fields.derives.iter().map(seen_from_variant).collect();
    }

    add_tuning(&mut program, fields, &base)?;
    let spec = &mut program.spec;
    let mut declared = vendors_combinations(&base, &fields.sets, None, module)?;
    for (index, vendor) in fields.vendors.iter().enumerate() {
        let own = vendor.spec(&spec.local_sizes);
        // Every size has its place after those of the lists before it, as `Blame::LocalSize` counts.
        let mut spans: Vec<Span> = vendor.local_sizes.iter().map(|item| item.span).collect();
        spans.resize(own.local_sizes.len(), vendor.name.span());
        program.size_spans.extend(spans);
        spec.vendors.push(own);
        let axes: Vec<&Axis> = base.iter().copied().chain(&vendor.defines).collect();
        declared.extend(vendors_combinations(
            &axes,
            &fields.sets,
            Some(index),
            module,
        )?);
    }
    if declared.len() > most_before_tuning(fields) {
        return Err(too_many_combinations(&base, module));
    }
    for (index, vendor) in fields.vendors.iter().enumerate() {
        match inherited_combinations(&base, fields, index, &declared, module) {
            Some(inherited) => declared.extend(inherited),
            None => spec.vendors_over_limit.push(vendor.name.to_string()),
        }
    }
    declared.sort_by_key(|combination| combination.is_complete);
    for combination in with_candidates(declared, &spec.candidates) {
        if combination.is_inherited {
            spec.inherited.push(spec.combinations.len());
        }
        spec.incomplete += usize::from(!combination.is_complete);
        spec.combinations.push(combination.defines);
        spec.set_requires.push(combination.requires);
        spec.vendor_indices.push(combination.vendor_index);
    }
    share_requirements(spec);
    Ok(program)
}

fn add_tuning(program: &mut ProgramSyntax, fields: &Fields, base: &[&Axis]) -> Result<()> {
    let of_sets = fields.sets.iter().flat_map(|set| &set.defines);
    let of_vendors = fields.vendors.iter().flat_map(|vendor| &vendor.defines);
    let mut others = base.iter().copied().chain(of_sets).chain(of_vendors);
    if let Some(axis) = others.find(|axis| fields.tune.has(axis.name())) {
        let message = format!(
            "`{}` is tuned, so it can have no other value; list this one in `tune`",
            axis.name()
        );
        return Err(Error::new(axis.span, message));
    }
    let spec = &mut program.spec;
    spec.candidates.clone_from(&fields.tune.candidates);
    for (name, span) in &fields.tune.names {
        spec.tuned.push(name.clone());
        program.tuned_spans.push(*span);
        // A grid often depends on it.
        if fields.tune.is_number(name) && !spec.constants.contains(name) {
            spec.constants.push(name.clone());
            program.constant_spans.push(*span);
        }
    }
    Ok(())
}

fn most_before_tuning(fields: &Fields) -> usize {
    MAX_COMBINATIONS / fields.tune.candidates.len().max(1)
}

/// Each combination once for every candidate.
fn with_candidates(declared: Vec<DefineSet>, candidates: &[Defines]) -> Vec<DefineSet> {
    if candidates.is_empty() {
        return declared;
    }
    let mut all = Vec::new();
    for combination in &declared {
        all.extend(candidates.iter().map(|candidate| DefineSet {
            defines: combination.defines.clone().with(candidate.iter()),
            ..combination.clone()
        }));
    }
    all
}

#[derive(Clone)]
struct DefineSet {
    defines: Defines,
    requires: Vec<String>,
    vendor_index: Option<usize>,
    is_complete: bool,
    is_inherited: bool,
}

/// Those of `base`, then those of each set. A set is chosen at run time, so it replaces any define.
fn vendors_combinations(
    base: &[&Axis],
    sets: &[Set],
    vendor_index: Option<usize>,
    module: &Ident,
) -> Result<Vec<DefineSet>> {
    let mut all = Vec::new();
    for (index, set) in [&Set::default()].into_iter().chain(sets).enumerate() {
        let axes: Vec<&Axis> = base.iter().copied().chain(&set.defines).collect();
        let mixes = combinations(&axes).filter(|mixes| all.len() + mixes.len() <= MAX_COMBINATIONS);
        let is_complete = index > 0 || !sets_add_a_name(sets, base);
        for defines in mixes.ok_or_else(|| too_many_combinations(base, module))? {
            all.push(DefineSet {
                defines,
                requires: set.requires.clone(),
                vendor_index,
                is_complete,
                is_inherited: false,
            });
        }
    }
    Ok(all)
}

/// Those that `.define` reaches on one vendor with common values, and that `declared` lacks.
/// `None` if they would exceed the limit.
fn inherited_combinations(
    base: &[&Axis],
    fields: &Fields,
    vendor_index: usize,
    declared: &[DefineSet],
    module: &Ident,
) -> Option<Vec<DefineSet>> {
    let mut seen = BTreeSet::new();
    for known in declared {
        if known.vendor_index == Some(vendor_index) {
            seen.insert(known.defines.pairs());
        }
    }
    let mut inherited = Vec::new();
    for own in fields.vendors[vendor_index].with_common_values(base) {
        let axes: Vec<&Axis> = base.iter().copied().chain(&own).collect();
        for mut mix in vendors_combinations(&axes, &fields.sets, Some(vendor_index), module).ok()? {
            if seen.insert(mix.defines.pairs()) {
                mix.is_inherited = true;
                inherited.push(mix);
            }
        }
        if declared.len() + inherited.len() > most_before_tuning(fields) {
            return None;
        }
    }
    Some(inherited)
}

/// Combinations with the same defines are one program, as when a set repeats the default.
fn share_requirements(spec: &mut Spec) {
    for (stated, requires) in spec.set_requires.clone().iter().enumerate() {
        if requires.is_empty() {
            continue;
        }
        for (other, defines) in spec.combinations.iter().enumerate() {
            if *defines != spec.combinations[stated] {
                continue;
            }
            for extension in requires {
                if !spec.set_requires[other].contains(extension) {
                    spec.set_requires[other].push(extension.clone());
                }
            }
        }
    }
}

fn seen_from_variant(path: &Path) -> Path {
    let mut path = path.clone();
    let first = &mut path.segments[0].ident;
    let parent = Ident::new("super", first.span());
    if first == "self" {
        *first = parent;
    } else if first == "super" {
        path.segments.insert(0, parent.into());
    }
    path
}

/// Whether every set gives some name that `base` lacks.
fn sets_add_a_name(sets: &[Set], base: &[&Axis]) -> bool {
    let Some(first) = sets.first() else {
        return false;
    };
    first.defines.iter().map(Axis::name).any(|name| {
        let in_base = base.iter().any(|axis| axis.name() == name);
        let in_set = |set: &Set| set.defines.iter().any(|axis| axis.name() == name);
        !in_base && sets.iter().all(in_set)
    })
}

fn too_many_combinations(base: &[&Axis], module: &Ident) -> Error {
    let longest = base.iter().max_by_key(|axis| axis.values.len());
    Error::new(
        longest.map_or(module.span(), |axis| axis.span),
        format!(
            "these defines make more than {MAX_COMBINATIONS} combinations; declare the usual ones, and leave the rest to run time"
        ),
    )
}
