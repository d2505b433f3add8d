//! Safe copies to, from and between buffers.

use super::copying::as_bytes;
use super::profile::Direction;
use super::span::{Span, enqueued};
use super::{Gpu, failed};
use crate::{Error, Plain};
use cl3::command_queue::enqueue_fill_buffer;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{cl_mem, cl_mem_flags};
use std::ffi::c_void;
use std::ops::{Bound, RangeBounds};
use std::ptr;

/// One fill of 2 GiB or more has hung NVIDIA's cards.
const MAX_FILL_BYTES: usize = 256 << 20;

/// Buffers. Lengths and places count elements.
impl Gpu {
    /// A new buffer with a copy of `values`, which must not be empty.
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        self.create_filled(as_bytes(values), |flags, from| {
            // SAFETY: the pointer is null, or to the slice.
            let buffer = unsafe { self.create::<T>(values.len(), flags, from) }?;
            let whole = Span::of_buffer(buffer.get(), 0, size_of_val(values));
            Ok((buffer, whole))
        })
    }

    /// A new buffer of `len` elements, with every byte zero. `len` must not be zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // SAFETY: there is nothing to copy, and the buffer is filled before anyone sees it.
        let buffer = unsafe { self.create::<T>(len, CL_MEM_READ_WRITE, ptr::null_mut()) }?;
        self.fill_with_zeros(buffer.get(), len * size_of::<T>())?;
        Ok(buffer)
    }

    /// How many elements one of this `Gpu`'s buffers has.
    pub fn len<T: Plain>(&self, buffer: &Buffer<T>) -> Result<usize, Error> {
        self.len_to(buffer, "measure")
    }

    /// The whole of one of this `Gpu`'s buffers, once the launches before it have ended.
    ///
    /// If a typed launch has failed, the next read on each of this `Gpu`'s streams is an error that
    /// names the kernel. So is the next read there of the thread that launched it, if that is another.
    pub fn read<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        let bytes = self.len_to(buffer, "read")? * size_of::<T>();
        self.read_span_to_vec(Span::of_buffer(buffer.get(), 0, bytes))
    }

    /// As [`read`](Self::read), but fills `values` with the elements from `first` on.
    pub fn read_at<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        values: &mut [T],
    ) -> Result<(), Error> {
        self.read_span(self.part_of(buffer, first, values.len(), "read")?, values)
    }

    /// Replaces the whole of one of this `Gpu`'s buffers, which must be as long as `values`.
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<(), Error> {
        self.write_span(
            self.whole_of(buffer, values.len(), "write")?,
            as_bytes(values),
        )
    }

    /// Replaces the elements from `first` on with `values`.
    pub fn write_at<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        values: &[T],
    ) -> Result<(), Error> {
        self.write_span(
            self.part_of(buffer, first, values.len(), "write")?,
            as_bytes(values),
        )
    }

    /// Copies the elements `range` of `from` into `to`, from `first` on, and waits until that is done.
    /// Within one buffer, the two parts must not overlap.
    pub fn copy<T: Plain>(
        &self,
        from: &Buffer<T>,
        range: impl RangeBounds<usize>,
        to: &Buffer<T>,
        first: usize,
    ) -> Result<(), Error> {
        let len = self.len_to(from, "copy")?;
        let start = match range.start_bound() {
            Bound::Included(start) => *start as u128,
            Bound::Excluded(before) => *before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(last) => *last as u128 + 1,
            Bound::Excluded(end) => *end as u128,
            Bound::Unbounded => len as u128,
        };
        if start > end || end > len as u128 {
            return Err(Error::input(format!(
                "cannot copy the elements {start}..{end} of a buffer of {len}"
            )));
        }
        let (start, count) = (start as usize, (end - start) as usize);
        let element = size_of::<T>();
        let source = Span::of_buffer(from.get(), start * element, count * element);
        let target = self.part_of(to, first, count, "copy into")?;
        if count == 0 {
            return Ok(());
        }
        let ((root, offset), (other_root, other_offset)) =
            (root_of(from, start), root_of(to, first));
        if root == other_root && offset.abs_diff(other_offset) < source.bytes {
            return Err(Error::input(format!(
                "cannot copy the elements {start}..{end} to {first}..{}: they overlap in one buffer",
                first + count
            )));
        }
        self.before_writing(target)?;
        let copy = source.copy_to(self.queue.get(), target);
        self.complete(Direction::OnDevice, source.bytes, copy)
    }

    pub(super) fn whole_of<T>(
        &self,
        buffer: &Buffer<T>,
        given: usize,
        verb: &str,
    ) -> Result<Span, Error> {
        let len = self.len_to(buffer, verb)?;
        if given != len {
            let side = if verb == "download" { "from" } else { "to" };
            return Err(Error::input(format!(
                "cannot {verb} {given} elements {side} a buffer of {len}: the lengths must be equal"
            )));
        }
        Ok(Span::of_buffer(buffer.get(), 0, len * size_of::<T>()))
    }

    pub(super) fn part_of<T>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        count: usize,
        verb: &str,
    ) -> Result<Span, Error> {
        let (len, end) = (self.len_to(buffer, verb)?, first as u128 + count as u128);
        if end > len as u128 {
            return Err(Error::input(format!(
                "cannot {verb} the elements {first}..{end} of a buffer of {len}"
            )));
        }
        let element = size_of::<T>();
        Ok(Span::of_buffer(
            buffer.get(),
            first * element,
            count * element,
        ))
    }

    fn len_to<T>(&self, buffer: &Buffer<T>, verb: &str) -> Result<usize, Error> {
        self.check_is_own(buffer, verb, "buffer")?;
        let bytes = buffer.size().map_err(failed("clGetMemObjectInfo"))?;
        let element = size_of::<T>();
        if element == 0 || !bytes.is_multiple_of(element) {
            return Err(Error::input(format!(
                "cannot {verb} a buffer of {bytes} bytes as elements of {element} bytes"
            )));
        }
        Ok(bytes / element)
    }

    /// A driver that is handed another driver's object may crash.
    pub(super) fn check_is_own(
        &self,
        memory: &impl ClMem,
        verb: &str,
        kind: &str,
    ) -> Result<(), Error> {
        if memory.context().map_err(failed("clGetMemObjectInfo"))? == self.context().get() {
            return Ok(());
        }
        Err(Error::input(format!(
            "cannot {verb} this {kind} on {self}: another `Gpu` or context made it"
        )))
    }

    /// # Safety
    /// `from` must be null, or point to `len` values for a flag that copies them.
    pub(super) unsafe fn create<T>(
        &self,
        len: usize,
        flags: cl_mem_flags,
        from: *mut c_void,
    ) -> Result<Buffer<T>, Error> {
        let bytes = bytes_of::<T>(len, "buffer")?;
        // SAFETY: the driver only reads, and only `len` values.
        let created = unsafe { Buffer::create(self.context(), flags, len, from) };
        created.map_err(|code| self.cannot_make("a buffer", bytes, failed("clCreateBuffer")(code)))
    }

    pub(super) fn cannot_make(&self, what: &str, bytes: usize, error: Error) -> Error {
        let most = self.device().max_mem_alloc_size().unwrap_or(u64::MAX);
        let mut hint = String::new();
        if bytes as u64 > most {
            hint = format!("; one buffer there holds at most {most}");
        }
        error.reworded(|cause| {
            format!("cannot make {what} of {bytes} bytes on {self}: {cause}{hint}")
        })
    }

    fn fill_with_zeros(&self, buffer: cl_mem, bytes: usize) -> Result<(), Error> {
        let zero = ptr::from_ref(&0u8).cast();
        for start in (0..bytes).step_by(MAX_FILL_BYTES) {
            let piece = MAX_FILL_BYTES.min(bytes - start);
            // SAFETY: the piece is within the buffer, and the driver copies the pattern at once.
            let filled = unsafe {
                enqueue_fill_buffer(
                    self.queue.get(),
                    buffer,
                    zero,
                    1,
                    start,
                    piece,
                    0,
                    ptr::null(),
                )
            };
            self.wait(enqueued("clEnqueueFillBuffer", filled))?;
        }
        Ok(())
    }
}

pub fn bytes_of<T>(len: usize, kind: &str) -> Result<usize, Error> {
    match len.checked_mul(size_of::<T>()) {
        Some(bytes @ 1..) => Ok(bytes),
        Some(0) => Err(Error::input(format!(
            "cannot make an empty {kind}: OpenCL has none"
        ))),
        None => Err(Error::input(format!(
            "cannot make a {kind} of {len} elements: it has more bytes than can be counted"
        ))),
    }
}

/// The buffer that holds an element, and its offset there. A sub-buffer lies in another.
fn root_of<T>(buffer: &Buffer<T>, element: usize) -> (cl_mem, usize) {
    let own = element * size_of::<T>();
    match (buffer.associated_memobject(), buffer.offset()) {
        (Ok(parent), Ok(offset)) if !parent.is_null() => (parent, offset + own),
        _ => (buffer.get(), own),
    }
}
