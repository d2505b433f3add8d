//! The program that other libraries get, which must take any call.
//!
//! Where the loaded one would not, a second is lent, unless it would have variables of its own.

use super::OnDevice;
use crate::error::{Error, ErrorKind};
use crate::load;
use crate::request::Request;
use clbake_driver::{Built, Readiness};
use clbake_entry::{Target, is_older_version};
use opencl3::types::cl_program;

impl OnDevice {
    /// The error says which call the loaded program does not take, and why there is no other.
    pub fn lend(&self) -> Result<&Built, Error> {
        let lent = self.lent.get_or_init(|| {
            if self.crashes_on_arguments() {
                return self.without_offline_code().map(Some);
            }
            Ok(self.with_bitcode())
        });
        if let Some(lent) = lent.as_ref().map_err(Error::clone)? {
            return Ok(lent);
        }
        self.deliver_all();
        Ok(&self.built)
    }

    /// Few callers make the one call that is in question, so the others are not refused.
    pub fn raw(&self) -> cl_program {
        self.lend().unwrap_or(&self.built).raw()
    }

    /// PoCL aborts when asked for the binary of a program that has no bitcode.
    fn with_bitcode(&self) -> Option<Built> {
        let (entry, handle) = (self.entry.as_ref()?, &self.request.handle);
        let loading = self.request.vendor.loading.specialising()?;
        if self.built.readiness != Readiness::Ready || self.built.has_variables() {
            return None;
        }
        // SAFETY: the device has taken this entry.
        let built = unsafe { loading.load(entry, handle) }.ok()?;
        for name in &self.kernel_names {
            // SAFETY: it was just built from this entry. What is not delivered, it compiles.
            let _ = unsafe { loading.deliver(entry, &built, name) };
        }
        Some(built)
    }

    fn crashes_on_arguments(&self) -> bool {
        let version = self.request.device.identity.get("driver version");
        let since = self.request.quirks().tells_offline_arguments_since;
        let target = self.entry_in_use().map(|entry| &entry.header.target);
        matches!(target, Some(Target::Offline(_)))
            && since.is_some_and(|since| is_older_version(version, since))
    }

    /// From the cache, or else from source.
    fn without_offline_code(&self) -> Result<Built, Error> {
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
