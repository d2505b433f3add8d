//! Launches one kernel.

use super::binder::{Arguments, BindError, Binder};
use super::events::{enqueue_nothing, prepare_wait, wait_list};
use super::grid::{Grid, Shape};
use super::oclgrind_reporter::Extent;
use super::ready::{Ready, learn_true_limit};
use super::sizing::Sizes;
use crate::declaration::EmbeddedProgram;
use crate::gpu::{self, CommandLog, Journal, KernelName, QueuedWork};
use crate::on_device::OnDevice;
use crate::{AsQueue, Error, KernelInfo, Program};
use cl3::command_queue::{
    CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, enqueue_nd_range_kernel, get_command_queue_info,
};
use clbake_driver::{DriverError, parent_device};
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_kernel};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

/// Launches one kernel with typed arguments: a field of a module's `Kernels`.
///
/// It is `Send` and `Sync`. OpenCL keeps arguments in the kernel object, so a launch holds a lock
/// from setting the first one until it is enqueued. The object is created at its first use.
pub struct Launcher<A> {
    untyped: Untyped,
    arguments: PhantomData<fn() -> A>,
}

/// All that does not depend on the arguments' type, so that it is compiled once.
struct Untyped {
    /// One for each of the program's devices. Before the program, which keeps those devices alive.
    kernels: Box<[Mutex<Option<Ready>>]>,
    program: Program,
    declaration: &'static EmbeddedProgram,
    info: &'static KernelInfo,
}

impl<A: Arguments> Launcher<A> {
    pub(super) fn new(
        program: &Program,
        declaration: &'static EmbeddedProgram,
        index: usize,
    ) -> Self {
        Self {
            untyped: Untyped::new(program, declaration, index),
            arguments: PhantomData,
        }
    }

    /// Enqueues the kernel on the queue's device, and returns at once.
    ///
    /// A buffer, image, sampler, event or queue of another context is an error, and so is more `local`
    /// memory than the device has. If the launch fails later, its event says so. On the queue of a
    /// [`Gpu`](crate::Gpu), so does the next [`read`](crate::Gpu::read) or download.
    ///
    /// # Safety
    /// What clbake cannot see is the caller's to ensure:
    ///
    /// - With this grid and these arguments, the kernel stays within its memory, `local` memory
    ///   included, follows no null pointer, and does nothing else that OpenCL C leaves undefined.
    /// - Until the launch has ended, nothing else writes memory that it uses, or uses memory that it
    ///   writes: no other queue, no mapping, and no host code.
    /// - An `SvmVec`, or what a [`RawSvm`](crate::RawSvm) points into, belongs to the queue's context.
    ///   It is not dropped or grown until the launch has ended, and if it is coarse-grained, not mapped.
    /// - Host memory that a buffer or image was made to use (`CL_MEM_USE_HOST_PTR`) outlives the launch.
    ///   The buffer or image itself may be dropped at once.
    /// - The kernel uses each buffer and image only as its flags allow.
    /// - Raw events in [`Grid::after`] are live.
    #[inline]
    pub unsafe fn launch<const D: usize>(
        &self,
        queue: &impl AsQueue,
        grid: Grid<'_, D>,
        args: A::Of<'_>,
    ) -> Result<Event, Error> {
        let bind = |binder: &mut Binder| A::bind(&args, binder);
        // SAFETY: as the caller vouches.
        unsafe { self.untyped.launch(queue, &grid.shape, &bind) }
    }

    /// The local size that a launch of `grid` on this queue would take, or `None` if it would leave
    /// the choice to the driver. It fails where that launch would, for want of a size. Use it to size a buffer that has an element for each work-group.
    pub fn local_size<const D: usize>(
        &self,
        queue: &impl AsQueue,
        grid: &Grid<'_, D>,
    ) -> Result<Option<[usize; D]>, Error> {
        let local = self.untyped.local_size(queue, &grid.shape)?;
        Ok(local.map(|local| std::array::from_fn(|axis| local[axis])))
    }
}

impl Untyped {
    fn new(program: &Program, declaration: &'static EmbeddedProgram, index: usize) -> Self {
        let kernels = program.devices().iter().map(|_| Mutex::new(None)).collect();
        Self {
            program: program.clone(),
            declaration,
            info: &declaration.kernels[index],
            kernels,
        }
    }

