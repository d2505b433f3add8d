//! Copies of pinned memory that run while the host goes on.

use super::Gpu;
use super::command_log::CommandLog;
use super::failures::{Moment, QueuedWork};
use super::pinned::Pinned;
use super::pixel::ImagePixel;
use super::profile::Direction;
use super::span::Span;
use crate::handles::RawMemory;
use crate::handles::sealed::Sealed;
use crate::launch::status_of;
use crate::{AsEvent, Error, ErrorKind, OwnedEvent, Plain};
use cl3::event::CL_COMPLETE;
use opencl3::event::Event;
use opencl3::memory::{Buffer, Image};
use opencl3::types::cl_event;
use std::sync::Arc;
use std::{fmt, mem};

/// An upload or a download under way. It owns its pinned memory until [`wait`](Self::wait) gives that back.
///
/// It can stand for an event, in [`Grid::after`](crate::Grid::after) and [`Gpu::wait_for`]. Dropping
/// it waits for the copy. Its `Gpu` and its buffer may be dropped first.
#[must_use = "`wait` gives the memory back, and tells of a failure"]
pub struct Transfer<T> {
    // Before the memory, which keeps the context alive.
    copy: RunningCopy,
    memory: Option<Pinned<T>>,
}

struct RunningCopy {
    event: Event,
    direction: Direction,
    enqueued_at: Moment,
    log: CommandLog,
    _device_side: RawMemory,
}

/// Transfers. Each starts after the work before it on this stream, and returns at once.
impl Gpu {
    /// Starts to replace the whole of `buffer`, which must be as long as `values`.
    ///
    /// ```no_run
    /// # fn main() -> Result<(), clbake::Error> {
    /// let gpu = clbake::Gpu::open()?;
    /// let (buffer, mut frame) = (gpu.zeros::<f32>(1024)?, gpu.pinned::<f32>(1024)?);
    /// frame.fill(0.5);
    /// let frame = gpu.upload(&buffer, frame)?.wait()?;
    /// assert_eq!(gpu.download(&buffer, frame)?.wait()?[0], 0.5);
    /// # Ok(()) }
    /// ```
    pub fn upload<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        values: Pinned<T>,
    ) -> Result<Transfer<T>, Error> {
        let span = self.whole_of(buffer, values.len(), "upload")?;
        self.transfer(Direction::ToDevice, span, values)
    }

    /// Starts to replace the elements of `buffer` from `first` on.
    pub fn upload_at<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        values: Pinned<T>,
    ) -> Result<Transfer<T>, Error> {
        let span = self.part_of(buffer, first, values.len(), "upload to")?;
        self.transfer(Direction::ToDevice, span, values)
    }

    /// Starts to replace all pixels of `image`, row after row.
    pub fn upload_image<P: ImagePixel>(
        &self,
        image: &Image,
        pixels: Pinned<P>,
    ) -> Result<Transfer<P>, Error> {
        let span = self.pixels_of::<P>(image, Some(pixels.len()), "upload")?;
        self.transfer(Direction::ToDevice, span, pixels)
    }

    /// Starts to fill `values` with the whole of `buffer`, which must be as long.
    pub fn download<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        values: Pinned<T>,
    ) -> Result<Transfer<T>, Error> {
        let span = self.whole_of(buffer, values.len(), "download")?;
        self.transfer(Direction::ToHost, span, values)
    }

    /// Starts to fill `values` with the elements of `buffer` from `first` on.
    pub fn download_at<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        values: Pinned<T>,
    ) -> Result<Transfer<T>, Error> {
        let span = self.part_of(buffer, first, values.len(), "download")?;
        self.transfer(Direction::ToHost, span, values)
    }

    /// Starts to fill `pixels` with all of `image`, row after row.
    pub fn download_image<P: ImagePixel>(
        &self,
        image: &Image,
        pixels: Pinned<P>,
    ) -> Result<Transfer<P>, Error> {
        let span = self.pixels_of::<P>(image, Some(pixels.len()), "download")?;
        self.transfer(Direction::ToHost, span, pixels)
    }

    /// `memory` must have the span's bytes.
    fn transfer<T: Plain>(
        &self,
        direction: Direction,
        span: Span,
        memory: Pinned<T>,
    ) -> Result<Transfer<T>, Error> {
        if !Arc::ptr_eq(&memory.shared, &self.shared) {
            return Err(Error::input(format!(
                "cannot transfer this pinned memory on {self}: another `Gpu` made it"
            )));
        }
        if direction == Direction::ToDevice {
            self.before_writing(span)?;
        }
        // SAFETY: the transfer owns the memory from here until the copy has ended.
        let copy = unsafe { self.start_copy(direction, span, memory.start().cast()) }?;
        let transfer = Transfer {
            copy,
            memory: Some(memory),
        };
        if !self.shared.quirks.flushing_waits {
            self.queue
                .flush()
                .map_err(|code| self.error("clFlush", code.0))?;
        }
        Ok(transfer)
    }

    /// # Safety
    /// `host` must have the span's bytes, and be left to the device until the copy has ended.
    unsafe fn start_copy(
        &self,
        direction: Direction,
        span: Span,
        host: *mut u8,
    ) -> Result<RunningCopy, Error> {
        let queue = self.queue.get();
        // SAFETY: a span's memory is live, and the caller vouches for the host's.
        let (device_side, enqueued) = unsafe {
            let device_side = RawMemory::new(span.memory)?;
            match direction {
                Direction::ToHost => (device_side, span.read(queue, false, host)),
                _ => (device_side, span.write(queue, false, host)),
            }
        };
        let event = enqueued.map_err(|error| self.error(error.call, error.code))?;
        Ok(RunningCopy {
            enqueued_at: self
                .log
                .follow(queue, QueuedWork::Copy(direction, span.bytes), &event),
            event,
            direction,
            log: self.log.clone(),
            _device_side: device_side,
        })
    }
}

impl RunningCopy {
    /// Waits. Above `CL_COMPLETE` if the driver cannot tell that the copy has ended.
    fn final_status(&self) -> i32 {
        match self.event.wait() {
            Ok(()) => CL_COMPLETE,
            Err(_) => status_of(self.event.get()).unwrap_or(i32::MAX),
        }
    }
}

impl<T> Transfer<T> {
    /// Waits for the copy, and gives its memory back.
    ///
    /// For a download, a typed launch that failed before it is an error, as for [`Gpu::read`].
    pub fn wait(mut self) -> Result<Pinned<T>, Error> {
        let (copy, status) = (&self.copy, self.copy.final_status());
        if let (Direction::ToHost, Some(memory)) = (copy.direction, &self.memory) {
            copy.log
                .check(Some(copy.enqueued_at), &memory.shared.name)?;
        }
        match self.memory.take_if(|_| status == CL_COMPLETE) {
            Some(memory) => Ok(memory),
            None => {
                let message = format!("a copy {} failed, with the status {status}", copy.direction);
                Err(Error::new(ErrorKind::Driver, message).with_code(status))
            }
        }
    }
}

impl<T> Drop for Transfer<T> {
    fn drop(&mut self) {
        // A leak is better than memory that is freed under the device.
        if self.memory.is_some() && self.copy.final_status() > CL_COMPLETE {
            mem::forget(self.memory.take());
        }
    }
}

impl<T> Sealed for Transfer<T> {}

impl<T> OwnedEvent for Transfer<T> {}
impl<T> AsEvent for Transfer<T> {
    fn as_raw_event(&self) -> cl_event {
        self.copy.event.get()
    }
}

impl<T> fmt::Debug for Transfer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transfer")
            .field(&self.copy.direction)
            .finish()
    }
}
