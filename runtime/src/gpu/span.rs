//! The device's side of a copy: part of a buffer, or a whole image.

use cl3::command_queue::{
    enqueue_copy_buffer, enqueue_copy_buffer_to_image, enqueue_copy_image_to_buffer,
    enqueue_read_buffer, enqueue_read_image, enqueue_write_buffer, enqueue_write_image,
};
use clbake_driver::DriverError;
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_event, cl_mem};
use std::ptr::null;

const ORIGIN: [usize; 3] = [0; 3];

/// It lies within its memory object, which whoever made it has borrowed.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub memory: cl_mem,
    pub place: Placement,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// With the offset in bytes.
    Buffer(usize),
    /// With its sides.
    Image([usize; 3]),
}

pub type Enqueued = Result<Event, DriverError>;

pub fn enqueued(call: &'static str, event: Result<cl_event, i32>) -> Enqueued {
    event.map(Event::new).map_err(DriverError::of(call))
}

impl Span {
    /// # Safety
    /// `to` must have room for the span, and be used by nothing else until the event has ended.
    pub unsafe fn read(self, queue: cl_command_queue, blocks: bool, to: *mut u8) -> Enqueued {
        let (memory, blocks, to) = (self.memory, u32::from(blocks), to.cast());
        // SAFETY: the span is within its memory, and the caller vouches for the rest.
        unsafe {
            match self.place {
                Placement::Buffer(offset) => enqueued(
                    "clEnqueueReadBuffer",
                    enqueue_read_buffer(queue, memory, blocks, offset, self.bytes, to, 0, null()),
                ),
                Placement::Image(sides) => {
                    let (origin, sides) = (ORIGIN.as_ptr(), sides.as_ptr());
                    let event = enqueue_read_image(
                        queue,
                        memory,
                        blocks,
                        origin,
                        sides,
                        0,
                        0,
                        to,
                        0,
                        null(),
                    );
                    enqueued("clEnqueueReadImage", event)
                }
            }
        }
    }

    /// # Safety
    /// `from` must have the span's bytes, which nothing changes or frees until the event has ended.
    pub unsafe fn write(self, queue: cl_command_queue, blocks: bool, from: *const u8) -> Enqueued {
        let (memory, blocks, from) = (self.memory, u32::from(blocks), from.cast_mut().cast());
        // SAFETY: the span is within its memory, and the caller vouches for the rest.
        unsafe {
            match self.place {
                Placement::Buffer(offset) => enqueued(
                    "clEnqueueWriteBuffer",
                    enqueue_write_buffer(
                        queue,
                        memory,
                        blocks,
                        offset,
                        self.bytes,
                        from,
                        0,
                        null(),
                    ),
                ),
                Placement::Image(sides) => {
                    let (origin, sides) = (ORIGIN.as_ptr(), sides.as_ptr());
                    let event = enqueue_write_image(
                        queue,
                        memory,
                        blocks,
                        origin,
                        sides,
                        0,
                        0,
                        from,
                        0,
                        null(),
                    );
                    enqueued("clEnqueueWriteImage", event)
                }
            }
        }
    }

    /// Copies it into a span of as many bytes. One of the two must be a buffer's.
    pub fn copy_to(self, queue: cl_command_queue, other: Self) -> Enqueued {
        let (from, to, origin) = (self.memory, other.memory, ORIGIN.as_ptr());
        // SAFETY: each span is within its memory, and the host's is not involved.
        unsafe {
            match (self.place, other.place) {
                (Placement::Buffer(start), Placement::Buffer(offset)) => enqueued(
                    "clEnqueueCopyBuffer",
                    enqueue_copy_buffer(queue, from, to, start, offset, self.bytes, 0, null()),
                ),
                (Placement::Buffer(start), Placement::Image(sides)) => enqueued(
                    "clEnqueueCopyBufferToImage",
                    enqueue_copy_buffer_to_image(
                        queue,
                        from,
                        to,
                        start,
                        origin,
                        sides.as_ptr(),
                        0,
                        null(),
                    ),
                ),
                (Placement::Image(sides), place) => {
                    let offset = match place {
                        Placement::Buffer(offset) => offset,
                        // The driver refuses an image here.
                        Placement::Image(_) => 0,
                    };
                    let event = enqueue_copy_image_to_buffer(
                        queue,
                        from,
                        to,
                        origin,
                        sides.as_ptr(),
                        offset,
                        0,
                        null(),
                    );
                    enqueued("clEnqueueCopyImageToBuffer", event)
                }
            }
        }
    }

    pub fn of_buffer(memory: cl_mem, offset: usize, bytes: usize) -> Self {
        Self {
            memory,
            place: Placement::Buffer(offset),
            bytes,
        }
    }
}

/// A command can fail after it was enqueued, as when the launch before it did.
pub fn ended(enqueued: Enqueued) -> Result<Event, DriverError> {
    let event = enqueued?;
    event
        .wait()
        .map_err(|code| DriverError::of("clWaitForEvents")(code.0))?;
    Ok(event)
}
