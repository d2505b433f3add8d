//! Chooses among entries for a device, and hands one to its driver.

use crate::calls::{Built, DeviceInContext};
use crate::readiness::Readiness;
use cl3::types::cl_device_id;
use clbake_entry::{Entry, Identity, Miss, Target};
use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;

/// How well an entry fits a device, the best first. A number counts the distance between architectures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Exact,
    /// Made by the driver of another device of the same architecture.
    Portable,
    /// Machine code from an offline compiler.
    Compatible(u32),
    /// Code that has to be assembled first, so that the cache comes before it.
    Intermediate(u32),
}

/// The files without which a driver cannot launch a kernel. Most drivers have none.
#[derive(Clone, Debug, Default)]
pub struct CodeFiles(pub(crate) Vec<PathBuf>);

impl CodeFiles {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_in_place(&self) -> bool {
        self.0.iter().all(|path| path.exists())
    }
}

/// The defaults are for a driver whose binaries serve one kind of device, and load in one piece.
pub trait Loading: Sync {
    /// The device's architecture as offline targets name it.
    fn architecture(&self, _device: cl_device_id, _identity: &Identity) -> Option<String> {
        None
    }

    /// Whether entries can be marked as portable. The architecture is then part of an identity.
    fn has_portable_entries(&self) -> bool {
        false
    }

    /// Whether a portable entry that was made on another device fits this one.
    fn check_portable(
        &self,
        made_on: &Identity,
        _extensions: &[String],
        device: &Identity,
    ) -> Result<(), Miss> {
        made_on.check(device, |_| true)
    }

    /// `None` if code for the first architecture does not run on the second.
    fn rank_architecture(&self, code: &str, device: &str) -> Option<Rank> {
        (code == device).then_some(Rank::Compatible(0))
    }

    /// For a driver that can make faster code once it knows a launch's sizes: the loading that lets it.
    fn specialising(&self) -> Option<&'static dyn Loading> {
        None
    }

    /// For a driver whose [`Readiness::Ready`] programs need clbake to look after every launch: the
    /// loading of a program that needs no such care.
    fn for_raw_kernels(&self) -> Option<&'static dyn Loading> {
        None
    }

    /// For a driver that understates `CL_KERNEL_WORK_GROUP_SIZE`: the most work-items in a group of
    /// each kernel for which that can be found out. `entry` holds the same code as `built`.
    fn true_group_limits(
        &self,
        _built: &Built,
        _entry: Option<&Entry>,
        _device: &Identity,
        _options: &[String],
    ) -> Option<HashMap<String, usize>> {
        None
    }

    /// One binary that holds the code of these kernels.
    fn binary_for<'e>(&self, entry: &'e Entry, _kernels: &[&str]) -> Result<Cow<'e, [u8]>, Miss> {
        entry.part(entry.labels().next().unwrap_or_default())
    }

    /// # Safety
    /// The entry must fit the device.
    unsafe fn load(&self, entry: &Entry, device: &DeviceInContext) -> Result<Built, Miss> {
        // SAFETY: as the caller vouches.
        unsafe { build_part(&self.binary_for(entry, &[])?, entry, device) }
    }

    /// Hands over the code of a kernel, if `load` held it back or it has been deleted since.
    /// No launch at one of `sizes` then compiles.
    ///
    /// # Safety
    /// `built` must be what `load` made of `entry`.
    unsafe fn deliver(
        &self,
        _entry: &Entry,
        _built: &Built,
        _kernel: &str,
        _sizes: &dyn Fn() -> Vec<[usize; 3]>,
    ) -> Result<CodeFiles, Miss> {
        Ok(CodeFiles::default())
    }

    /// The entry's binary with the code that the driver has compiled for launches of `built`, if
    /// there is any that building the source again would not find.
    fn binary_with_launched_code(&self, _entry: &Entry, _built: &Built) -> Option<Vec<u8>> {
        None
    }
}

pub(crate) struct InOnePiece;

impl Loading for InOnePiece {}

/// # Safety
/// `binary` must come from `entry`, which must fit the device.
pub(crate) unsafe fn build_part(
    binary: &[u8],
    entry: &Entry,
    device: &DeviceInContext,
) -> Result<Built, Miss> {
    // SAFETY: entries are verified, and the caller vouches for the rest. Some drivers need the options again.
    let built = unsafe { device.build_binary(binary, &entry.header.options) };
    let mut built = built.map_err(|error| Miss::Refused(error.to_string()))?;
    // Offline compilers make machine code, unless a vendor's loading knows better.
    if let Target::Offline(_) = entry.header.target {
        built.readiness = Readiness::Ready;
    }
    Ok(built)
}
