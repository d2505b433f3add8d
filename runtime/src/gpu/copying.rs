//! Copies that end before their call returns, each by the fastest way that the driver has.

use super::Gpu;
use super::profile::Direction;
use super::span::{Enqueued, Span, ended};
use super::staging::{Byte, Staging, threads_for};
use crate::{Error, Plain};
use clbake_driver::DriverError;
use clbake_entry::prefault;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::cl_mem_flags;
use std::alloc::{Layout, alloc_zeroed};
use std::ffi::c_void;
use std::time::{Duration, Instant};
use std::{ptr, slice};

/// Below it, a new buffer or image is made fastest by one call with its values.
const LEAST_TO_WRITE_APART: usize = 1 << 20;
/// Staging takes device memory, and no more than this share of it.
const SHARE_OF_MEMORY: u64 = 16;

pub fn as_bytes<T: Plain>(values: &[T]) -> &[Byte] {
    // SAFETY: a `Byte` can be any byte of any value.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

impl Gpu {
    /// `values` must have the span's bytes.
    pub(super) fn read_span<T: Plain>(&self, span: Span, values: &mut [T]) -> Result<(), Error> {
        assert_eq!(size_of_val(values), span.bytes);
        // SAFETY: only bytes from the device are stored through it, and any bytes make a `T`.
        let to = unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), span.bytes) };
        self.read_bytes(span, to)
    }

    fn read_bytes(&self, span: Span, to: &mut [Byte]) -> Result<(), Error> {
        if to.is_empty() {
            return Ok(());
        }
        let staged = self.staged(span.bytes, |staging, spare| {
            ended(span.copy_to(self.queue.get(), spare))?;
            let started = Instant::now();
            staging.fetch(to).map(|()| started.elapsed())
        });
        let copied = match staged {
            Some(time) => {
                self.note_time(Direction::ToHost, span.bytes, time);
                Ok(())
            }
            None => {
                // SAFETY: the slice has the span's size, and the call returns once it has stopped writing.
                let read = unsafe { span.read(self.queue.get(), true, to.as_mut_ptr().cast()) };
                self.complete(Direction::ToHost, span.bytes, read)
            }
        };
        // First, since a copy may fail for no other reason.
        self.log.check(None, self.name())?;
        copied
    }

    pub(super) fn read_span_to_vec<T: Plain>(&self, span: Span) -> Result<Vec<T>, Error> {
        let mut values: Vec<T> = zeroed_vec(span.bytes / size_of::<T>())?;
        prefault::prefer_huge_pages(&values);
        // Staging's threads fault their pages in side by side.
        if !self.stages(span.bytes) {
            prefault::map_at_once(&values);
        }
        self.read_span(span, &mut values)?;
        Ok(values)
    }

    /// `from` must have the span's bytes.
    pub(super) fn write_span(&self, span: Span, from: &[Byte]) -> Result<(), Error> {
        self.before_writing(span)?;
        self.write_on(&self.queue, span, from)
    }

    /// Every copy into a buffer or image that the caller has comes through here.
    pub(super) fn before_writing(&self, span: Span) -> Result<(), Error> {
        match &self.log.journal {
            Some(journal) => journal.save(span.memory),
            None => Ok(()),
        }
    }

    fn write_on(&self, queue: &CommandQueue, span: Span, from: &[Byte]) -> Result<(), Error> {
        assert_eq!(from.len(), span.bytes);
        if from.is_empty() {
            return Ok(());
        }
        let started = Instant::now();
        let staged = self.staged(span.bytes, |staging, spare| {
            staging.send(from)?;
            let time = started.elapsed();
            ended(spare.copy_to(queue.get(), span)).map(|_| time)
        });
        if let Some(time) = staged {
            self.note_time(Direction::ToDevice, span.bytes, time);
            return Ok(());
        }
        // SAFETY: the slice has the span's size, and the call returns once it has stopped reading.
        let written = unsafe { span.write(queue.get(), true, from.as_ptr().cast()) };
        if queue.get() == self.queue.get() {
            return self.complete(Direction::ToDevice, span.bytes, written);
        }
        self.wait(written)?;
        self.note_time(Direction::ToDevice, span.bytes, started.elapsed());
        Ok(())
    }

    /// Makes a buffer or image that holds `values`, without waiting for this stream. `create` gets
    /// its flags, and the values if the driver is to copy them. It returns the whole object's span too.
    pub(super) fn create_filled<M>(
        &self,
        values: &[Byte],
        create: impl FnOnce(cl_mem_flags, *mut c_void) -> Result<(M, Span), Error>,
    ) -> Result<M, Error> {
        if self.shared.quirks.copies_need_staging && values.len() >= LEAST_TO_WRITE_APART {
            let (memory, span) = create(CL_MEM_READ_WRITE, ptr::null_mut())?;
            self.write_on(self.shared.side_queue()?, span, values)?;
            return Ok(memory);
        }
        let (started, from) = (Instant::now(), values.as_ptr().cast_mut().cast());
        let (memory, _) = create(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, from)?;
        self.note_time(Direction::ToDevice, values.len(), started.elapsed());
        Ok(memory)
    }

    fn stages(&self, bytes: usize) -> bool {
        let has_room = |memory: u64| bytes as u64 <= memory / SHARE_OF_MEMORY;
        self.shared.quirks.copies_need_staging
            && threads_for(bytes) > 1
            && self.device().global_mem_size().is_ok_and(has_room)
    }

    /// Runs `copy` with a spare buffer of `bytes`, and returns its time. After `None`, whatever the
    /// cause, the plain call has to serve or to tell what is wrong.
    fn staged(
        &self,
        bytes: usize,
        copy: impl FnOnce(&mut Staging, Span) -> Result<Duration, DriverError>,
    ) -> Option<Duration> {
        if !self.stages(bytes) {
            return None;
        }
        // Another stream that has it may be waiting for a long launch.
        let mut slot = self.shared.staging.try_lock().ok()?;
        let staging = match &mut *slot {
            Some(staging) => staging,
            empty => {
                empty.insert(Staging::new(self.context(), self.shared.side_queue().ok()?).ok()?)
            }
        };
        let spare = staging.spare(self.context(), bytes).ok()?;
        let time = copy(staging, spare);
        staging.trim();
        time.ok()
    }

    /// Waits for a copy on this stream, and adds it to the profile.
    pub(super) fn complete(
        &self,
        direction: Direction,
        bytes: usize,
        copy: Enqueued,
    ) -> Result<(), Error> {
        let event = self.wait(copy)?;
        if let Some(profiler) = &self.profiler {
            profiler.add_copy(direction, bytes, profiler.time_of(&event));
        }
        Ok(())
    }

    pub(super) fn wait(&self, enqueued: Enqueued) -> Result<opencl3::event::Event, Error> {
        ended(enqueued).map_err(|error| self.error(error.call, error.code))
    }

    fn note_time(&self, direction: Direction, bytes: usize, time: Duration) {
        if let Some(profiler) = &self.profiler {
            profiler.add_copy(direction, bytes, Some(time));
        }
    }
}

