//! What generated code uses to pass its arguments. Refuses those that a driver may crash on.

use super::memory::{Local, Memory, Pointer};
use super::oclgrind_reporter::Extent;
use crate::{ArgInfo, AsImage, AsSampler};
use cl3::error_codes::CL_INVALID_ARG_SIZE;
use cl3::kernel::{set_kernel_arg, set_kernel_arg_svm_pointer};
use cl3::memory::{
    CL_MEM_CONTEXT, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,
    CL_MEM_OBJECT_IMAGE3D, CL_MEM_TYPE, get_mem_object_info,
};
use cl3::sampler::{CL_SAMPLER_CONTEXT, get_sampler_info};
use opencl3::types::{cl_context, cl_kernel, cl_mem};
use std::ffi::c_void;

const IMAGE_TYPES: [(u32, &str); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, "image1d_t"),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t"),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, "image1d_buffer_t"),
    (CL_MEM_OBJECT_IMAGE2D, "image2d_t"),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t"),
    (CL_MEM_OBJECT_IMAGE3D, "image3d_t"),
];

/// Implemented by generated code for each `…Args` struct.
#[doc(hidden)]
pub trait Arguments {
    type Of<'a>;
    fn bind(args: &Self::Of<'_>, to: &mut Binder<'_>);
}

/// What a kernel on one device asks of its arguments.
pub(super) struct Demands {
    pub args: &'static [ArgInfo],
    /// Whether the build has read these very defines, and so knows which arguments are written.
    pub is_access_known: bool,
    /// The address of the program's context.
    pub context: usize,
    /// Where only the compiler knows the size of a `local` argument's element: its index, and that size.
    pub local_elements: Vec<(usize, usize)>,
    /// The bytes of the kernel's own `local` variables.
    pub own_local_bytes: u64,
    pub device_local_bytes: u64,
}

impl Demands {
    /// If the kernel's own variables do not fit: by how much.
    #[inline]
    pub fn excess(&self) -> Option<String> {
        (self.own_local_bytes > self.device_local_bytes).then(|| {
            format!(
                "its variables take {} bytes of local memory, and the device has {}",
                self.own_local_bytes, self.device_local_bytes
            )
        })
    }
}

/// Sets a kernel's arguments in order, and keeps the first failure.
#[doc(hidden)]
pub struct Binder<'k> {
    kernel: cl_kernel,
    index: u32,
    /// The work-items of a group, unless the driver is to choose.
    group: Option<usize>,
    demands: &'k Demands,
    /// With the arguments so far.
    local_bytes: u64,
    /// With the argument's index.
    pub(super) failure: Option<(u32, BindError)>,
    /// Likewise. `None` unless there is a reporter.
    pub(super) extents: Option<Vec<(u32, Extent)>>,
    /// What the kernel may write, with the argument's name. `None` unless it is a trial's launch.
    pub(super) written: Option<Vec<(&'static str, Pointer)>>,
}

#[derive(Clone, Copy)]
pub(super) enum BindError {
    Driver(&'static str, i32),
    /// `Local::per_item` was given, and the size of a group is not known.
    NoLocalSize,
    OtherContext,
    /// With the bytes that a work-group would need.
    TooMuchLocalMemory(u64),
    OtherImageType {
        wanted: &'static str,
        found: &'static str,
    },
}

impl BindError {
    fn of(call: &'static str) -> impl Fn(i32) -> Self {
        move |code| Self::Driver(call, code)
    }
}

impl<'k> Binder<'k> {
    /// # Safety
    /// `kernel` must be live, and used by no other thread while the binder is.
    #[inline]
    pub(super) unsafe fn new(
        kernel: cl_kernel,
        group: Option<usize>,
        demands: &'k Demands,
    ) -> Self {
        Self {
            kernel,
            index: 0,
            group,
            demands,
            local_bytes: demands.own_local_bytes,
            failure: None,
            extents: None,
            written: None,
        }
    }

    #[inline]
    fn next(&mut self, result: Result<(), BindError>) {
        if let Err(failure) = result {
            self.failure.get_or_insert((self.index, failure));
        }
        self.index += 1;
    }

    #[inline]
    fn set(&mut self, size: usize, value: *const c_void) {
        // SAFETY: the kernel is this binder's alone, and `value` is null or points to `size` bytes.
        let result = unsafe { set_kernel_arg(self.kernel, self.index, size, value) };
        self.next(result.map_err(BindError::of("clSetKernelArg")));
    }

    /// A handle that failed its check never reaches the driver, which may not even be its own.
    #[inline]
    fn handle(&mut self, handle: *mut c_void, checked: Result<(), BindError>) {
        match checked {
            Ok(()) => self.value(&handle),
            failure => self.next(failure),
        }
    }

