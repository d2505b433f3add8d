//! What generated code uses to pass its arguments.

use super::memory::{Local, Memory, Pointer};
use crate::{AsImage, AsSampler};
use cl3::error_codes::CL_INVALID_ARG_SIZE;
use cl3::kernel::{set_kernel_arg, set_kernel_arg_svm_pointer};
use opencl3::types::cl_kernel;
use std::ffi::c_void;

/// Implemented by generated code for each `…Args` struct.
#[doc(hidden)]
pub trait Arguments {
    type Of<'a>;
    fn bind(args: &Self::Of<'_>, to: &mut Binder);
}

/// Sets a kernel's arguments in order, and keeps the first failure.
#[doc(hidden)]
pub struct Binder {
    kernel: cl_kernel,
    index: u32,
    /// The argument's index and the driver's code.
    pub(super) failure: Option<(u32, i32)>,
}

impl Binder {
    /// # Safety
    /// `kernel` must be live, and used by no other thread while the binder is.
    #[inline]
    pub(super) unsafe fn new(kernel: cl_kernel) -> Self {
        Self {
            kernel,
            index: 0,
            failure: None,
        }
    }

    #[inline]
    fn next(&mut self, result: Result<(), i32>) {
        if let Err(code) = result {
            self.failure.get_or_insert((self.index, code));
        }
        self.index += 1;
    }

    #[inline]
    fn set(&mut self, size: usize, value: *const c_void) {
        // SAFETY: the kernel is this binder's alone, and `value` is null or points to `size` bytes.
        self.next(unsafe { set_kernel_arg(self.kernel, self.index, size, value) });
    }

    #[inline]
    pub fn value<T: Copy>(&mut self, value: &T) {
        self.set(size_of::<T>(), std::ptr::from_ref(value).cast());
    }

    /// A vector of three takes the room of four.
    #[inline]
    pub fn three<T: Copy>(&mut self, &[x, y, z]: &[T; 3]) {
        self.value(&[x, y, z, z]);
    }

    #[inline]
    pub fn memory(&mut self, memory: &dyn Memory) {
        match memory.as_raw_pointer() {
            Pointer::Buffer(buffer) => self.value(&buffer),
            Pointer::Svm(pointer) => {
                // SAFETY: the kernel is this binder's alone, and the pointer is into shared virtual memory.
                self.next(unsafe { set_kernel_arg_svm_pointer(self.kernel, self.index, pointer) })
            }
        }
    }

    #[inline]
    pub fn local<T>(&mut self, local: &Local<T>) {
        match local.bytes() {
            Some(bytes) => self.set(bytes, std::ptr::null()),
            None => self.next(Err(CL_INVALID_ARG_SIZE)),
        }
    }

    #[inline]
    pub fn image(&mut self, image: &dyn AsImage) {
        self.value(&image.as_raw_image());
    }

    #[inline]
    pub fn sampler(&mut self, sampler: &dyn AsSampler) {
        self.value(&sampler.as_raw_sampler());
    }
}
