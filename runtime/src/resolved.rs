//! A program made definite for one device: its files read, its defines known, its digest taken.

use crate::error::Error;
use crate::recipe::EmbeddedProgram;
use clbake_source::{Defines, Digest, Spliced, Tree};
use std::sync::{Arc, OnceLock};

pub struct ResolvedProgram {
    pub name: String,
    pub declaration: Option<&'static EmbeddedProgram>,
    pub digest: Digest,
    /// The one whose defines and options it has, if there are any.
    pub gpu_vendor: Option<&'static str>,
    pub options: Vec<String>,
    pub il: Option<Arc<[u8]>>,
    pub defines: Defines,
    /// `None` for the declaration's own files, which a load of a binary never touches.
    pub tree: Option<Tree>,
    pub generator: Option<Generator>,
}

/// What was given to `source_on_miss`, and the text once it is made. The devices of one load share that.
#[derive(Clone)]
pub struct Generator {
    pub generate: Arc<dyn Fn() -> String + Send + Sync>,
    pub text: Arc<OnceLock<String>>,
}

impl ResolvedProgram {
    /// The program that an entry holds, of which there is no source.
    pub fn of_entry(entry: &clbake_entry::Entry) -> Self {
        Self {
            name: entry.header.name.clone(),
            declaration: None,
            digest: entry.program,
            gpu_vendor: None,
            options: entry.header.options.clone(),
            il: None,
            defines: Defines::default(),
            tree: None,
            generator: None,
        }
    }

    pub fn has_source(&self) -> bool {
        let has_files = self
            .tree
            .as_ref()
            .is_some_and(|tree| !tree.sources.is_empty());
        has_files || self.declaration.is_some() || self.generator.is_some()
    }

    /// The extensions that a device must have.
    pub fn requires(&self) -> Vec<&'static str> {
        match self.declaration {
            Some(declaration) => declaration.requires(self),
            None => Vec::new(),
        }
    }

    /// The source, if there is any. Runs the generator.
    pub fn source(&self) -> Result<Option<Spliced>, Error> {
        if !self.has_source() {
            return Ok(None);
        }
        let mut tree = match (&self.tree, self.declaration) {
            (Some(tree), _) => tree.clone(),
            (None, Some(declaration)) => declaration.tree(),
            (None, None) => Tree::default(),
        };
        if let Some(Generator { generate, text }) = &self.generator {
            let text = text.get_or_init(|| generate());
            tree = tree.with_generated(text).map_err(Error::in_source)?;
        }
        tree.splice(&self.defines)
            .map(Some)
            .map_err(Error::in_source)
    }

    /// The source, if it can be had without running the generator.
    pub fn source_at_hand(&self) -> Option<Spliced> {
        match &self.generator {
            Some(generator) if generator.text.get().is_none() => None,
            _ => self.source().ok()?,
        }
    }
}