    #[inline]
    fn note(&mut self, extent: Extent) {
        if let Some(extents) = &mut self.extents {
            extents.push((self.index, extent));
        }
    }

    #[inline]
    fn note_if_written(&mut self, memory: Pointer) {
        if let Some(written) = &mut self.written
            && let Some(arg) = self.demands.args.get(self.index as usize)
            && (arg.is_written || !self.demands.is_access_known && arg.address_space == "global")
        {
            written.push((arg.name, memory));
        }
    }

    fn check_context(&self, context: cl_context) -> Result<(), BindError> {
        if context as usize == self.demands.context {
            Ok(())
        } else {
            Err(BindError::OtherContext)
        }
    }

    fn check_memory(&self, memory: cl_mem) -> Result<(), BindError> {
        let context = get_mem_object_info(memory, CL_MEM_CONTEXT);
        let context = context.map_err(BindError::of("clGetMemObjectInfo"))?;
        self.check_context(context.to_ptr() as cl_context)
    }

    fn check_image(&self, image: cl_mem) -> Result<(), BindError> {
        self.check_memory(image)?;
        let kind = get_mem_object_info(image, CL_MEM_TYPE);
        let kind = kind.map_err(BindError::of("clGetMemObjectInfo"))?.to_uint();
        let arg = self.demands.args.get(self.index as usize);
        let in_c = arg.map_or("", |arg| arg.resolved_type);
        let wanted = IMAGE_TYPES.iter().find(|(_, name)| in_c.ends_with(name));
        let found = IMAGE_TYPES.iter().find(|(known, _)| *known == kind);
        match (wanted, found) {
            (Some((_, wanted)), Some((_, found))) if wanted != found => {
                Err(BindError::OtherImageType { wanted, found })
            }
            _ => Ok(()),
        }
    }

    fn count_local_bytes(
        &mut self,
        count: usize,
        per_item: bool,
        rust_bytes: usize,
    ) -> Result<usize, BindError> {
        let times = match (per_item, self.group) {
            (false, _) => 1,
            (true, Some(items)) => items,
            (true, None) => return Err(BindError::NoLocalSize),
        };
        let mut known = self.demands.local_elements.iter();
        let element_bytes = match known.find(|(index, _)| *index == self.index as usize) {
            Some((_, bytes)) => *bytes,
            None => rust_bytes,
        };
        let elements = count.checked_mul(times);
        let Some(bytes) = elements.and_then(|elements| elements.checked_mul(element_bytes)) else {
            return Err(BindError::Driver("clSetKernelArg", CL_INVALID_ARG_SIZE));
        };
        self.local_bytes = self.local_bytes.saturating_add(bytes as u64);
        if self.local_bytes > self.demands.device_local_bytes {
            return Err(BindError::TooMuchLocalMemory(self.local_bytes));
        }
        Ok(bytes)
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
        let pointer = memory.as_raw_pointer();
        self.note_if_written(pointer);
        match pointer {
            Pointer::Buffer(buffer) if buffer.is_null() => self.value(&buffer),
            Pointer::Buffer(buffer) => {
                self.note(Extent::Buffer(buffer));
                self.handle(buffer, self.check_memory(buffer));
            }
            Pointer::Svm(pointer) => {
                // SAFETY: the kernel is this binder's alone, and the pointer is into shared virtual memory.
                let result =
                    unsafe { set_kernel_arg_svm_pointer(self.kernel, self.index, pointer) };
                self.next(result.map_err(BindError::of("clSetKernelArgSVMPointer")));
            }
        }
    }

    #[inline]
    pub fn local<T>(&mut self, local: &Local<T>) {
        match self.count_local_bytes(local.count, local.per_item, size_of::<T>()) {
            Ok(bytes) => {
                // Oclgrind's address would not tell an argument from one of the kernel's variables.
                if self.demands.own_local_bytes == 0 {
                    self.note(Extent::LocalBytes(bytes));
                }
                self.set(bytes, std::ptr::null());
            }
            Err(failure) => self.next(Err(failure)),
        }
    }

    pub fn image(&mut self, image: &dyn AsImage) {
        let image = image.as_raw_image();
        self.note_if_written(Pointer::Buffer(image));
        self.handle(image, self.check_image(image));
    }

    pub fn sampler(&mut self, sampler: &dyn AsSampler) {
        let sampler = sampler.as_raw_sampler();
        let checked = get_sampler_info(sampler, CL_SAMPLER_CONTEXT)
            .map_err(BindError::of("clGetSamplerInfo"))
            .and_then(|context| self.check_context(context.to_ptr() as cl_context));
        self.handle(sampler, checked);
    }
}