/// Sound whatever a driver then writes or leaves out. New pages are zero already, and stay untouched.
fn zeroed_vec<T: Plain>(len: usize) -> Result<Vec<T>, Error> {
    let layout = Layout::array::<T>(len)
        .ok()
        .filter(|layout| layout.size() > 0);
    // SAFETY: the size is not zero.
    let start = layout.map_or(ptr::null_mut(), |layout| unsafe { alloc_zeroed(layout) });
    if start.is_null() {
        return Err(Error::input(format!(
            "cannot read {len} elements: the host has no memory for them"
        )));
    }
    // SAFETY: this is the allocation of a vector of `len` values, and any bytes make a `T`.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), len, len) })
}

#[cfg(test)]
mod tests {
    use super::super::{SharedDevice, discovery};
    use super::*;
    use clbake_driver::Quirks;
    use std::sync::Arc;

    /// Only NVIDIA's driver stages, so another is told to.
    #[test]
    fn staged_copies_of_odd_sizes_arrive_whole() {
        let mut device = discovery::with_devices(|found| SharedDevice::new(&found[0])).unwrap();
        device.quirks = Box::leak(Box::new(Quirks {
            copies_need_staging: true,
            ..*device.quirks
        }));
        let gpu = Gpu::with_queue(Arc::new(device), None, None).unwrap();
        let mut model = Vec::from_iter(0..3_000_001u32);
        let buffer = gpu.buffer(&model).unwrap();
        let has_cores = threads_for(usize::MAX) > 1;
        assert_eq!(gpu.shared.staging.lock().unwrap().is_some(), has_cores);

        let part = Vec::from_iter((0..2_500_003u32).rev());
        gpu.write_at(&buffer, 77, &part).unwrap();
        model[77..][..part.len()].copy_from_slice(&part);
        assert!(gpu.read(&buffer).unwrap() == model);
        let mut part = vec![0; 2_200_001];
        gpu.read_at(&buffer, 5, &mut part).unwrap();
        assert!(part == model[5..][..part.len()]);

        let pixels = &model[..1501 * 1503];
        let image = gpu.image([1501, 1503], pixels).unwrap();
        assert!(gpu.read_image::<u32>(&image).unwrap() == pixels);
    }
}