    /// Which of the program's devices the queue is for. A `Gpu`'s log saves a call to the driver.
    fn device_index(&self, queue: &dyn AsQueue, log: Option<&CommandLog>) -> Result<usize, Error> {
        let context = match log {
            Some(log) => log.context as cl_context,
            None => handle_of(queue, CL_QUEUE_CONTEXT)? as cl_context,
        };
        // A program has at least one device, and all in one context.
        let own = &self.program.devices()[0].request.handle.context;
        if context == own.raw() && own.has_one_device() {
            return Ok(0);
        }
        let index = self.index_of(handle_of(queue, CL_QUEUE_DEVICE)? as cl_device_id)?;
        if context != own.raw() {
            return Err(Error::input(format!(
                "cannot launch `{}`: the queue belongs to another `Gpu` or context than its program was loaded on",
                self.info.name
            )));
        }
        Ok(index)
    }

    fn index_of(&self, mut device: cl_device_id) -> Result<usize, Error> {
        loop {
            if let Some(index) = self.program.index_of(device) {
                return Ok(index);
            }
            let Some(parent) = parent_device(device) else {
                return Err(Error::input(format!(
                    "cannot launch `{}`: its program is not loaded on the queue's device",
                    self.info.name
                )));
            };
            device = parent;
        }
    }

