//! A program made definite for one device: its files read, its defines known, its digest taken.

use crate::binaries::Binaries;
use crate::bundle::{Bundle, MissingProgram};
use crate::declaration::{EmbeddedProgram, Selected, owned};
use crate::error::Error;
use clbake_data::{Digest, LocalSizes};
use clbake_source::{Define, Defines, KeyParts, Recording, Spliced, Tree};
use std::sync::Arc;

#[derive(Clone)]
pub struct ResolvedProgram {
    pub name: String,
    pub declaration: Option<&'static EmbeddedProgram>,
    pub digest: Digest,
    /// The digest without the generated text, which bundles are searched by.
    pub bundle_key: Digest,
    /// Of the files, defines and options alone. `None` if they are not all of the program.
    pub text_digest: Option<Digest>,
    /// The one whose defines and options it has, if there are any.
    pub gpu_vendor: Option<&'static str>,
    pub options: Vec<String>,
    pub il: Option<Arc<[u8]>>,
    pub defines: Defines,
    /// `None` for the declaration's own files, which a load of a binary never touches.
    pub tree: Option<Tree>,
    /// The text of `source_on_miss`.
    pub generated: Option<Arc<str>>,
    pub key_parts: KeyParts,
    pub bundles: Vec<Bundle>,
    /// These two are the builder's, beyond its declaration's.
    pub own_requires: Vec<String>,
    pub own_local_sizes: LocalSizes,
}

impl ResolvedProgram {
    /// The program that an entry holds, of which there is no source.
    pub fn of_entry(entry: &clbake_entry::Entry, gpu_vendor: Option<&'static str>) -> Self {
        let pairs = entry.header.defines.iter().flatten();
        let defines = Vec::from_iter(pairs.flat_map(|(head, value)| Define::new(head, value)));
        Self {
            name: entry.header.name.clone(),
            declaration: None,
            digest: entry.program,
            bundle_key: entry.program,
            text_digest: Some(entry.program),
            gpu_vendor,
            options: entry.header.options.clone(),
            il: None,
            defines: Defines::default().with(&defines),
            tree: None,
            generated: None,
            key_parts: Vec::new(),
            bundles: Vec::new(),
            own_requires: Vec::new(),
            own_local_sizes: LocalSizes::default(),
        }
    }

    pub fn set_generated(&mut self, text: Option<Arc<str>>) {
        self.digest = Recording::compiled_digest(self.bundle_key, text.as_deref());
        self.generated = text;
    }

    pub fn selected(&self) -> Selected<'_> {
        Selected {
            vendor: self.gpu_vendor,
            text_digest: self.text_digest,
            defines: &self.defines,
        }
    }

    pub fn has_source(&self) -> bool {
        let has_files = self
            .tree
            .as_ref()
            .is_some_and(|tree| !tree.sources.is_empty());
        has_files || self.declaration.is_some() || self.generated.is_some()
    }

    /// The extensions that a device must have.
    pub fn requires(&self) -> Vec<String> {
        let declared = self
            .declaration
            .map(|known| known.requires(self.selected()));
        let mut requires = owned(&declared.unwrap_or_default());
        requires.extend_from_slice(&self.own_requires);
        requires
    }

    /// Whether it is one of the combinations that `cl_program!` declares. An inherited one counts
    /// only on its own vendor.
    pub fn is_declared(&self) -> bool {
        let Some(declaration) = self.declaration else {
            return false;
        };
        (0..declaration.digests.len()).any(|index| {
            declaration.digests[index] == self.digest.bytes
                && (!declaration.is_inherited(index)
                    || declaration.is_for(&declaration.combinations[index], self.selected()))
        })
    }

    /// What its bundles hold under its key, each with the digest that it was compiled as.
    pub fn bundled(&self) -> impl Iterator<Item = (Digest, &'static Binaries)> {
        self.bundles
            .iter()
            .flat_map(|bundle| bundle.find(self.bundle_key))
    }

    /// Without the generated one.
    pub fn files(&self) -> Tree {
        match (&self.tree, self.declaration) {
            (Some(tree), _) => tree.clone(),
            (None, Some(declaration)) => declaration.tree(),
            (None, None) => Tree::default(),
        }
    }

    /// For a message on why no bundle has it.
    pub fn sought(&self) -> MissingProgram {
        MissingProgram {
            bundles: self.bundles.clone(),
            vendor: self.gpu_vendor,
            program: Recording {
                name: self.name.clone(),
                tree: self.files(),
                generated: self.generated.as_ref().map(|_| String::new()),
                key_parts: self.key_parts.clone(),
                defines: self.defines.clone(),
                options: self.options.clone(),
                ..Recording::default()
            },
        }
    }

    /// The source, if there is any.
    pub fn source(&self) -> Result<Option<Spliced>, Error> {
        if !self.has_source() {
            return Ok(None);
        }
        let mut tree = self.files();
        if let Some(text) = &self.generated {
            tree = tree.with_generated(text).map_err(Error::in_source)?;
            let declared = self.declaration.map(EmbeddedProgram::tree);
            tree.check_has_include(&self.defines, &declared.unwrap_or_default())
                .map_err(Error::in_source)?;
        }
        tree.splice(&self.defines)
            .map(Some)
            .map_err(Error::in_source)
    }

    /// The source, if there is any and it has no mistake.
    pub fn source_at_hand(&self) -> Option<Spliced> {
        self.source().ok()?
    }
}
