//! One device with its context and a queue, and safe copies to and from it.

mod buffers;
mod choice;
mod command_log;
mod copying;
mod discovery;
mod failures;
mod followed_event;
mod images;
mod journal;
mod mapping;
mod pinned;
mod pixel;
mod profile;
mod profiler;
mod queues;
mod sampling;
mod shared_device;
mod span;
mod staging;
mod transfer;
mod trial;

pub(crate) use command_log::CommandLog;
pub(crate) use failures::QueuedWork;
pub(crate) use journal::Journal;
pub use pinned::Pinned;
pub use pixel::ImagePixel;
pub(crate) use profile::KernelName;
pub use profile::{CopyTime, Direction, KernelTime, Profile};
pub use sampling::Sampling;
pub use transfer::Transfer;
pub(crate) use trial::TrialStream;
pub use trial::{Output, OutputOf};

use crate::handles::sealed::Sealed;
use crate::launch::prepare_wait;
use crate::{AsContext, AsDevice, AsQueue, Error, OwnedEvent};
use cl3::command_queue::enqueue_barrier_with_wait_list;
use clbake_driver::DriverError;
use discovery::FoundDevice;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_context, cl_device_id};
use profiler::Profiler;
use shared_device::SharedDevice;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// One device, with a context and an in-order queue. It is taken wherever one of those three is.
///
/// It is `Send` and `Sync`. Its copies wait for all that was enqueued before them. For anything
/// else, use opencl3 with [`context`](Self::context) and [`queue`](Self::queue).
///
/// ```no_run
/// # fn main() -> Result<(), clbake::Error> {
/// let gpu = clbake::Gpu::open()?;
/// let numbers = gpu.zeros::<f32>(3)?;
/// gpu.write(&numbers, &[1.0, 2.0, 3.0])?;
/// assert_eq!(gpu.read(&numbers)?, [1.0, 2.0, 3.0]);
/// # Ok(()) }
/// ```
pub struct Gpu {
    // Before the queue, so that its events are released first.
    log: CommandLog,
    queue: CommandQueue,
    profiler: Option<Arc<Profiler>>,
    shared: Arc<SharedDevice>,
}

/// Opening.
impl Gpu {
    /// Opens a GPU, or else the best other device. Platforms and devices that fail are passed over.
    ///
    /// `CLBAKE_DEVICE` chooses instead: an index into [`all`](Self::all), or part of the name of a
    /// device or its platform, in any case. Threads may call this at the same time.
    pub fn open() -> Result<Self, Error> {
        Profiler::is_asked_for()?;
        discovery::with_devices(|found| choice::open(found, Self::on))
    }

    /// Opens every device that works, in the platforms' order. To find none is an error.
    pub fn all() -> Result<Vec<Self>, Error> {
        Profiler::is_asked_for()?;
        discovery::with_devices(|found| choice::open_all(found, Self::on))
    }

    fn on(found: &FoundDevice) -> Result<Self, Error> {
        let shared = Arc::new(SharedDevice::new(found)?);
        let profiler = Profiler::is_asked_for()?.then(|| Profiler::new(&shared, true));
        Self::with_queue(shared, profiler, None)
    }

    /// It learns of the failures of `sibling`, and of all that one's other siblings.
    fn with_queue(
        shared: Arc<SharedDevice>,
        profiler: Option<Arc<Profiler>>,
        sibling: Option<&CommandLog>,
    ) -> Result<Self, Error> {
        let properties = profiler.as_ref().map_or(0, |_| CL_QUEUE_PROFILING_ENABLE);
        let queue = CommandQueue::create_default(&shared.context, properties)
            .map_err(failed("clCreateCommandQueue"))?;
        let log = CommandLog::new(sibling, &shared, profiler.clone());
        queues::register(queue.get(), &log);
        Ok(Self {
            log,
            queue,
            profiler,
            shared,
        })
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// The context, which holds only this device.
    pub fn context(&self) -> &Context {
        &self.shared.context
    }

    /// The queue. A typed launch that is given it is the same as one that is given the `Gpu`.
    pub fn queue(&self) -> &CommandQueue {
        &self.queue
    }
}

/// Streams.
impl Gpu {
    /// A `Gpu` with the same context and a queue of its own, whose work can overlap with this one's.
    ///
    /// Programs, kernels, buffers, images and pinned memory work on every stream. Streams do not
    /// wait for each other, except by [`wait_for`](Self::wait_for) and [`Grid::after`](crate::Grid::after).
    ///
    /// If one stream copies into a buffer while another copies into or out of it, each byte that
    /// both touch may be old or new, even within one element. No other memory is affected.
    pub fn stream(&self) -> Result<Self, Error> {
        if self.log.journal.is_some() {
            return Err(Error::input(
                "cannot make a stream while tuning: its work would be neither timed nor restored",
            ));
        }
        Self::with_queue(self.shared.clone(), self.profiler.clone(), Some(&self.log))
    }