    /// Runs `work` with the lock of the kernel on the queue's device held.
    fn with_kernel<T>(
        &self,
        queue: &dyn AsQueue,
        log: Option<&CommandLog>,
        work: impl FnOnce(&mut Ready, &OnDevice) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let index = self.device_index(queue, log)?;
        let loaded = &self.program.devices()[index];
        let mut slot = self.kernels[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let ready = match &mut *slot {
            Some(ready) => ready,
            empty => empty.insert(Ready::new(loaded, self.declaration, self.info)?),
        };
        work(ready, loaded).map_err(|error| {
            let (name, device) = (self.info.name, &loaded.request.device);
            error.reworded(|cause| format!("cannot launch `{name}` on {device}: {cause}"))
        })
    }

    fn local_size(&self, queue: &dyn AsQueue, grid: &Shape) -> Result<Option<[usize; 3]>, Error> {
        self.with_kernel(queue, None, |ready, loaded| {
            Ok(ready.choose_sizes(loaded, grid)?.local)
        })
    }

    /// # Safety
    /// As for [`Launcher::launch`].
    unsafe fn launch(
        &self,
        queue: &dyn AsQueue,
        grid: &Shape,
        bind: &dyn Fn(&mut Binder),
    ) -> Result<Event, Error> {
        let (name, raw_queue) = (self.info.name, queue.as_raw_queue());
        let log = gpu::log_of(queue);
        self.with_kernel(queue, log.as_deref(), |ready, loaded| {
            let sizes = ready.choose_sizes(loaded, grid).map_err(Error::dropout)?;
            let journal = log.as_ref().and_then(|log| log.journal.as_deref());
            let extents = self.set_arguments(ready, grid, &sizes, journal, bind)?;
            let quirks = loaded.request.quirks();
            let context = loaded.request.handle.context.raw();
            if !grid.events.is_empty() {
                let name = |index| format!("the event at index {index} of `Grid::after`");
                prepare_wait(&grid.events, &name, raw_queue, context, quirks)?;
            }
            if !sizes.is_empty() {
                ready.restore_code(loaded, grid, &sizes)?;
            }
            // SAFETY: the arguments are set, and the caller vouches for them.
            let enqueued = unsafe {
                if sizes.is_empty() {
                    enqueue_nothing(&grid.events, raw_queue, context)
                } else {
                    enqueue(raw_queue, ready.kernel.raw(), grid, &sizes)
                }
            };
            if let Some(unsetter) = &ready.unsetter {
                // SAFETY: whoever has `ready` holds the kernel's lock.
                unsafe { unsetter.unset(ready.kernel.raw()) };
            }
            let event = enqueued.map_err(|code| {
                learn_true_limit(&mut ready.sizing, loaded, name);
                enqueue_error(code, ready, grid, &sizes).dropout()
            })?;
            if let Some(reporter) = &ready.reporter
                && !sizes.is_empty()
            {
                reporter.report_when_ended(&event, &extents);
            }
            let name = KernelName {
                program: self.declaration.name,
                kernel: name,
            };
            let launch = if sizes.is_empty() {
                QueuedWork::EmptyLaunch(name)
            } else {
                QueuedWork::Launch(name)
            };
            if let Some(log) = &log {
                log.follow(raw_queue, launch, &event);
            }
            Ok(event)
        })
    }

    fn set_arguments(
        &self,
        ready: &mut Ready,
        grid: &Shape,
        sizes: &Sizes,
        journal: Option<&Journal>,
        bind: &dyn Fn(&mut Binder),
    ) -> Result<Vec<(u32, Extent)>, Error> {
        let demands = &ready.demands;
        if let Some(excess) = demands.excess() {
            return Err(Error::input(excess).dropout());
        }
        // SAFETY: whoever has `ready` holds the kernel's lock.
        let mut binder =
            unsafe { Binder::new(ready.kernel.raw(), sizes.items_in_group(), demands) };
        binder.extents = ready.reporter.as_ref().map(|_| Vec::new());
        binder.written = journal.map(|_| Vec::new());
        bind(&mut binder);
        if let Some((index, failure)) = binder.failure {
            return Err(self.argument_error(index, failure, ready, grid));
        }
        if let (Some(journal), Some(written)) = (journal, binder.written) {
            for (name, memory) in written {
                let saved = journal.save_argument(memory);
                saved.map_err(|error| {
                    error.reworded(|cause| {
                        format!("tuning cannot restore the argument `{name}`: {cause}")
                    })
                })?;
            }
        }
        Ok(binder.extents.unwrap_or_default())
    }

    #[cold]
    fn argument_error(&self, index: u32, failure: BindError, ready: &Ready, grid: &Shape) -> Error {
        let name = self
            .info
            .args
            .get(index as usize)
            .map_or("?", |arg| arg.name);
        match failure {
            BindError::Driver(call, code) => Error::driver(DriverError::of(call)(code))
                .reworded(|cause| format!("{cause} for the argument `{name}`")),
            BindError::NoLocalSize => Error::input(format!(
                "`Local::per_item` for the argument `{name}` needs a local size: {}",
                ready.sizing.why_none(grid)
            )),
            BindError::OtherContext => Error::input(format!(
                "another `Gpu` or context made the argument `{name}`"
            )),
            BindError::TooMuchLocalMemory(bytes) => Error::input(format!(
                "with the argument `{name}`, a work-group needs {bytes} bytes of local memory, and the device has {}",
                ready.demands.device_local_bytes
            )).dropout(),
            BindError::OtherImageType { wanted, found } => Error::input(format!(
                "the argument `{name}` is an `{wanted}`, and was given an `{found}`"
            )),
        }
    }
}

/// The address of the queue's device or context.
fn handle_of(queue: &dyn AsQueue, query: u32) -> Result<isize, Error> {
    get_command_queue_info(queue.as_raw_queue(), query)
        .map(|answer| answer.to_ptr())
        .map_err(|code| Error::driver(DriverError::of("clGetCommandQueueInfo")(code)))
}

#[cold]
fn enqueue_error(code: i32, ready: &Ready, grid: &Shape, sizes: &Sizes) -> Error {
    let error = Error::driver(DriverError::of("clEnqueueNDRangeKernel")(code));
    match sizes
        .local
        .and_then(|local| ready.sizing.fault_of(local, grid))
    {
        Some(fault) => error.reworded(|cause| format!("{cause}; {fault}")),
        None => error,
    }
}

/// # Safety
/// As for [`Launcher::launch`]. The kernel's arguments must be set.
unsafe fn enqueue(
    queue: cl_command_queue,
    kernel: cl_kernel,
    grid: &Shape,
    sizes: &Sizes,
) -> Result<Event, i32> {
    let or_null = |sides: &Option<[usize; 3]>| match sides {
        Some(sides) => sides.as_ptr(),
        None => ptr::null(),
    };
    let (waits, events) = wait_list(&grid.events);
    // SAFETY: the lists have their stated lengths, and the caller vouches for the rest.
    let event = unsafe {
        enqueue_nd_range_kernel(
            queue,
            kernel,
            grid.dimensions as u32,
            or_null(&grid.offset),
            sizes.global.as_ptr(),
            or_null(&sizes.local),
            waits,
            events,
        )
    };
    event.map(Event::new)
}

impl<A> fmt::Debug for Launcher<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launcher")
            .field(&self.untyped.info.name)
            .finish()
    }
}
