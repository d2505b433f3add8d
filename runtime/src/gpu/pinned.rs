//! Host memory that a device copies at full speed.

use super::Gpu;
use super::buffers::bytes_of;
use super::mapping::Mapping;
use super::shared_device::SharedDevice;
use crate::{Error, Plain};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, slice};

/// Host memory for [`Gpu::upload`] and [`Gpu::download`]. It derefs to a slice, and keeps its context alive.
pub struct Pinned<T> {
    // Before the context.
    mapping: Mapping,
    pub(super) shared: Arc<SharedDevice>,
    len: usize,
    elements: PhantomData<T>,
}

/// Pinned memory.
impl Gpu {
    /// `len` elements of pinned memory, with every byte zero. `len` must not be zero.
    ///
    /// It is slow to make, and the system cannot swap it out. So make a few, and use them again.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>, Error> {
        // A driver may align it less than `T` needs.
        let bytes = bytes_of::<T>(len, "pinned slice")?.saturating_add(align_of::<T>() - 1);
        let mapping = Mapping::new(self.context(), self.shared.side_queue()?, bytes)
            .map_err(|error| self.cannot_make("pinned memory", bytes, error))?;
        // SAFETY: the mapping has this many bytes.
        unsafe { mapping.start().write_bytes(0, bytes) };
        Ok(Pinned {
            mapping,
            shared: self.shared.clone(),
            len,
            elements: PhantomData,
        })
    }
}

impl<T> Pinned<T> {
    /// It makes no reference, since a device may be writing there.
    pub(super) fn start(&self) -> *mut T {
        let start = self.mapping.start();
        start
            .wrapping_add(start.align_offset(align_of::<T>()))
            .cast()
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: any bytes make a `T`, and a transfer that uses the memory owns it.
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
