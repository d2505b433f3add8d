//! The command with which clang reads a file as a typical device's compiler does.

use super::context::FileContext;
use super::copies::CopiedSources;
use super::prefix::Piece;
use crate::Result;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// How each command starts. By default clang declares a built-in function only where it is called,
/// and clangd then cannot complete it. The whole default header declares them all.
pub const START: [&str; 10] = [
    "clang",
    "-x",
    "cl",
    "--target=spir64",
    "-nostdlibinc",
    "-cl-no-stdinc",
    "-Xclang",
    "-finclude-default-header",
    "-Wno-pragma-once-outside-header",
    "-DCLBAKE_EDITOR=1",
];

/// What drivers define, and clang does not.
const DEVICE_MACROS: [(&str, &str); 2] =
    [("__OPENCL_VERSION__", "300"), ("__IMAGE_SUPPORT__", "1")];

/// The options that bear on how a text is read. Clang need not know a driver's other ones.
const KEPT_OPTIONS: [&str; 5] = [
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-single-precision-constant",
    "-cl-no-signed-zeros",
    "-w",
];

pub fn clang_command(file: &FileContext<'_>, copies: &CopiedSources) -> Result<Vec<String>> {
    let mut arguments = Vec::from(START.map(String::from));
    let options = file.spec.options_of(file.combination);
    let version = options
        .iter()
        .rfind(|option| option.starts_with("-cl-std="));
    arguments.push(version.map_or("-cl-std=CL1.2".into(), String::clone));
    arguments.extend(
        options
            .into_iter()
            .filter(|option| KEPT_OPTIONS.contains(&&**option)),
    );
    arguments.extend(defines(file));

    let text = |path: &Path| path.to_string_lossy().into_owned();
    for folder in &file.search.folders {
        arguments.push(format!("-I{}", folder.display()));
    }
    for folder in &file.search.last_folders {
        arguments.extend(["-idirafter".into(), text(folder)]);
    }
    if !file.search.ignored.is_empty() {
        let overlay = overlay_that_empties(&file.search.ignored, copies)?;
        arguments.extend(["-ivfsoverlay".into(), text(&overlay)]);
    }
    for piece in &file.before {
        let path = match piece {
            Piece::File(path) => path,
            Piece::Text(text) => &copies.keep_code(text)?,
        };
        arguments.extend(["-include".into(), text(path)]);
    }
    arguments.push(text(&file.path));
    Ok(arguments)
}

/// No order of folders could hide a header that lies beside the file that includes it.
fn overlay_that_empties(headers: &BTreeSet<PathBuf>, copies: &CopiedSources) -> Result<PathBuf> {
    let empty = copies.keep("empty", "h", "")?;
    let mut roots = Vec::new();
    for header in headers {
        roots.push(json!({
            "type": "file",
            "name": header.to_string_lossy(),
            "external-contents": empty.to_string_lossy(),
        }));
    }
    let overlay = json!({ "version": 0, "roots": roots });
    copies.keep("overlay", "json", &overlay.to_string())
}

fn defines(file: &FileContext<'_>) -> Vec<String> {
    let own = &file.spec.combinations[file.combination];
    let required = file.spec.requires_of(file.combination);
    let mut of_device = Vec::from(DEVICE_MACROS);
    // Clang defines the standard's own, where the language version has what they declare.
    for name in &required {
        if !name.starts_with("cl_khr_") && !name.starts_with("__opencl_c_") {
            of_device.push((name, "1"));
        }
    }
    of_device.retain(|(name, _)| own.iter().all(|define| define.name() != *name));
    let own = own.iter().map(|define| (define.head(), define.value()));
    let all = of_device.into_iter().chain(own);
    all.map(|(head, value)| format!("-D{head}={value}"))
        .collect()
}
