//! The ways from a caller's inputs to a tree, and from a tree to the string that a driver gets.

use crate::includes::disk::{Disk, Input, Inputs, ProbedPaths};
use crate::includes::finder::{Finder, FoundFile, GENERATED};
use crate::includes::header_name::HeaderName;
use crate::includes::names;
use crate::includes::splice;
use crate::includes::tree::{Tree, use_has_include};
use crate::{Defines, Spliced};
use clbake_data::Diagnostic;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Debug)]
pub enum GatherError {
    /// A mistake in, or under, the source with this index.
    Source(usize, Diagnostic),
    IncludeDir(usize, Diagnostic),
    Selectable(usize, Diagnostic),
}

impl GatherError {
    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Source(_, diagnostic)
        | Self::IncludeDir(_, diagnostic)
        | Self::Selectable(_, diagnostic)) = self;
        diagnostic
    }
}

pub struct Gathered {
    pub tree: Result<Tree, Vec<GatherError>>,
    pub probed: ProbedPaths,
}

impl Tree {
    /// Adds `inputs` and whatever they could include under any mix of `defines`, or none of them.
    pub fn gather(self, inputs: &Inputs, defines: &[Defines]) -> Gathered {
        let mut finder = Finder::new(self, Some(Disk::new(inputs)));
        let mut errors = add_inputs(&mut finder, inputs);
        if errors.is_empty()
            && let Err((index, diagnostic)) = splice::explore(&mut finder, defines)
        {
            errors.push(GatherError::Source(index, diagnostic));
        }
        if errors.is_empty() {
            errors = add_selectable(&mut finder, inputs, defines);
        }
        if errors.is_empty() {
            errors = ambiguous_includes(&mut finder, inputs);
            forget_unused_dirs(&mut finder.tree, inputs.unordered_dirs);
        }
        let (tree, probed) = finder.finish();
        let tree = if errors.is_empty() {
            Ok(tree)
        } else {
            Err(errors)
        };
        Gathered { tree, probed }
    }

    /// Adds what `source_on_miss` made, which can include only what the tree already holds.
    pub fn with_generated(self, text: &str) -> Result<Self, Diagnostic> {
        let mut finder = Finder::new(self, None);
        finder
            .add_text(GENERATED, text)
            .map_err(Diagnostic::error)?;
        finder.tree.sources.push(GENERATED.into());
        if text.contains("__has_include") {
            finder.tree.absent.get_or_insert_default();
        }
        Ok(finder.tree)
    }

    /// Fails where `__has_include` would be false only because gathering did not foresee the question.
    /// `declared` has the files and folders that were on the disk of a build.
    pub fn check_has_include(&self, defines: &Defines, declared: &Self) -> Result<(), Diagnostic> {
        if self.absent.is_none() && !use_has_include(defines) {
            return Ok(());
        }
        splice::check_has_include(&mut Finder::new(self.clone(), None), defines, declared)
    }

    /// The one string that a driver gets.
    pub fn splice(&self, defines: &Defines) -> Result<Spliced, Diagnostic> {
        splice::splice(&mut Finder::new(self.clone(), None), defines)
    }
}

fn add_inputs(finder: &mut Finder, inputs: &Inputs) -> Vec<GatherError> {
    let mut errors = Vec::new();
    finder.tree.sources.clear();
    for name in &inputs.ignored {
        finder.tree.ignored.push(names::join("", name));
    }
    if !inputs.headers.is_empty() {
        finder.tree.include_dirs.insert(0, String::new());
    }
    for (name, text) in &inputs.headers {
        if let Err(cause) = finder.add_text(&names::join("", name), text) {
            errors.push(GatherError::Source(0, Diagnostic::error(cause)));
        }
    }
    for (index, source) in inputs.sources.iter().enumerate() {
        match add_source(finder, source) {
            Ok(name) => finder.tree.sources.push(name),
            Err(cause) => errors.push(GatherError::Source(index, Diagnostic::error(cause))),
        }
    }
    for (index, folder) in inputs.include_dirs.iter().enumerate() {
        let (name, path) = finder.locate(folder);
        if !path.is_dir() {
            let message = format!("the include folder `{}` does not exist", path.display());
            errors.push(GatherError::IncludeDir(index, Diagnostic::error(message)));
        }
        finder.tree.include_dirs.push(name);
    }
    errors
}

