//! What a kernel's pointer arguments take.

use crate::Error;
use crate::handles::sealed::Sealed;
use crate::handles::{RawMemory, through_pointers};
use opencl3::memory::{Buffer, ClMem};
use opencl3::svm::SvmVec;
use opencl3::types::cl_mem;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug)]
pub enum Pointer {
    Buffer(cl_mem),
    Svm(*const c_void),
}

/// Device memory of any element type: what a `void *` argument takes.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a buffer here, not `{Self}`",
    note = "pass a `Buffer`, an `SvmVec`, or `&clbake::Null`"
)]
pub trait Memory: Sealed {
    #[doc(hidden)]
    fn as_raw_pointer(&self) -> Pointer;
}

/// Device memory that holds `T`: what a `global` or `constant` pointer argument takes.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a buffer of `{T}` here, not `{Self}`",
    label = "not a buffer of `{T}`",
    note = "pass a `Buffer<{T}>`, an `SvmVec<{T}>` or `&clbake::Null`; to use a buffer of another type on purpose, pass `&clbake::reinterpret(&buffer)`"
)]
pub trait Global<T>: Memory {}

through_pointers!(impl Memory: {
    fn as_raw_pointer(&self) -> Pointer {
        P::as_raw_pointer(self)
    }
});
through_pointers!(impl Global<T> where T: {});

macro_rules! memory {
    ($($type:ty: |$value:ident| $pointer:expr;)*) => {$(
        impl<T> Sealed for $type {}
        impl<T> Global<T> for $type {}
        impl<T> Memory for $type {
            fn as_raw_pointer(&self) -> Pointer {
                let $value = self;
                $pointer
            }
        }
    )*};
}

memory! {
    Buffer<T>: |buffer| Pointer::Buffer(buffer.get());
    SvmVec<'_, T>: |vector| Pointer::Svm(vector.as_ptr().cast());
    RawBuffer<T>: |buffer| Pointer::Buffer(buffer.0.0);
    RawSvm<T>: |pointer| Pointer::Svm(pointer.0.cast());
    Reinterpreted<'_, T>: |memory| memory.0;
}

/// The null pointer, for any `global` or `constant` pointer argument.
#[derive(Clone, Copy, Debug)]
pub struct Null;

impl Sealed for Null {}
impl<T> Global<T> for Null {}
impl Memory for Null {
    fn as_raw_pointer(&self) -> Pointer {
        Pointer::Buffer(std::ptr::null_mut())
    }
}

/// Memory seen as holding another type. Made by [`reinterpret`].
#[derive(Debug)]
pub struct Reinterpreted<'a, T>(Pointer, PhantomData<&'a fn() -> T>);

/// Passes memory as holding `T`, whatever it was made with: a `Buffer<f32>` for a `float4 *`, say.
pub fn reinterpret<T>(memory: &dyn Memory) -> Reinterpreted<'_, T> {
    Reinterpreted(memory.as_raw_pointer(), PhantomData)
}

/// Someone else's buffer of `T`. It is retained for as long as this lives.
#[derive(Debug)]
pub struct RawBuffer<T>(RawMemory, PhantomData<fn() -> T>);

impl<T> RawBuffer<T> {
    /// Retains `raw`. The caller keeps its own reference.
    ///
    /// # Safety
    /// `raw` must be a live buffer.
    pub unsafe fn new(raw: cl_mem) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the handle.
        Ok(Self(unsafe { RawMemory::new(raw) }?, PhantomData))
    }
}

/// A pointer into someone else's shared virtual memory.
#[derive(Debug)]
pub struct RawSvm<T>(*const T);

impl<T> RawSvm<T> {
    /// Wraps `pointer`. Such memory has no reference count, so nothing is retained.
    ///
    /// # Safety
    /// `pointer` must point into shared virtual memory that outlives every launch that it is given to.
    pub unsafe fn new(pointer: *const T) -> Self {
        Self(pointer)
    }
}

/// A `local` pointer argument: room for a number of `T` in each work-group.
pub struct Local<T> {
    pub(super) count: usize,
    /// Whether `count` is for each work-item of the group.
    pub(super) per_item: bool,
    element: PhantomData<fn() -> T>,
}

impl<T> Local<T> {
    /// Room for `count` elements.
    ///
    /// Where the C type has no Rust form, as `size_t` has none, `T` is `u8`. `count` is still in
    /// elements of the C type, whose size the compiler tells.
    pub const fn new(count: usize) -> Self {
        Self {
            count,
            per_item: false,
            element: PhantomData,
        }
    }

    /// Room for `count` elements for each work-item, whichever local size the launch takes.
    ///
    /// A launch that would leave that size to the driver is refused.
    pub const fn per_item(count: usize) -> Self {
        Self {
            count,
            per_item: true,
            element: PhantomData,
        }
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.per_item {
            "Local::per_item"
        } else {
            "Local"
        };
        f.debug_tuple(name).field(&self.count).finish()
    }
}
