//! The code that a declaration and a bundle have in common. Users' text enters it only through `{:?}`.

use crate::embedding::Embedding;
use crate::findings::MacroPackage;
use clbake_coverage::baked::DEPENDENCIES_VARIABLE;
use clbake_data::wire::Wire;
use clbake_data::{Digest, checksum};
use clbake_syntax::Precompile;
use clbake_syntax::out_dir::RERUN_VARIABLE;
use std::path::Path;

pub fn list<T>(items: impl IntoIterator<Item = T>, code: impl FnMut(T) -> String) -> String {
    items.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

pub fn include(path: &Path) -> String {
    format!("::core::include_bytes!({:?})", path.to_string_lossy())
}

/// A byte string that the runtime decodes.
pub fn encoded(value: &impl Wire) -> String {
    format!("b\"{}\"", value.to_bytes().escape_ascii())
}

pub fn digest(digest: &Digest) -> String {
    format!("*b\"{}\"", digest.bytes.escape_ascii())
}

/// An item that makes Cargo build again when the variable changes.
pub fn watching_variable(name: &str) -> String {
    format!("const _: ::core::option::Option<&str> = ::core::option_env!({name:?});")
}

/// Likewise, for all that the macros read beside a program's own files.
pub fn watching(package: &MacroPackage) -> String {
    let variables =
        [Precompile::VARIABLE, DEPENDENCIES_VARIABLE, RERUN_VARIABLE].map(watching_variable);
    let files = list(package.watched(), |path| include(&path));
    format!("{} const _: &[&[u8]] = &[{files}];", variables.concat())
}

/// An item that tells rustc of all that went into `code` and `warnings`.
///
/// Compiler caches such as sccache key a crate on the files and variables that rustc lists. A macro
/// also goes by what folders hold and which files are missing, and that list has no room for those.
/// So the checksum of the result is put in the list, as the name of a variable.
pub fn fingerprint(code: &str, warnings: &[String]) -> String {
    let sums = [code, &warnings.concat()].map(|text| checksum(text.as_bytes()));
    watching_variable(&format!("CLBAKE_OUTPUT_{:08X}{:08X}", sums[0], sums[1]))
}

pub fn binaries(embedding: &Embedding) -> String {
    format!(
        "__clbake::Binaries {{
            entries: &[{entries}], packs: &[{packs}], inventory: b\"{inventory}\", why_none: {why_none:?},
            crashed_platforms: &{crashed_platforms:?},
        }}",
        entries = list(&embedding.entries, |path| include(path)),
        packs = list(&embedding.packs, |path| include(path)),
        inventory = embedding.inventory.embedded().escape_ascii(),
        why_none = embedding.why_none,
        crashed_platforms = embedding.crashed_platforms,
    )
}
