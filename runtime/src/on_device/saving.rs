//! Makes an entry of a loaded program.

use super::OnDevice;
use crate::build_info::Origin;
use crate::request::Request;
use crate::storing::{Binary, Permit, is_worth_sharing, make_entry};
use clbake_driver::finishing::Made;
use clbake_driver::{Built, Readiness};
use clbake_entry::{Entry, Header, Miss, Target};
use clbake_source::Judgement;

impl OnDevice {
    /// An entry for a twin device, unless making one would cost more than compiling again.
    pub fn entry_if_cheap(&self) -> Option<Entry> {
        if self.entry.is_none() && is_worth_sharing(&self.request, &self.built) {
            return self.own_entry(Binary::ReadIfSafe).ok();
        }
        self.entry.clone()
    }

    fn own_entry(&self, binary: Binary<'_>) -> Result<Entry, Miss> {
        self.read_entry(&self.built, self.judgement.as_ref(), binary)
    }

    fn read_entry(
        &self,
        built: &Built,
        judgement: Option<&Judgement>,
        binary: Binary<'_>,
    ) -> Result<Entry, Miss> {
        let log = self.entry.as_ref().map_or("", |entry| &entry.header.log);
        make_entry(
            &self.request,
            built,
            self.source().as_ref(),
            judgement,
            log,
            binary,
        )
    }

    /// From the very text that made this program, since the driver finds its launches' code by that.
    fn build_again(&self) -> Option<(Built, Option<Judgement>)> {
        let Request {
            handle, resolved, ..
        } = &self.request;
        if let Some(il) = self.request.usable_il() {
            return Some((handle.build_il(il, &resolved.options).ok()?, None));
        }
        let source = self.source()?;
        let has_verdict = self
            .entry
            .as_ref()
            .is_some_and(|entry| entry.header.types.is_some());
        if has_verdict || self.origin == Origin::Source {
            return self.request.build_source(&source).ok();
        }
        Some((
            handle.build_source(source.text(), &resolved.options).ok()?,
            None,
        ))
    }

    /// An entry with the code that the launches so far have made.
    pub fn latest_entry(&self, binary: Binary<'_>) -> Result<Entry, Miss> {
        let of_raw_kernels = self.for_raw_kernels.get().unwrap_or(&self.built);
        if let (Some(entry), Readiness::AtDeclaredSizes) = (&self.entry, of_raw_kernels.readiness) {
            let Request { vendor, device, .. } = &self.request;
            let Some(binary) = vendor
                .loading
                .binary_with_launched_code(entry, of_raw_kernels)
            else {
                return Ok(entry.clone());
            };
            // The key is made from the target, which the stored header has only with its values redacted.
            let header = Header {
                target: Target::Device(device.identity.clone()),
                ..entry.header.clone()
            };
            return vendor.make_entry(entry.program, header, &device.identity, binary);
        }
        let has_more_code =
            self.request.quirks().launches_add_code && self.built.readiness != Readiness::Ready;
        // A program always hands out the first binary that was read from it, so a second is built.
        if has_more_code && self.origin != Origin::Binary {
            self.deliver_all(&self.built);
            if let Some((second, judgement)) = self.build_again() {
                return self.read_entry(&second, judgement.as_ref(), binary);
            }
        }
        match &self.entry {
            Some(entry) => Ok(entry.clone()),
            None => self.own_entry(binary),
        }
    }

    /// Returns whether the entry was stored.
    pub fn save(&self) -> Result<bool, Miss> {
        let Ok(permit) = Permit::acquire(&self.request) else {
            return Ok(false);
        };
        match self.latest_entry(Binary::ReadIfSafe) {
            Ok(entry) => Ok(permit.write(&entry, Made::Saved).is_ok()),
            Err(Miss::DiedStoring) => Ok(false),
            Err(miss) => Err(miss),
        }
    }
}
