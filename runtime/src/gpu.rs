//! One device with its context and queue, and safe copies to and from it.

mod choice;
mod command_log;
mod discovery;
mod followed_event;
mod images;
mod pixel;
mod profile;
mod queues;
mod sampling;

pub use pixel::ImagePixel;
pub(crate) use profile::KernelName;
pub use profile::{KernelTime, Profile};
pub use sampling::Sampling;

use crate::handles::sealed::Sealed;
use crate::{AsContext, AsDevice, AsQueue, Error, Plain};
use clbake_driver::{DriverError, Quirks, vendor};
use command_log::{Backlog, CommandLog};
use discovery::FoundDevice;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_command_queue, cl_context, cl_device_id};
use profile::Clock;
use std::ffi::c_void;
use std::io::{self, Write};
use std::sync::Arc;
use std::{fmt, ptr};

/// One fill of 2 GiB or more has hung NVIDIA's cards.
const MAX_FILL_BYTES: usize = 256 << 20;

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
    launches: Arc<CommandLog>,
    queue: CommandQueue,
    context: Context,
    device: Device,
    name: String,
}

/// Opening.
impl Gpu {
    /// Opens a GPU, or else the best other device. Platforms and devices that fail are passed over.
    ///
    /// `CLBAKE_DEVICE` chooses instead: an index into [`all`](Self::all), or part of the name of a
    /// device or its platform, in any case. Threads may call this at the same time.
    pub fn open() -> Result<Self, Error> {
        Profile::from_environment()?;
        discovery::with_devices(|found| choice::open(found, Self::on))
    }

    /// Opens every device that works, in the platforms' order. To find none is an error.
    pub fn all() -> Result<Vec<Self>, Error> {
        Profile::from_environment()?;
        discovery::with_devices(|found| choice::open_all(found, Self::on))
    }

    fn on(found: &FoundDevice) -> Result<Self, Error> {
        let quirks = &vendor::of_platform(&found.platform).quirks;
        if let Some(make_thread_safe) = quirks.make_thread_safe {
            make_thread_safe(found.device.id());
        }
        let context = Context::from_device(&found.device).map_err(failed("clCreateContext"))?;
        let profile = Profile::from_environment()?;
        let properties = profile.as_ref().map_or(0, |_| CL_QUEUE_PROFILING_ENABLE);
        let queue = CommandQueue::create_default(&context, properties)
            .map_err(failed("clCreateCommandQueue"))?;
        let clock = Clock {
            quirks,
            device_name: found.name.clone(),
        };
        let launches = Arc::new(CommandLog::new(profile.map(|profile| (profile, clock))));
        queues::register(queue.get(), &launches);
        Ok(Self {
            launches,
            queue,
            context,
            device: found.device,
            name: found.name.clone(),
        })
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The context, which holds only this device.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The queue. A typed launch that is given it is the same as one that is given the `Gpu`.
    pub fn queue(&self) -> &CommandQueue {
        &self.queue
    }

    /// The times of the typed launches on its queue, once those have ended.
    ///
    /// It is empty unless `CLBAKE_PROFILE=1` was set when this `Gpu` was opened. It is then also
    /// printed to standard error when the `Gpu` is dropped.
    pub fn profile(&self) -> Profile {
        if self.launches.is_profiling() {
            // A launch that fails is left out, and is for `read` to report.
            let _ = self.queue.finish();
        }
        self.launches.profile()
    }
}

/// Takes note of a typed launch that has just been enqueued, if the queue is a `Gpu`'s.
pub(crate) fn follow(
    queue: &dyn AsQueue,
    name: KernelName,
    event: &Event,
    is_timed: bool,
    quirks: &Quirks,
) {
    let record = |log: &CommandLog| log.record(name, event, is_timed, quirks);
    let backlog = match queue.as_clbake_gpu() {
        Some(gpu) => Some(record(&gpu.launches)),
        None => queues::log_of(queue.as_raw_queue()).map(|log| record(&log)),
    };
    if backlog == Some(Backlog::NeedsFlush) {
        // A queue that cannot be flushed fails the next read too.
        let _ = cl3::command_queue::flush(queue.as_raw_queue());
    }
}

/// Buffers.
impl Gpu {
    /// A new buffer with a copy of `values`, which must not be empty.
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        // SAFETY: the slice has this many values.
        unsafe { self.create(values.len(), Some(values.as_ptr())) }
    }

