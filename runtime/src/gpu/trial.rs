//! The stream on which a tuner times its candidates, and which puts back what they write.

use super::journal::{Journal, whole_of};
use super::profiler::Profiler;
use super::span::Span;
use super::{Gpu, ImagePixel, queues};
use crate::{Error, Plain, RawQueue};
use opencl3::memory::{Buffer, ClMem, Image};
use std::sync::Arc;
use std::time::{Duration, Instant};

mod sealed {
    use super::{Error, Gpu, Span};

    pub trait Whole {
        /// Fails for another context's.
        fn whole(&self, gpu: &Gpu) -> Result<Span, Error>;
    }

    pub trait Elements<T> {
        fn elements(&self, gpu: &Gpu) -> Result<Vec<T>, Error>;
    }
}

/// What a [`Tuner`](crate::Tuner) compares: a `Buffer` or an `Image`.
#[diagnostic::on_unimplemented(
    message = "a tuner cannot compare `{Self}`",
    note = "pass a reference to the `Buffer` or `Image` that the kernels write"
)]
pub trait Output: sealed::Whole {}

/// An [`Output`] whose elements or pixels are `T`.
pub trait OutputOf<T>: Output + sealed::Elements<T> {}

impl<T> Output for Buffer<T> {}
impl<T> sealed::Whole for Buffer<T> {
    fn whole(&self, gpu: &Gpu) -> Result<Span, Error> {
        gpu.check_is_own(self, "compare", "buffer")?;
        whole_of(self.get())
    }
}

impl<T: Plain> OutputOf<T> for Buffer<T> {}
impl<T: Plain> sealed::Elements<T> for Buffer<T> {
    fn elements(&self, gpu: &Gpu) -> Result<Vec<T>, Error> {
        gpu.read(self)
    }
}

impl Output for Image {}
impl sealed::Whole for Image {
    fn whole(&self, gpu: &Gpu) -> Result<Span, Error> {
        gpu.check_is_own(self, "compare", "image")?;
        whole_of(self.get())
    }
}

impl<P: ImagePixel> OutputOf<P> for Image {}
impl<P: ImagePixel> sealed::Elements<P> for Image {
    fn elements(&self, gpu: &Gpu) -> Result<Vec<P>, Error> {
        gpu.read_image(self)
    }
}

/// Dropping it restores the memory too, as after a panic.
pub struct TrialStream {
    pub gpu: Gpu,
    journal: Arc<Journal>,
    profiler: Arc<Profiler>,
    is_dirty: bool,
}

impl TrialStream {
    pub fn size_of(gpu: &Gpu, output: &dyn Output) -> Result<usize, Error> {
        Ok(output.whole(gpu)?.bytes)
    }

    pub fn bytes_of(gpu: &Gpu, output: &dyn Output) -> Result<Vec<u8>, Error> {
        gpu.read_span_to_vec(output.whole(gpu)?)
    }

    pub fn elements_of<T>(gpu: &Gpu, output: &dyn OutputOf<T>) -> Result<Vec<T>, Error> {
        output.elements(gpu)
    }

    /// It starts once the work on all streams of `parent` has ended. None is told of a trial's failure.
    pub fn new(parent: &Gpu, output: &dyn Output) -> Result<Self, Error> {
        let _ = parent.queue.finish();
        // Restoring would undo a write that ended after the memory was saved.
        parent.log.wait_for_all();
        // The input may be stale, and so would a winner's check be.
        parent.log.check(None, parent.name())?;
        let profiler = Profiler::new(&parent.shared, false);
        let mut gpu = Gpu::with_queue(parent.shared.clone(), Some(profiler.clone()), None)?;
        // SAFETY: the queue is live.
        let journal = Arc::new(Journal::new(unsafe { RawQueue::new(gpu.queue.get()) }?));
        gpu.log.journal = Some(journal.clone());
        queues::register(gpu.queue.get(), &gpu.log);
        journal.save(output.whole(parent)?.memory)?;
        Ok(Self {
            gpu,
            journal,
            profiler,
            is_dirty: false,
        })
    }

    /// Runs `work` on the memory as it was at first. Returns the time of its launches and copies.
    pub fn run(
        &mut self,
        work: &mut dyn FnMut(&Gpu) -> Result<(), Error>,
    ) -> Result<Duration, Error> {
        self.restore()?;
        self.is_dirty = true;
        self.profiler.take();
        let started = Instant::now();
        let worked = work(&self.gpu);
        let _ = self.gpu.queue.finish();
        let on_host = started.elapsed();
        let has_ended_well = self.gpu.log.check(None, self.gpu.name());
        // A launch that failed is the cause of whatever the closure met after it.
        has_ended_well.and(worked)?;
        let profile = self.profiler.take();
        let kernels = profile.kernels();
        if kernels.is_empty() {
            return Err(Error::input(
                "cannot tune: the closure made no typed launch on the `Gpu` that it was given",
            ));
        }
        let of_kernels: Duration = kernels.iter().map(|time| time.total()).sum();
        // Older versions of rusticl give every command a time of zero.
        if of_kernels.is_zero() {
            return Ok(on_host);
        }
        Ok(profile
            .copies()
            .iter()
            .fold(of_kernels, |sum, time| sum + time.total()))
    }

    pub fn restore(&mut self) -> Result<(), Error> {
        if !std::mem::take(&mut self.is_dirty) {
            return Ok(());
        }
        let restored = self.journal.restore();
        restored.map_err(|error| {
            error.reworded(|cause| {
                format!("cannot restore what tuning wrote on {}: {cause}", self.gpu)
            })
        })
    }
}

impl Drop for TrialStream {
    fn drop(&mut self) {
        let _ = self.restore();
    }
}
