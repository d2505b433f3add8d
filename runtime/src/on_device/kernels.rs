//! Makes a program's kernels, with their code in place.

use super::OnDevice;
use crate::error::{Error, ErrorKind};
use crate::program_text::ProgramText;
use crate::request::Request;
use clbake_driver::{Built, CodeFiles, Kernel};
use clbake_entry::Miss;
use std::collections::HashMap;
use std::sync::PoisonError;

impl OnDevice {
    /// Makes sure that the driver has the finished code of a kernel, also if it was deleted.
    pub fn deliver(&self, built: &Built, kernel: &str) -> Result<CodeFiles, Error> {
        let Some(entry) = self.entry_in_use() else {
            return Ok(CodeFiles::default());
        };
        let mut delivered = self
            .delivered
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let key = (built.raw() as usize, kernel.to_owned());
        if let Some(files) = delivered.get(&key)
            && files.are_in_place()
        {
            return Ok(files.clone());
        }
        let sizes = || {
            let (request, resolved) = (&self.request, &self.request.resolved);
            let declared = resolved.declaration.and_then(|declaration| {
                ProgramText {
                    request,
                    declaration,
                }
                .local_sizes(kernel)
                .ok()
            });
            let mut sizes = declared.unwrap_or_else(|| resolved.own_local_sizes.of(kernel));
            sizes.extend(
                entry
                    .header
                    .local_sizes
                    .iter()
                    .flat_map(|own| own.of(kernel)),
            );
            sizes
        };
        // SAFETY: the program was built from this entry.
        let files = unsafe { self.request.loading().deliver(entry, built, kernel, &sizes) };
        let files = files.map_err(cannot_deliver)?;
        delivered.insert(key, files.clone());
        Ok(files)
    }

    /// For callers that cannot report a failure.
    pub(super) fn deliver_all(&self, built: &Built) {
        for name in &self.kernel_names {
            if let Err(error) = self.deliver(built, name) {
                log::warn!(
                    "`{name}` may be compiled at its launch on {}: {error}",
                    self.request.device
                );
            }
        }
    }

    /// For typed launches, which look after its files.
    pub fn kernel(&self, name: &str) -> Result<(Kernel, CodeFiles), Error> {
        self.kernel_of(|| Ok(&self.built), name)
    }

    pub(super) fn kernel_of<'b>(
        &self,
        program: impl FnOnce() -> Result<&'b Built, Error>,
        name: &str,
    ) -> Result<(Kernel, CodeFiles), Error> {
        let Request {
            resolved, device, ..
        } = &self.request;
        if !self.has_kernel(name) {
            let message = format!(
                "`{}` has no kernel {name:?} on {device}; its kernels are: {}",
                resolved.name,
                self.kernel_names.join(", ")
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let failed = |error: Error| {
            error.reworded(|cause| format!("cannot create `{name}` on {device}: {cause}"))
        };
        let built = program().map_err(failed)?;
        let files = self.deliver(built, name).map_err(failed)?;
        let kernel = built.kernel(name, self.request.quirks());
        Ok((kernel.map_err(Error::driver).map_err(failed)?, files))
    }

    /// `None` where the driver's own answers are right. It may take as long as assembling the program.
    pub fn true_group_limits(&self) -> Option<&HashMap<String, usize>> {
        let Request {
            vendor,
            device,
            resolved,
            ..
        } = &self.request;
        let find = || {
            let entry = self.entry.as_ref();
            vendor.loading.true_group_limits(
                &self.built,
                entry,
                &device.identity,
                &resolved.options,
            )
        };
        self.true_group_limits.get_or_init(find).as_ref()
    }
}

pub(super) fn cannot_deliver(miss: Miss) -> Error {
    Error::entry(miss).reworded(|cause| format!("its code cannot be put in place: {cause}"))
}