    /// Makes all later work on this stream wait for a launch's event or a [`Transfer`]. Returns at once.
    pub fn wait_for(&self, event: &impl OwnedEvent) -> Result<(), Error> {
        let (event, queue) = (event.as_raw_event(), self.queue.get());
        let name = |_| "the event of `wait_for`".into();
        prepare_wait(
            &[event],
            &name,
            queue,
            self.context().get(),
            self.shared.quirks,
        )?;
        // SAFETY: the list has one event, which is live and of this context.
        let barrier = unsafe { enqueue_barrier_with_wait_list(queue, 1, &event) };
        let barrier = barrier.map_err(|code| self.error("clEnqueueBarrierWithWaitList", code))?;
        self.log
            .follow(queue, QueuedWork::Wait, &Event::new(barrier));
        Ok(())
    }

    fn error(&self, call: &'static str, code: i32) -> Error {
        failed(call)(ClError(code)).reworded(|cause| format!("on {self}: {cause}"))
    }
}

/// Profiling.
impl Gpu {
    /// This `Gpu` with profiling on, once its work has ended. Its later streams share the profile.
    ///
    /// ```no_run
    /// # fn main() -> Result<(), clbake::Error> {
    /// let gpu = clbake::Gpu::open()?.profiled()?;
    /// gpu.read(&gpu.buffer(&[1.0f32; 1024])?)?;
    /// println!("{}", gpu.profile());
    /// # Ok(()) }
    /// ```
    pub fn profiled(self) -> Result<Self, Error> {
        if self.profiler.is_some() {
            return Ok(self);
        }
        // A launch that fails is for `read` to report.
        let _ = self.queue.finish();
        let profiler = Profiler::new(&self.shared, false);
        Self::with_queue(self.shared.clone(), Some(profiler), Some(&self.log))
    }

    /// The times of typed launches and copies, once this stream's have ended.
    ///
    /// It is empty unless the `Gpu` is [`profiled`](Self::profiled), or `CLBAKE_PROFILE=1` was set when
    /// it was opened. With the variable, it is also printed to standard error when its last stream is dropped.
    pub fn profile(&self) -> Profile {
        let Some(profiler) = &self.profiler else {
            return Profile::default();
        };
        // A launch that fails is left out, and is for `read` to report.
        let _ = self.queue.finish();
        self.log.settle();
        profiler.profile()
    }
}

/// What follows the queue's typed launches, if it is a `Gpu`'s.
#[inline]
pub(crate) fn log_of(queue: &dyn AsQueue) -> Option<Cow<'_, CommandLog>> {
    match queue.as_clbake_gpu() {
        Some(gpu) => Some(Cow::Borrowed(&gpu.log)),
        None => queues::log_of(queue.as_raw_queue()).map(Cow::Owned),
    }
}

fn failed(call: &'static str) -> impl Fn(ClError) -> Error {
    move |ClError(code)| Error::driver(DriverError::of(call)(code))
}

impl Drop for Gpu {
    fn drop(&mut self) {
        queues::unregister(self.queue.get());
        if self.profiler.is_some() {
            let _ = self.queue.finish();
        }
        self.log.close();
    }
}

impl Sealed for Gpu {}

impl AsContext for Gpu {
    fn as_raw_context(&self) -> (cl_context, Vec<cl_device_id>) {
        self.context().as_raw_context()
    }
}

impl AsQueue for Gpu {
    fn as_raw_queue(&self) -> cl_command_queue {
        self.queue.get()
    }

    fn as_clbake_gpu(&self) -> Option<&Gpu> {
        Some(self)
    }
}

impl AsDevice for Gpu {
    fn as_raw_device(&self) -> cl_device_id {
        self.device().id()
    }
}

/// The device's name.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}
