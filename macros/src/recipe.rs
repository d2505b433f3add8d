//! The code of `PROGRAM`. Users' text enters it only as Rust literals, through `{:?}`.

use crate::embedding::Embedding;
use crate::findings::Findings;
use clbake_source::Kernel;
use clbake_syntax::{AnalysedFile, Precompile, ProgramSyntax, out_dir};
use std::path::Path;

pub fn list<T>(items: impl IntoIterator<Item = T>, code: impl FnMut(T) -> String) -> String {
    items.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

fn include(path: &Path) -> String {
    format!("::core::include_bytes!({:?})", path.to_string_lossy())
}

fn file(file: &AnalysedFile, findings: &Findings) -> String {
    let text = match findings
        .tree
        .as_ref()
        .and_then(|tree| tree.files.get(&file.name))
    {
        Some(read) => {
            // Including the file tells Cargo to watch it.
            let watch = file
                .path
                .as_ref()
                .map(|path| format!("const _: &[u8] = {};", include(path)))
                .unwrap_or_default();
            format!("{{ {watch} {:?}.as_bytes() }}", format!("{}\0", read.text))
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
    let args = list(&kernel.args, |arg| {
        format!(
            "__clbake::arg({:?}, {:?}, {:?}, {:?})",
            arg.name,
            arg.type_name,
            arg.space().name(),
            arg.ty.to_string()
        )
    });
    format!(
        "__clbake::kernel({:?}, &[{args}], {}, {})",
        kernel.name,
        kernel.optional,
        kernel.unbound.is_none()
    )
}

pub fn code(declared: &ProgramSyntax, findings: &Findings, embedding: &Embedding) -> String {
    let (spec, analysis) = (&declared.spec, &findings.analysis);
    let local_sizes = list(&spec.local_sizes.declared, |size| {
        format!(
            "({:?}, {:?})",
            size.kernel.as_deref().unwrap_or_default(),
            size.size
        )
    });
    let defines = list(
        spec.combinations
            .iter()
            .take(1)
            .flat_map(|defines| defines.iter()),
        |define| format!("{:?}", (define.head(), define.value())),
    );
    let digest = |digest: &clbake_source::Digest| format!("*b\"{}\"", digest.bytes.escape_ascii());
    format!(
        "const _: ::core::option::Option<&str> = ::core::option_env!({variable:?});
        static __DECLARATION: __clbake::EmbeddedProgram = __clbake::EmbeddedProgram {{
            name: {name:?}, files: &[{files}], sources: &{sources:?}, include_dirs: &{include_dirs:?}, ignored: &{ignored:?},
            tree_digest: {tree_digest}, defines: &[{defines}], options: &{options:?}, requires: &{requires:?},
            local_sizes: &[{local_sizes}], digests: &[{digests}], entries: &[{entries}], why_none: {why_none:?},
            kernels: &[{kernels}], typed: {typed}, depends_on_device: {depends_on_device},
        }};
        /// The program: call `load` on it.
        pub const PROGRAM: __clbake::Recipe = unsafe {{ __clbake::recipe(&__DECLARATION) }};",
        variable = Precompile::VARIABLE,
        name = declared.name,
        files = list(&analysis.files, |analysed| file(analysed, findings)),
        sources = analysis.arrangement.sources,
        include_dirs = analysis.arrangement.include_dirs,
        ignored = analysis.arrangement.ignored,
        tree_digest = digest(&analysis.tree_digest),
        options = spec.options,
        requires = spec.requires,
        digests = list(&analysis.digests, digest),
        entries = list(&embedding.entries, |path| include(path)),
        why_none = embedding.why_none,
        kernels = list(&analysis.signatures.kernels, kernel),
        typed = analysis.typed,
        depends_on_device = analysis.signatures.depends_on_device,
    )
}
