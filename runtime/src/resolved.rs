//! A builder made definite for one device: its files read, its defines known, its digest taken.

use crate::recipe::EmbeddedProgram;
use crate::{Builder, Error};
use clbake_driver::DeviceInContext;
use clbake_source::{
    Define, Defines, Digest, Hasher, Input, Inputs, Spliced, Tree, program_digest,
};
use opencl3::device::Device;
use std::sync::{Arc, OnceLock};

/// What `source_on_miss` made, shared by the devices of one load.
pub type Generated = Arc<OnceLock<String>>;

pub struct ResolvedProgram {
    pub name: String,
    pub declaration: Option<&'static EmbeddedProgram>,
    pub digest: Digest,
    pub options: Vec<String>,
    pub il: Option<Arc<[u8]>>,
    defines: Defines,
    /// `None` for the declaration's own files, which a load of a binary never touches.
    tree: Option<Tree>,
    generator: Option<(Arc<dyn Fn() -> String + Send + Sync>, Generated)>,
}

impl ResolvedProgram {
    /// `device` comes with its index in the context.
    pub fn new(
        builder: &Builder,
        device: Option<(&Device, usize)>,
        generated: Generated,
    ) -> Result<Self, Error> {
        let mistake =
            |cause: &str| Error::input(format!("in the program `{}`: {cause}", builder.name));
        if !builder.mistakes.is_empty() {
            return Err(mistake(&builder.mistakes.join("; ")));
        }
        let mut defines = builder.defines.clone();
        for ((head, value), (device, index)) in builder
            .device_defines
            .iter()
            .filter_map(|define| Some((define, device?)))
        {
            defines.set(
                Define::new(head.head(), &value(device, index)).map_err(|cause| mistake(&cause))?,
            );
        }
        let adds_nothing = builder.functions.is_empty()
            && builder.sources.is_empty()
            && builder.headers.is_empty()
            && builder.include_dirs.is_empty();
        let (tree, tree_digest) = match builder.declaration {
            Some(declaration) if adds_nothing => (None, Digest::new(declaration.tree_digest)),
            _ => {
                let tree =
                    gather(builder, &defines).map_err(|causes| mistake(&causes.join("\n")))?;
                let digest = tree.digest();
                (Some(tree), digest)
            }
        };
        let mut digest = program_digest(tree_digest, &defines, &builder.options);
        let is_named = builder.generator.is_some()
            || builder.il.is_none() && builder.sources.is_empty() && builder.declaration.is_none();
        if is_named || builder.il.is_some() || !builder.key_parts.is_empty() {
            let hasher = Hasher::new("clbake program with key parts")
                .value(&digest)
                .value(&builder.key_parts);
            digest = hasher
                .value(&is_named.then(|| builder.name.clone()))
                .bytes(builder.il.as_deref().unwrap_or_default())
                .finish();
        }
        let generator = builder
            .generator
            .clone()
            .map(|generate| (generate, generated));
        Ok(Self {
            name: builder.name.clone(),
            declaration: builder.declaration,
            digest,
            options: builder.options.clone(),
            il: builder.il.clone(),
            defines,
            tree,
            generator,
        })
    }

    /// Whether there is anything that this device could compile.
    pub fn can_compile(&self, device: &DeviceInContext) -> bool {
        self.declaration.is_some()
            || self.generator.is_some()
            || self
                .tree
                .as_ref()
                .is_some_and(|tree| !tree.sources.is_empty())
            || self.il.is_some() && device.takes_il()
    }

    /// The extensions that a device must have.
    pub fn requires(&self) -> Vec<&'static str> {
        match self.declaration {
            Some(declaration) => declaration.requires(self.digest, &self.defines),
            None => Vec::new(),
        }
    }

    /// The source, if there is any. Runs the generator.
    pub fn source(&self) -> Result<Option<Spliced>, Error> {
        let mut tree = self
            .tree
            .clone()
            .or_else(|| self.declaration.map(EmbeddedProgram::tree))
            .unwrap_or_default();
        if let Some((generate, generated)) = &self.generator {
            tree = tree
                .append("<generated source>", generated.get_or_init(|| generate()))
                .map_err(Error::source)?;
        }
        (!tree.sources.is_empty())
            .then(|| tree.splice(&self.defines).map_err(Error::source))
            .transpose()
    }

    /// The source, if it can be had without running the generator.
    pub fn source_at_hand(&self) -> Option<Spliced> {
        self.generator
            .as_ref()
            .is_none_or(|(_, generated)| generated.get().is_some())
            .then(|| self.source().ok())??
    }
}

fn gather(builder: &Builder, defines: &Defines) -> Result<Tree, Vec<String>> {
    let declared = builder
        .declaration
        .map(EmbeddedProgram::tree)
        .unwrap_or_default();
    let function = |(index, (signature, body)): (usize, &(String, String))| {
        Input::Text(
            format!("<function {}>", index + 1),
            format!("{signature}\n{{\n{body}\n}}\n"),
        )
    };
    let sources = builder
        .functions
        .iter()
        .enumerate()
        .map(function)
        .chain(declared.sources.iter().cloned().map(Input::Named))
        .chain(builder.sources.iter().cloned());
    let inputs = Inputs {
        sources: sources.collect(),
        include_dirs: builder.include_dirs.clone(),
        headers: builder.headers.clone(),
        ..Inputs::default()
    };
    let gathered = declared.gather(&inputs, std::slice::from_ref(defines));
    gathered.tree.map_err(|errors| {
        errors
            .into_iter()
            .map(|error| error.into_diagnostic().to_string())
            .collect()
    })
}