    /// A new buffer of `len` elements, with every byte zero. `len` must not be zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // SAFETY: there is nothing to copy, and the buffer is filled before anyone sees it.
        let buffer = unsafe { self.create::<T>(len, None) }?;
        let (zero, bytes) = (0u8, len * size_of::<T>());
        for start in (0..bytes).step_by(MAX_FILL_BYTES) {
            // SAFETY: the piece is within the buffer, and the driver copies the pattern at once.
            let filled = unsafe {
                cl3::command_queue::enqueue_fill_buffer(
                    self.queue.get(),
                    buffer.get(),
                    ptr::from_ref(&zero).cast(),
                    1,
                    start,
                    MAX_FILL_BYTES.min(bytes - start),
                    0,
                    ptr::null(),
                )
            };
            self.complete(
                "clEnqueueFillBuffer",
                filled.map(Event::new).map_err(ClError),
            )?;
        }
        Ok(buffer)
    }

    /// The whole of one of this `Gpu`'s buffers, once the launches before it have ended.
    ///
    /// If a typed launch on this `Gpu`'s queue has failed, the next read is an error that names
    /// the kernel. So is the next read of the thread that launched it, if that is another.
    pub fn read<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        let mut values: Vec<T> = zeroed_vec(self.len_of(buffer, "read")?)?;
        // SAFETY: the vector has the buffer's size, and the call returns once it has stopped writing.
        let copied = unsafe {
            self.queue
                .enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[])
        };
        self.complete_read("clEnqueueReadBuffer", copied)?;
        Ok(values)
    }

    /// Replaces the whole of one of this `Gpu`'s buffers, which must be as long as `values`.
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<(), Error> {
        let len = self.len_of(buffer, "write")?;
        if values.len() != len {
            return Err(Error::input(format!(
                "cannot write {} elements to a buffer of {len}: the lengths must be equal",
                values.len()
            )));
        }
        // SAFETY: the sizes are equal, and the call returns once it has stopped reading. Safe code
        // reaches the buffer only through this queue, which runs one command at a time.
        let copied = unsafe {
            cl3::command_queue::enqueue_write_buffer(
                self.queue.get(),
                buffer.get(),
                CL_BLOCKING,
                0,
                size_of_val(values),
                values.as_ptr().cast(),
                0,
                ptr::null(),
            )
        };
        self.complete(
            "clEnqueueWriteBuffer",
            copied.map(Event::new).map_err(ClError),
        )
    }

    /// # Safety
    /// `values` must point to `len` values.
    unsafe fn create<T>(&self, len: usize, values: Option<*const T>) -> Result<Buffer<T>, Error> {
        let bytes = match len.checked_mul(size_of::<T>()) {
            Some(bytes @ 1..) => bytes,
            Some(0) => return Err(Error::input("cannot make an empty buffer: OpenCL has none")),
            None => {
                return Err(Error::input(format!(
                    "cannot make a buffer of {len} elements: it has more bytes than can be counted"
                )));
            }
        };
        let most = self.device.max_mem_alloc_size().unwrap_or(u64::MAX);
        let (flags, from): (_, *mut c_void) = match values {
            Some(values) => (CL_MEM_COPY_HOST_PTR, values.cast_mut().cast()),
            None => (CL_MEM_READ_WRITE, ptr::null_mut()),
        };
        // SAFETY: the driver only reads, and only `len` values.
        let created = unsafe { Buffer::create(&self.context, flags, len, from) };
        created.map_err(|code| {
            let mut hint = String::new();
            if bytes as u64 > most {
                hint = format!("; one buffer there holds at most {most}");
            }
            failed("clCreateBuffer")(code).reworded(|cause| {
                format!("cannot make a buffer of {bytes} bytes on {self}: {cause}{hint}")
            })
        })
    }

    fn len_of<T>(&self, buffer: &Buffer<T>, verb: &str) -> Result<usize, Error> {
        self.check_is_own(buffer, &format!("{verb} this buffer"))?;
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
    fn check_is_own(&self, memory: &impl ClMem, action: &str) -> Result<(), Error> {
        if memory.context().map_err(failed("clGetMemObjectInfo"))? == self.context.get() {
            return Ok(());
        }
        Err(Error::input(format!(
            "cannot {action} on {self}: another `Gpu` or context made it"
        )))
    }

    fn complete_read(
        &self,
        call: &'static str,
        enqueued: Result<Event, ClError>,
    ) -> Result<(), Error> {
        let copied = self.complete(call, enqueued);
        // First, since a copy may fail for no other reason.
        self.launches.check().map_err(|error| {
            error.reworded(|cause| {
                format!("cannot read on {self}, as the data may be stale: {cause}")
            })
        })?;
        copied
    }

    /// A command can fail after it was enqueued, as when the launch before it did.
    fn complete(&self, call: &'static str, enqueued: Result<Event, ClError>) -> Result<(), Error> {
        let completed = enqueued.and_then(|event| event.wait());
        completed.map_err(|code| failed(call)(code).reworded(|cause| format!("on {self}: {cause}")))
    }
}

/// Sound whatever a driver then writes or leaves out.
fn zeroed_vec<T: Plain>(len: usize) -> Result<Vec<T>, Error> {
    let mut values: Vec<T> = Vec::new();
    if values.try_reserve_exact(len).is_err() {
        return Err(Error::input(format!(
            "cannot read {len} elements: the host has no memory for them"
        )));
    }
    // SAFETY: there is room for `len` values, and any bytes make a `T`.
    unsafe {
        values.as_mut_ptr().write_bytes(0, len);
        values.set_len(len);
    }
    Ok(values)
}

fn failed(call: &'static str) -> impl Fn(ClError) -> Error {
    move |ClError(code)| Error::driver(DriverError::of(call)(code))
}

impl Drop for Gpu {
    fn drop(&mut self) {
        queues::unregister(self.queue.get());
        if !self.launches.is_profiling() {
            return;
        }
        let profile = self.profile();
        if !profile.kernels().is_empty() {
            let report = format!("Typed launches on {self}:\n{profile}\n");
            let _ = io::stderr().write_all(report.as_bytes());
        }
    }
}

impl Sealed for Gpu {}

impl AsContext for Gpu {
    fn as_raw_context(&self) -> (cl_context, Vec<cl_device_id>) {
        self.context.as_raw_context()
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
        self.device.id()
    }
}

/// The device's name.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name).finish()
    }
}
