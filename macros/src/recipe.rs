//! The code of `PROGRAM`. Users' text enters it only as Rust literals, through `{:?}`.

use crate::docs;
use crate::embedding::Embedding;
use crate::findings::Findings;
use crate::literals::{binaries, digest, encoded, include, list};
use clbake_source::{DeclaredSize, Define, Item, Kernel, Scalar, VendorSpec, plain_sizes};
use clbake_syntax::{AnalysedFile, ProgramSyntax, SourceAnalysis, Spec, out_dir};

fn define(define: &Define) -> String {
    format!("{:?}", (define.head(), define.value()))
}

fn file(file: &AnalysedFile, findings: &Findings) -> String {
    let text = match &findings.tree {
        Some(tree) => {
            // Including the file tells Cargo to watch it.
            let mut watch = String::new();
            if let Some(path) = &file.path {
                watch = format!("const _: &[u8] = {};", include(path));
            }
            let text = format!("{}\0", tree.files[&file.name].text);
            format!("{{ {watch} {text:?}.as_bytes() }}")
        }
        None => format!(
            "::core::include_bytes!(::core::concat!(::core::env!(\"OUT_DIR\"), \"/{}/{}\"))",
            out_dir::FOLDER,
            file.copy
        ),
    };
    format!("({:?}, {:?}, {text})", file.name, file.first_name)
}

fn kernel(kernel: &Kernel) -> String {
    let args = list(
        kernel.args.iter().zip(kernel.written_args()),
        |(arg, is_written)| {
            format!(
                "__clbake::arg({:?}, {:?}, {:?}, {:?}, {is_written})",
                arg.name,
                arg.type_name,
                arg.space().name(),
                arg.ty.to_string()
            )
        },
    );
    format!(
        "__clbake::kernel({:?}, &[{args}], {}, {})",
        kernel.name,
        kernel.optional,
        kernel.unbound.is_none()
    )
}

fn combination(
    spec: &Spec,
    analysis: &SourceAnalysis,
    embedding: &Embedding,
    index: usize,
) -> String {
    let vendor = spec.vendor_of(index);
    let default = spec.combinations[0]
        .clone()
        .with(vendor.iter().flat_map(|vendor| vendor.defines.iter()));
    let mut changed = Vec::new();
    let mut defaults = default.iter().peekable();
    // Both are sorted by name, and a combination has every name that its default has.
    for define in spec.combinations[index].iter() {
        if defaults.next_if(|default| default.name() == define.name()) != Some(define) {
            changed.push(define);
        }
    }
    let mut local_sizes = String::new();
    if plain_sizes(spec.local_sizes_of(index)).is_none() {
        local_sizes = list(&analysis.local_sizes[index].declared, |size| {
            let kernel = size.kernel.as_deref().unwrap_or_default();
            format!("({kernel:?}, {:?})", size.size)
        });
    }
    let letters = analysis.ignores_group[index]
        .iter()
        .map(|ignores| if *ignores { 'y' } else { 'n' });
    let constants = list(&analysis.constants[index], encoded);
    let has_exports = !analysis.unread_exports.contains(&index);
    let is_stopped = analysis.stopped.contains(&index);
    let mut holdings = embedding.inventory.combinations.iter();
    let has_dropped_out =
        holdings.any(|one| one.digest == analysis.digests[index] && one.has_dropped_out());
    let ignores_group = String::from_iter(letters);
    format!(
        "__clbake::Combination {{ vendor: {:?}, defines: &[{}], requires: &{:?}, local_sizes: &[{local_sizes}], ignores_group: {ignores_group:?}, has_exports: {has_exports}, constants: &[{constants}], is_stopped: {is_stopped}, has_dropped_out: {has_dropped_out} }}",
        vendor.map_or("", |vendor| &vendor.name),
        list(changed, define),
        spec.set_requires[index],
    )
}

fn export((name, item): (&String, &Item)) -> String {
    format!("({name:?}, {})", encoded(item))
}

fn declared_size(size: &DeclaredSize) -> String {
    let kernel = size.kernel.as_deref().unwrap_or_default();
    let sides: Vec<String> = size.sides.iter().map(ToString::to_string).collect();
    format!("({kernel:?}, &{sides:?})")
}

fn vendor(spec: &Spec, vendor: &VendorSpec) -> String {
    format!(
        "__clbake::EmbeddedVendor {{ name: {:?}, defines: &[{}], options: &{:?}, local_sizes: &[{}], inherited: &{:?} }}",
        vendor.name,
        list(vendor.defines.iter(), define),
        vendor.options,
        list(&vendor.local_sizes, declared_size),
        spec.inherited_by(vendor),
    )
}

pub fn code(declared: &ProgramSyntax, findings: &Findings, embedding: &Embedding) -> String {
    let (spec, analysis) = (&declared.spec, &findings.analysis);
    format!(
        "static __DECLARATION: __clbake::EmbeddedProgram = __clbake::EmbeddedProgram {{
            name: {name:?}, files: &[{files}], sources: &{sources:?}, include_dirs: &{include_dirs:?}, ignored: &{ignored:?},
            absent: {absent},
            tree_digest: {tree_digest}, defines: &[{defines}], options: &{options:?}, requires: &{requires:?},
            local_sizes: &[{local_sizes}], devices: &{devices:?}, vendors: &[{vendors}],
            digests: &[{digests}], combinations: &[{combinations}], incomplete: {incomplete},
            candidates: &[{candidates}], any_width: &{any_width:?},
            binaries: {binaries}, exports: &[{exports}], constants: &{constants:?},
            kernels: &[{kernels}], typed: {typed}, depends_on_device: {depends_on_device},
        }};
        {doc} pub const PROGRAM: __clbake::Recipe = unsafe {{ __clbake::recipe(&__DECLARATION) }};",
        doc = docs::of_program(spec),
        name = declared.name,
        files = list(&analysis.files, |analysed| file(analysed, findings)),
        sources = analysis.arrangement.sources,
        include_dirs = analysis.arrangement.include_dirs,
        ignored = analysis.arrangement.ignored,
        absent = match &analysis.arrangement.absent {
            Some(names) => format!("::core::option::Option::Some(&{names:?})"),
            None => "::core::option::Option::None".into(),
        },
        tree_digest = digest(&analysis.tree_digest),
        defines = list(spec.combinations[0].iter(), define),
        options = spec.options,
        requires = spec.requires,
        local_sizes = list(&spec.local_sizes, declared_size),
        vendors = list(&spec.vendors, |own| vendor(spec, own)),
        digests = list(&analysis.digests, digest),
        combinations = list(0..spec.combinations.len(), |index| combination(spec, analysis, embedding, index)),
        incomplete = spec.incomplete,
        candidates = list(&spec.candidates, |one| format!("&[{}]", list(one.iter(), define))),
        any_width = analysis.any_width,
        devices = spec.devices,
        binaries = binaries(embedding),
        constants = Vec::from_iter(spec.constants.iter().zip(analysis.constant_types().into_iter().map(Scalar::name))),
        exports = list(spec.exports.iter().zip(&analysis.exports.items), export),
        kernels = list(&analysis.signatures.kernels, kernel),
        typed = analysis.typed,
        depends_on_device = analysis.signatures.depends_on_device,
    )
}
