//! Takes a launch's memory back from its kernel object, for a driver on which that keeps it alive.

use crate::ArgInfo;
use cl3::kernel::set_kernel_arg;
use cl3::memory::{
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, CL_RGBA, CL_UNORM_INT8, cl_image_desc,
    cl_image_format, create_image,
};
use opencl3::memory::{ClMem, Image};
use opencl3::types::{cl_context, cl_kernel, cl_mem};
use std::ptr;

pub(super) struct Unsetter {
    /// Of the arguments that are buffers or images, and whether each is an image.
    indices: Vec<(u32, bool)>,
    /// An image argument cannot be null, so it gets this one pixel.
    placeholder: Option<Image>,
}

impl Unsetter {
    pub fn new(args: &[ArgInfo], context: cl_context) -> Self {
        let mut indices = Vec::new();
        for (index, arg) in (0..).zip(args) {
            if !arg.resolved_type.ends_with('*') {
                indices.extend(
                    arg.resolved_type
                        .starts_with("image")
                        .then_some((index, true)),
                );
            } else if arg.address_space != "local" {
                indices.push((index, false));
            }
        }
        let has_image = indices.iter().any(|(_, is_image)| *is_image);
        Self {
            indices,
            placeholder: has_image.then(|| one_pixel(context)).flatten(),
        }
    }

    /// # Safety
    /// `kernel` must be live, have these arguments, and be used by no other thread meanwhile.
    pub unsafe fn unset(&self, kernel: cl_kernel) {
        for &(index, is_image) in &self.indices {
            let memory: cl_mem = match (is_image, &self.placeholder) {
                (false, _) => ptr::null_mut(),
                (true, Some(placeholder)) => placeholder.get(),
                (true, None) => continue,
            };
            // SAFETY: the value is a handle, and every launch sets all arguments again.
            let _ = unsafe {
                set_kernel_arg(
                    kernel,
                    index,
                    size_of::<cl_mem>(),
                    ptr::from_ref(&memory).cast(),
                )
            };
        }
    }
}

fn one_pixel(context: cl_context) -> Option<Image> {
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_UNORM_INT8,
    };
    // SAFETY: zeros are a valid description, and the driver is given no memory to read.
    unsafe {
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: 1,
            image_height: 1,
            ..std::mem::zeroed()
        };
        create_image(context, CL_MEM_READ_WRITE, &format, &shape, ptr::null_mut())
            .ok()
            .map(Image::new)
    }
}