/// Among folders that nobody put in order, the first to have a header need not be the one that is meant.
fn ambiguous_includes(finder: &mut Finder, inputs: &Inputs) -> Vec<GatherError> {
    let folders = finder.tree.include_dirs.clone();
    let first_unordered = folders.len() - inputs.unordered_dirs;
    let mut errors = Vec::new();
    for (index, header) in std::mem::take(&mut finder.found_in_dirs) {
        if index < first_unordered {
            continue;
        }
        for other in &folders[index + 1..] {
            let name = names::join(other, &header);
            if let Some(path) = finder.path_of(&name)
                && finder.load(&name, Some(&path)).is_some()
            {
                let message = format!(
                    "the include `{header}` is in both `{}` and `{other}`; depend on the library that is meant, and \
                    add its `dep` to `include_dirs`",
                    folders[index]
                );
                errors.push(GatherError::IncludeDir(index, Diagnostic::error(message)));
            }
        }
    }
    errors
}

/// Of the last `count`. They come and go with other packages' features, and must not change a digest.
fn forget_unused_dirs(tree: &mut Tree, count: usize) {
    for folder in tree.include_dirs.split_off(tree.include_dirs.len() - count) {
        let start = format!("{folder}/");
        if tree.files.keys().any(|name| name.starts_with(&start)) {
            tree.include_dirs.push(folder);
        }
    }
}

/// Returns the source's name in the tree.
fn add_source(finder: &mut Finder, source: &Input) -> Result<String, String> {
    match source {
        Input::Named(name) => Ok(name.clone()),
        Input::Text(name, text) => {
            finder.add_text(name, text)?;
            Ok(name.clone())
        }
        Input::Path(path) => {
            let (name, path) = finder.locate(path);
            if let Some(file) = finder.load(&name, Some(&path)) {
                return match finder.why_unusable(&file) {
                    Some(problem) => Err(problem.into()),
                    None => Ok(name),
                };
            }
            let problem = if path.is_dir() {
                "is a folder"
            } else {
                "does not exist"
            };
            Err(format!("the source file `{}` {problem}", path.display()))
        }
    }
}

/// Adds each selectable header, and whatever it could include.
fn add_selectable(finder: &mut Finder, inputs: &Inputs, defines: &[Defines]) -> Vec<GatherError> {
    let sources = finder.tree.sources.clone();
    let mut after_sources = sources.clone();
    let mut errors = Vec::new();
    for (index, path) in inputs.selectable.iter().enumerate() {
        let names = match find_selectable(finder, &sources, path) {
            Ok(names) => names,
            Err(cause) => {
                errors.push(GatherError::Selectable(index, Diagnostic::error(cause)));
                continue;
            }
        };
        for name in names {
            finder.tree.sources = vec![name.clone()];
            if let Err((_, diagnostic)) = splice::explore(finder, defines) {
                errors.push(GatherError::Selectable(index, diagnostic));
            }
            after_sources.push(name);
        }
    }
    // Where a header will be included is unknown, so it is also read under the sources' macros.
    // It need not be sound there.
    if after_sources.len() > sources.len() {
        finder.tree.sources = after_sources;
        let _ = splice::explore(finder, defines);
    }
    finder.tree.sources = sources;
    errors
}

/// The names of the files that `path` can mean: from the package root, or in a source's `#include`.
fn find_selectable(
    finder: &mut Finder,
    sources: &[String],
    path: &Path,
) -> Result<BTreeSet<String>, String> {
    let mut files = Vec::new();
    let (name, whole_path) = finder.locate(path);
    files.extend(finder.load(&name, Some(&whole_path)));
    if path.is_relative() {
        let header = HeaderName {
            path: path.to_string_lossy().into(),
            angled: false,
        };
        for source in sources {
            let Some(file) = finder.load(source, None) else {
                continue;
            };
            let source = FoundFile {
                file,
                include_dir: None,
            };
            if let Some(found) = finder.find(&source, &header, false) {
                files.push(found.file);
            }
        }
    }
    if let Some(problem) = files.iter().find_map(|file| finder.why_unusable(file)) {
        return Err(problem.into());
    }
    if files.is_empty() {
        return Err(format!(
            "there is no header `{}` under the package root, beside a source, or in `include_dirs`",
            path.display()
        ));
    }
    let mut names = BTreeSet::new();
    names.extend(files.iter().map(|file| file.name.clone()));
    Ok(names)
}
