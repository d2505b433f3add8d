//! Copies of the memory that a tuner's trials write, from before the first did.

use super::failed;
use super::images::span_of;
use super::span::{Placement, Span, ended};
use crate::handles::{AsQueue, RawMemory};
use crate::launch::memory::Pointer;
use crate::{Error, RawQueue};
use cl3::memory::create_buffer;
use opencl3::error_codes::ClError;
use opencl3::memory::{Buffer, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, ClMem, Image};
use opencl3::types::cl_mem;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Journal {
    saved: Mutex<Vec<SavedMemory>>,
    queue: RawQueue,
}

struct SavedMemory {
    original: Span,
    copy: Buffer<u8>,
    _retained: RawMemory,
}

// SAFETY: it holds only references to OpenCL's objects, which any thread may use.
unsafe impl Send for SavedMemory {}

/// For the questions that any memory object answers.
fn view(memory: cl_mem) -> ManuallyDrop<Image> {
    ManuallyDrop::new(Image::new(memory))
}

/// `memory` must be live.
pub fn whole_of(memory: cl_mem) -> Result<Span, Error> {
    let (view, unanswered) = (view(memory), failed("clGetMemObjectInfo"));
    if view.mem_type().map_err(&unanswered)? == CL_MEM_OBJECT_BUFFER {
        return Ok(Span::of_buffer(memory, 0, view.size().map_err(unanswered)?));
    }
    span_of(
        &view,
        view.element_size().map_err(failed("clGetImageInfo"))?,
    )
}

/// Where an object's bytes are. A sub-buffer, or an image of a buffer, has another's.
fn storage_of(memory: cl_mem) -> Result<Span, Error> {
    let whole = whole_of(memory)?;
    let parent = view(memory).associated_memobject().ok();
    match (parent.filter(|parent| !parent.is_null()), whole.place) {
        (None, _) => Ok(whole),
        (Some(parent), Placement::Image(_)) => storage_of(parent),
        (Some(parent), Placement::Buffer(_)) => {
            let offset = view(memory)
                .offset()
                .map_err(failed("clGetMemObjectInfo"))?;
            Ok(Span::of_buffer(parent, offset, whole.bytes))
        }
    }
}

impl Journal {
    pub fn new(queue: RawQueue) -> Self {
        Self {
            saved: Mutex::default(),
            queue,
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<SavedMemory>> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn save_argument(&self, memory: Pointer) -> Result<(), Error> {
        match memory {
            Pointer::Buffer(memory) if memory.is_null() => Ok(()),
            Pointer::Buffer(memory) => self.save(memory),
            Pointer::Svm(_) => Err(Error::input(
                "it is shared virtual memory; pass a `Buffer`, or make the pointer `const`",
            )),
        }
    }

    /// `memory` must be live, and of the queue's context.
    pub fn save(&self, memory: cl_mem) -> Result<(), Error> {
        let original = storage_of(memory)?;
        let memory = original.memory;
        let mut saved = self.lock();
        if saved.iter().any(|known| known.original == original) {
            return Ok(());
        }
        let context = view(memory)
            .context()
            .map_err(failed("clGetMemObjectInfo"))?;
        // SAFETY: the object is live, and the driver is given no memory.
        let (retained, copy) = unsafe {
            let copy = create_buffer(context, CL_MEM_READ_WRITE, original.bytes, ptr::null_mut());
            let copy = copy.map_err(ClError).map_err(failed("clCreateBuffer"))?;
            let copy: Buffer<u8> = Buffer::new(copy);
            (RawMemory::new(memory)?, copy)
        };
        let spare = Span::of_buffer(copy.get(), 0, original.bytes);
        ended(original.copy_to(self.queue.as_raw_queue(), spare)).map_err(Error::driver)?;
        saved.push(SavedMemory {
            original,
            copy,
            _retained: retained,
        });
        Ok(())
    }

    pub fn restore(&self) -> Result<(), Error> {
        let mut saved = self.lock();
        // Where two overlap, only the earlier was saved before any trial wrote there.
        for SavedMemory { original, copy, .. } in saved.iter().rev() {
            let spare = Span::of_buffer(copy.get(), 0, original.bytes);
            ended(spare.copy_to(self.queue.as_raw_queue(), *original)).map_err(Error::driver)?;
        }
        // What a trial made for itself and has dropped must not add up.
        saved.retain(|known| view(known.original.memory).reference_count().ok() != Some(1));
        Ok(())
    }
}
