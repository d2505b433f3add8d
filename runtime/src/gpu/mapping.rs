//! Host memory that the driver has allocated, and can copy without staging it.

use super::failed;
use crate::Error;
use cl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::CL_BLOCKING;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

/// A buffer that stays mapped, and that no command ever names.
pub struct Mapping {
    start: *mut c_void,
    buffer: Buffer<u8>,
    queue: Arc<CommandQueue>,
}

// SAFETY: it owns its memory as a `Box` does, and any thread may use OpenCL's objects.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Its bytes are not initialised. `queue` must be of `context`, which must outlive the mapping.
    pub fn new(context: &Context, queue: &Arc<CommandQueue>, bytes: usize) -> Result<Self, Error> {
        // SAFETY: the driver is given no memory.
        let buffer =
            unsafe { Buffer::create(context, CL_MEM_ALLOC_HOST_PTR, bytes, ptr::null_mut()) }
                .map_err(failed("clCreateBuffer"))?;
        let (mut start, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole buffer, and the call returns once it is mapped.
        let mapped = unsafe {
            enqueue_map_buffer(
                queue.get(),
                buffer.get(),
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut start,
                0,
                ptr::null(),
            )
        };
        let mapped = mapped
            .map_err(ClError)
            .and_then(|event| Event::new(event).wait());
        mapped.map_err(failed("clEnqueueMapBuffer"))?;
        Ok(Self {
            start,
            buffer,
            queue: queue.clone(),
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping's own address, which nothing uses any more.
        let unmapped = unsafe {
            enqueue_unmap_mem_object(
                self.queue.get(),
                self.buffer.get(),
                self.start,
                0,
                ptr::null(),
            )
        };
        if let Ok(event) = unmapped {
            let _ = Event::new(event).wait();
        }
    }
}
