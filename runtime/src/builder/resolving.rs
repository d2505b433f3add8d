//! Turns a builder into one request for each device.

use super::Builder;
use super::generating::GeneratedText;
use crate::error::Error;
use crate::handles::{AsContext, AsDevice, retain};
use crate::request::Request;
use crate::resolved::ResolvedProgram;
use clbake_data::Digest;
use clbake_driver::{DeviceInContext, describe_device, notes};
use clbake_source::{
    Define, Defines, Input, Inputs, Tree, keyed_digest, plain_sizes, program_digest,
};
use opencl3::device::Device;

impl Builder {
    pub(crate) fn requests(&self, context: &impl AsContext) -> Result<Vec<Request>, Error> {
        let generated = GeneratedText::new();
        let handles = retain(context)?.with_each_device().into_iter();
        handles
            .map(|handle| self.request(handle, &generated))
            .collect()
    }

    /// `device` is used only once it is found among the context's own.
    pub(super) fn request_on(
        &self,
        context: &impl AsContext,
        device: impl AsDevice,
    ) -> Result<Request, Error> {
        match retain(context)?.with_device(device.as_raw_device()) {
            Some(handle) => self.request(handle, &GeneratedText::new()),
            None => Err(Error::input(format!(
                "cannot load `{}`: the device is not one of the context's",
                self.name
            ))),
        }
    }

    pub(super) fn request(
        &self,
        handle: DeviceInContext,
        generated: &GeneratedText,
    ) -> Result<Request, Error> {
        let device = describe_device(handle.id()).map_err(Error::driver)?;
        let acted_vendor = notes::acted_vendor(&device.identity);
        let gpu_vendor = acted_vendor.or(device.identity.gpu_vendor());
        let mut resolved = self.resolve(Some(&handle), gpu_vendor)?;
        if acted_vendor.is_some() {
            self.drop_drivers_options(&mut resolved);
        }
        let mut request = Request::new(resolved, handle, device, &self.settings)?;
        if acted_vendor.is_some() {
            // No build makes a vendor's code for Oclgrind, and no user's run loads it there.
            request.requires_embedded = false;
            request.record_into = None;
        }
        self.add_generated(&mut request, generated)?;
        Ok(request)
    }

    /// Without the generated text. With no device, the defines per device are left out too.
    pub(super) fn resolve(
        &self,
        device: Option<&DeviceInContext>,
        gpu_vendor: Option<&'static str>,
    ) -> Result<ResolvedProgram, Error> {
        let mistake = |cause: String| self.mistake(cause);
        if !self.mistakes.is_empty() {
            return Err(mistake(self.mistakes.join("; ")));
        }
        let (mut defines, mut options) = (self.defines.clone(), self.options.clone());
        if let Some(own) = gpu_vendor.and_then(|name| self.vendors.get(name)) {
            defines = defines.with(own.defines.iter());
            options.extend_from_slice(&own.options);
        }
        if let Some(device) = device {
            for (define, spell) in &self.device_defines {
                let value = spell(&Device::new(device.id()), device.index);
                defines.set(Define::new(define.head(), &value).map_err(mistake)?);
            }
        }
        let (tree, tree_digest) = match self.declaration {
            Some(declaration) if self.adds_no_text() => {
                (None, Digest::new(declaration.tree_digest))
            }
            _ => {
                let tree = match &self.recorded {
                    Some(recorded) if self.adds_no_text() => recorded.tree.clone(),
                    _ => self.gather(&defines)?,
                };
                let digest = tree.digest();
                (Some(tree), digest)
            }
        };
        let text_digest = program_digest(tree_digest, &defines, &options);
        let digest = self.digest(text_digest);
        let has_more =
            self.generator.is_some() || self.source_version.is_some() || self.il.is_some();
        let resolved = ResolvedProgram {
            name: self.name.clone(),
            declaration: self.declaration,
            digest,
            bundle_key: digest,
            text_digest: (!has_more).then_some(text_digest),
            gpu_vendor,
            options,
            il: self.il.clone(),
            defines,
            tree,
            generated: None,
            key_parts: self.key_parts.clone(),
            bundles: self.bundles.clone(),
            own_requires: self.requires.clone(),
            own_local_sizes: plain_sizes(&self.local_sizes).unwrap_or_default(),
        };
        // Before any stored code is looked for, since that may hold the wrong answer.
        if let Some(declaration) = self.declaration
            && !resolved.is_declared()
        {
            let files = resolved.tree.as_ref();
            let checked = declaration.check_has_include(files, &resolved.defines);
            checked.map_err(|diagnostic| mistake(diagnostic.to_string()))?;
        }
        Ok(resolved)
    }

    fn mistake(&self, cause: String) -> Error {
        Error::input(format!("in the program `{}`: {cause}", self.name))
    }

    fn adds_no_text(&self) -> bool {
        self.functions.is_empty()
            && self.sources.is_empty()
            && self.headers.is_empty()
            && self.include_dirs.is_empty()
    }

    /// Frozen: it is part of users' keys.
    pub(super) fn digest(&self, digest: Digest) -> Digest {
        let has_no_code = self.il.is_none()
            && self.sources.is_empty()
            && self.declaration.is_none()
            && self.recorded.is_none();
        let name = (self.generator.is_some() || has_no_code).then_some(&*self.name);
        keyed_digest(digest, &self.key_parts, name, self.il.as_deref())
    }

    fn gather(&self, defines: &Defines) -> Result<Tree, Error> {
        let declared = match (self.declaration, &self.recorded) {
            (Some(declaration), _) => declaration.tree(),
            (None, Some(recorded)) => recorded.tree.clone(),
            (None, None) => Tree::default(),
        };
        let mut sources = Vec::new();
        for (index, (signature, body)) in self.functions.iter().enumerate() {
            let name = format!("<function {}>", index + 1);
            sources.push(Input::Text(name, format!("{signature}\n{{\n{body}\n}}\n")));
        }
        sources.extend(declared.sources.iter().cloned().map(Input::Named));
        sources.extend_from_slice(&self.sources);
        let inputs = Inputs {
            sources,
            include_dirs: self.include_dirs.clone(),
            headers: self.headers.clone(),
            ..Inputs::default()
        };
        let gathered = declared.gather(&inputs, std::slice::from_ref(defines));
        gathered.tree.map_err(|errors| {
            let causes: Vec<String> = errors
                .into_iter()
                .map(|error| error.into_diagnostic().to_string())
                .collect();
            self.mistake(causes.join("\n"))
        })
    }
}
