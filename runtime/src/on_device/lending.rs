//! The kernels and the program that other libraries get, which must take any call.
//!
//! Where the loaded program would not, they come from a second, unless that would have variables of its own.

use super::OnDevice;
use super::kernels::cannot_deliver;
use crate::error::{Error, ErrorKind};
use crate::load;
use crate::request::Request;
use clbake_driver::{Built, Kernel, Readiness};
use clbake_entry::{Target, is_older_version};
use opencl3::types::cl_program;

impl OnDevice {
    pub fn raw_kernel(&self, name: &str) -> Result<Kernel, Error> {
        Ok(self.kernel_of(|| self.for_raw_kernels(), name)?.0)
    }

    /// The error says which call the loaded program does not take, and why there is no other.
    pub fn lend(&self) -> Result<&Built, Error> {
        if self.crashes_on_arguments() {
            let lent = self
                .without_offline_code
                .get_or_init(|| self.load_without_offline_code());
            return lent.as_ref().map_err(Error::clone);
        }
        let built = self.for_raw_kernels()?;
        self.deliver_all(built);
        Ok(built)
    }

    pub fn raw(&self) -> Result<cl_program, Error> {
        match self.lend() {
            // Few callers make the one call that is in question, so the others are not refused.
            Err(_) if self.crashes_on_arguments() => Ok(self.built.raw()),
            lent => lent.map(Built::raw),
        }
    }

    /// clbake does not see a raw kernel's launches, so the driver must be able to make lost code again.
    fn for_raw_kernels(&self) -> Result<&Built, Error> {
        if let Some(built) = self.for_raw_kernels.get() {
            return Ok(built);
        }
        let loading = self.request.vendor.loading.for_raw_kernels();
        let (Some(loading), Some(entry), Readiness::Ready) =
            (loading, &self.entry, self.built.readiness)
        else {
            return Ok(&self.built);
        };
        // SAFETY: the device has taken this entry.
        let built = unsafe { loading.load(entry, &self.request.handle) }.map_err(cannot_deliver)?;
        Ok(self.for_raw_kernels.get_or_init(|| built))
    }

    fn crashes_on_arguments(&self) -> bool {
        let version = self.request.device.identity.get("driver version");
        let since = self.request.quirks().tells_offline_arguments_since;
        let target = self.entry_in_use().map(|entry| &entry.header.target);
        matches!(target, Some(Target::Offline(_)))
            && since.is_some_and(|since| is_older_version(version, since))
    }

    /// From the cache, or else from source.
    fn load_without_offline_code(&self) -> Result<Built, Error> {
        let Request {
            resolved, device, ..
        } = &self.request;
        let refusal = |obstacle: &str| {
            let message = format!(
                "the driver of {device} crashes when asked about the arguments of `{}` as it was compiled offline, and {obstacle}",
                resolved.name
            );
            Error::new(ErrorKind::Unsupported, message)
        };
        if self.built.has_variables() {
            return Err(refusal(
                "a second program would not share its variables; load it with `embedded(false)`",
            ));
        }
        if self.request.requires_embedded {
            return Err(refusal("CLBAKE_EMBEDDED is `require`"));
        }
        log::info!("{}", refusal("is lent one from the cache or the source"));
        let request = Request {
            uses_embedded: false,
            ..self.request.clone()
        };
        let second = load::on_one(request, None).loaded;
        second
            .map(|second| second.built)
            .map_err(|error| refusal(&format!("there is no other: {error}")))
    }
}
