//! The ways from a caller's inputs to a tree, and from a tree to the string that a driver gets.

use crate::includes::disk::{Disk, Input, Inputs, ProbedPaths};
use crate::includes::finder::Finder;
use crate::includes::names;
use crate::includes::splice;
use crate::includes::tree::Tree;
use crate::{Defines, Diagnostic, Spliced};

#[derive(Debug)]
pub enum GatherError {
    /// A mistake in, or under, the source with this index.
    Source(usize, Diagnostic),
    IncludeDir(usize, Diagnostic),
}

impl GatherError {
    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Source(_, diagnostic) | Self::IncludeDir(_, diagnostic)) = self;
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
        let (tree, probed) = finder.finish();
        let tree = if errors.is_empty() {
            Ok(tree)
        } else {
            Err(errors)
        };
        Gathered { tree, probed }
    }

    /// Adds a source that can include only what the tree already holds.
    pub fn append(self, name: &str, text: &str) -> Result<Self, Diagnostic> {
        let mut finder = Finder::new(self, None);
        finder.add_text(name, text).map_err(Diagnostic::error)?;
        finder.tree.sources.push(name.into());
        Ok(finder.tree)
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
            if finder.load(&name, Some(&path))?.is_some() {
                return Ok(name);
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
