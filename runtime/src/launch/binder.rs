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
    fn bind(args: &Self::Of<'_>, to: &mut Binder<'_>);
}

/// Where only the compiler knows the size of a `local` argument's element: its index, and that size.
pub(super) type LocalElements = Vec<(usize, usize)>;

/// Sets a kernel's arguments in order, and keeps the first failure.
#[doc(hidden)]
pub struct Binder<'k> {
    kernel: cl_kernel,
    index: u32,
    /// The work-items of a group, unless the driver is to choose.
    group: Option<usize>,
    local_elements: &'k LocalElements,
    /// With the argument's index.
    pub(super) failure: Option<(u32, Failure)>,
}

#[derive(Clone, Copy)]
pub(super) enum Failure {
    Driver(i32),
    /// `Local::per_item` was given, and the size of a group is not known.
    NoLocalSize,
}

impl<'k> Binder<'k> {
    /// # Safety
    /// `kernel` must be live, and used by no other thread while the binder is.
    #[inline]
    pub(super) unsafe fn new(
        kernel: cl_kernel,
        group: Option<usize>,
        local_elements: &'k LocalElements,
    ) -> Self {
        Self {
            kernel,
            index: 0,
            group,
            local_elements,
            failure: None,
        }
    }

    #[inline]
    fn next(&mut self, result: Result<(), Failure>) {
        if let Err(failure) = result {
            self.failure.get_or_insert((self.index, failure));
        }
        self.index += 1;
    }

    #[inline]
    fn set(&mut self, size: usize, value: *const c_void) {
        // SAFETY: the kernel is this binder's alone, and `value` is null or points to `size` bytes.
        let result = unsafe { set_kernel_arg(self.kernel, self.index, size, value) };
        self.next(result.map_err(Failure::Driver));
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
                let result =
                    unsafe { set_kernel_arg_svm_pointer(self.kernel, self.index, pointer) };
                self.next(result.map_err(Failure::Driver));
            }
        }
    }

    #[inline]
    pub fn local<T>(&mut self, local: &Local<T>) {
        let times = match (local.per_item, self.group) {
            (false, _) => 1,
            (true, Some(items)) => items,
            (true, None) => return self.next(Err(Failure::NoLocalSize)),
        };
        let mut known = self.local_elements.iter();
        let element_bytes = match known.find(|(index, _)| *index == self.index as usize) {
            Some((_, bytes)) => *bytes,
            None => size_of::<T>(),
        };
        let elements = local.count.checked_mul(times);
        match elements.and_then(|elements| elements.checked_mul(element_bytes)) {
            Some(bytes) => self.set(bytes, std::ptr::null()),
            None => self.next(Err(Failure::Driver(CL_INVALID_ARG_SIZE))),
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
