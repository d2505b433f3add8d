//! Large copies of ordinary memory, by several threads through a small pinned area.
//!
//! One thread is no faster than the driver, which does the same. The pieces go to or come from a
//! spare buffer on the device, so that a stream sees the copy as one command.

use super::failed;
use super::mapping::Mapping;
use super::span::{Enqueued, Span, ended};
use crate::Error;
use clbake_driver::DriverError;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{ptr, thread};

/// Smaller pieces cost too many calls, and larger ones gain nothing.
const PIECE: usize = 1 << 20;
const MAX_THREADS: usize = 4;
/// With less, starting the thread takes as long as it saves.
const LEAST_FOR_A_THREAD: usize = 4 << 20;
/// A larger spare buffer is not kept for the next copy.
const MAX_KEPT: usize = 64 << 20;

/// An element's padding is not initialised.
pub type Byte = MaybeUninit<u8>;

pub struct Staging {
    /// Two pieces for each thread: it fills or empties one while the device copies the other.
    area: Mapping,
    /// With its size.
    spare: Option<(Buffer<u8>, usize)>,
    queue: Arc<CommandQueue>,
}

/// Staging pays only if this is more than one.
pub fn threads_for(bytes: usize) -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    let wanted = (bytes / LEAST_FOR_A_THREAD).min(MAX_THREADS);
    if wanted < 2 {
        return 1;
    }
    wanted.min(*CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from)))
}

impl Staging {
    pub fn new(context: &Context, queue: &Arc<CommandQueue>) -> Result<Self, Error> {
        Ok(Self {
            area: Mapping::new(context, queue, MAX_THREADS * 2 * PIECE)?,
            spare: None,
            queue: queue.clone(),
        })
    }

    /// The start of the spare buffer. It serves until the next call of this or of [`Self::trim`].
    pub fn spare(&mut self, context: &Context, bytes: usize) -> Result<Span, Error> {
        let spare = match self.spare.take().filter(|(_, size)| *size >= bytes) {
            Some(spare) => spare,
            None => {
                // SAFETY: the driver is given no memory.
                let buffer =
                    unsafe { Buffer::create(context, CL_MEM_READ_WRITE, bytes, ptr::null_mut()) };
                (buffer.map_err(failed("clCreateBuffer"))?, bytes)
            }
        };
        Ok(Span::of_buffer(self.spare.insert(spare).0.get(), 0, bytes))
    }

    pub fn trim(&mut self) {
        self.spare.take_if(|(_, size)| *size > MAX_KEPT);
    }

    /// Fills `to` from the start of the spare buffer.
    pub fn fetch(&mut self, to: &mut [Byte]) -> Result<(), DriverError> {
        let share = to.len().div_ceil(threads_for(to.len()));
        self.in_lanes(to.chunks_mut(share), share, Lane::fetch)
    }

    /// Puts `from` at the start of the spare buffer.
    pub fn send(&mut self, from: &[Byte]) -> Result<(), DriverError> {
        let share = from.len().div_ceil(threads_for(from.len()));
        self.in_lanes(from.chunks(share), share, Lane::send)
    }

    fn in_lanes<'s, Part: Send>(
        &'s self,
        parts: impl ExactSizeIterator<Item = Part> + Send,
        share: usize,
        copy: fn(&Lane<'s>, Part) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        let helpers = parts.len() - 1;
        let (parts, failure) = (Mutex::new(parts.enumerate()), OnceLock::new());
        let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((index, part)) = next() {
                let lane = Lane {
                    staging: self,
                    index,
                    offset: index * share,
                };
                if let Err(error) = copy(&lane, part) {
                    failure.get_or_init(|| error);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 0..helpers {
                // If there is no thread to be had, the others do its part.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        match failure.into_inner() {
            Some(error) => {
                // Pieces may still be on their way.
                let _ = self.queue.finish();
                Err(error)
            }
            None => Ok(()),
        }
    }
}

/// One thread's two pieces of the area, and where its part starts in the spare buffer.
struct Lane<'s> {
    staging: &'s Staging,
    index: usize,
    offset: usize,
}

impl Lane<'_> {
    /// The place in the area for the piece of this number, and its place on the device.
    fn piece(&self, number: usize, bytes: usize) -> (*mut u8, Span) {
        let Staging { area, spare, .. } = self.staging;
        let spare = spare
            .as_ref()
            .map_or(ptr::null_mut(), |(buffer, _)| buffer.get());
        let slot = area
            .start()
            .wrapping_add((self.index * 2 + number % 2) * PIECE);
        (
            slot,
            Span::of_buffer(spare, self.offset + number * PIECE, bytes),
        )
    }

    fn flushed(&self, enqueued: Enqueued) -> Enqueued {
        let flushed = self.staging.queue.flush();
        flushed.map_err(|code| DriverError::of("clFlush")(code.0))?;
        enqueued
    }

    fn fetch(&self, to: &mut [Byte]) -> Result<(), DriverError> {
        let mut pieces = to.chunks_mut(PIECE).enumerate();
        let mut arriving: Option<(Event, *mut u8, &mut [Byte])> = None;
        loop {
            let mut next = None;
            if let Some((number, piece)) = pieces.next() {
                let (slot, span) = self.piece(number, piece.len());
                // SAFETY: the slot is this lane's, and its last piece has been taken out.
                let read = unsafe { span.read(self.staging.queue.get(), false, slot) };
                next = Some((self.flushed(read)?, slot, piece));
            }
            if let Some((event, slot, piece)) = arriving {
                ended(Ok(event))?;
                // SAFETY: the slot holds this piece, and the device has stopped writing it.
                unsafe {
                    piece
                        .as_mut_ptr()
                        .copy_from_nonoverlapping(slot.cast(), piece.len())
                };
            }
            arriving = next;
            if arriving.is_none() {
                return Ok(());
            }
        }
    }

    fn send(&self, from: &[Byte]) -> Result<(), DriverError> {
        let mut leaving: [Option<Event>; 2] = [None, None];
        for (number, piece) in from.chunks(PIECE).enumerate() {
            if let Some(event) = leaving[number % 2].take() {
                ended(Ok(event))?;
            }
            let (slot, span) = self.piece(number, piece.len());
            // SAFETY: the slot is this lane's, and the device has stopped reading its last piece.
            let written = unsafe {
                slot.copy_from_nonoverlapping(piece.as_ptr().cast(), piece.len());
                span.write(self.staging.queue.get(), false, slot)
            };
            leaving[number % 2] = Some(self.flushed(written)?);
        }
        for event in leaving.into_iter().flatten() {
            ended(Ok(event))?;
        }
        Ok(())
    }
}
