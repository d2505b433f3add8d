//! Launches one kernel.

use super::binder::{Arguments, Binder, Failure};
use super::grid::{Grid, Shape};
use super::ready::Ready;
use super::sizing::Sizes;
use crate::recipe::EmbeddedProgram;
use crate::{AsQueue, Error, KernelInfo, Program};
use cl3::command_queue::{
    CL_QUEUE_DEVICE, enqueue_marker_with_wait_list, enqueue_nd_range_kernel, get_command_queue_info,
};
use clbake_driver::{DriverError, parent_device};
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_device_id, cl_kernel};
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
    /// # Safety
    /// The kernel's code is not checked: with this grid and these arguments it must stay within its
    /// memory, and must not race with other users of that memory. Raw events must be live.
    #[inline]
    pub unsafe fn launch<const D: usize>(
        &self,
        queue: &impl AsQueue,
        grid: Grid<'_, D>,
        args: A::Of<'_>,
    ) -> Result<Event, Error> {
        let bind = |binder: &mut Binder| A::bind(&args, binder);
        // SAFETY: as the caller vouches.
        unsafe {
            self.untyped
                .launch(queue.as_raw_queue(), &grid.shape, &bind)
        }
    }

    /// The local size that a launch of `grid` on this queue would take, or `None` if it would leave
    /// the choice to the driver. Use it to size a buffer that has an element for each work-group.
    pub fn local_size<const D: usize>(
        &self,
        queue: &impl AsQueue,
        grid: &Grid<'_, D>,
    ) -> Result<Option<[usize; D]>, Error> {
        let local = self.untyped.local_size(queue.as_raw_queue(), &grid.shape)?;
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

    fn device_index(&self, queue: cl_command_queue) -> Result<usize, Error> {
        let device = get_command_queue_info(queue, CL_QUEUE_DEVICE)
            .map_err(DriverError::of("clGetCommandQueueInfo"))
            .map_err(Error::driver)?;
        let mut device = device.to_ptr() as cl_device_id;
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
        queue: cl_command_queue,
        work: impl FnOnce(&mut Ready) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let index = self.device_index(queue)?;
        let loaded = &self.program.devices()[index];
        let mut slot = self.kernels[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let ready = match &mut *slot {
            Some(ready) => ready,
            empty => empty.insert(Ready::new(loaded, self.declaration, self.info)?),
        };
        work(ready).map_err(|error| {
            let (name, device) = (self.info.name, &loaded.request.device);
            error.reworded(|cause| format!("cannot launch `{name}` on {device}: {cause}"))
        })
    }

    fn local_size(
        &self,
        queue: cl_command_queue,
        grid: &Shape,
    ) -> Result<Option<[usize; 3]>, Error> {
        self.with_kernel(queue, |ready| {
            let sizes = ready.sizing.choose(grid).map_err(Error::input)?;
            Ok(sizes.local)
        })
    }

    /// # Safety
    /// As for [`Launcher::launch`].
    unsafe fn launch(
        &self,
        queue: cl_command_queue,
        grid: &Shape,
        bind: &dyn Fn(&mut Binder),
    ) -> Result<Event, Error> {
        self.with_kernel(queue, |ready| {
            let sizes = ready.sizing.choose(grid).map_err(Error::input)?;
            let group = sizes.items_in_group();
            // SAFETY: the lock is held until the launch is enqueued.
            let mut binder =
                unsafe { Binder::new(ready.kernel.raw(), group, &ready.local_elements) };
            bind(&mut binder);
            if let Some((index, failure)) = binder.failure {
                return Err(self.argument_error(index, failure, ready, grid));
            }
            if sizes.local.is_none() && !sizes.is_empty() {
                ready.warn_of_drivers_choice(self.info.name, grid);
            }
            // SAFETY: the arguments are set, and the caller vouches for them.
            let enqueued = unsafe { enqueue(queue, ready.kernel.raw(), grid, &sizes) };
            enqueued.map_err(|code| {
                let error = Error::driver(DriverError::of("clEnqueueNDRangeKernel")(code));
                match sizes
                    .local
                    .and_then(|local| ready.sizing.fault_of(local, grid))
                {
                    Some(fault) => error.reworded(|cause| format!("{cause}; {fault}")),
                    None => error,
                }
            })
        })
    }

    #[cold]
    fn argument_error(&self, index: u32, failure: Failure, ready: &Ready, grid: &Shape) -> Error {
        let name = self
            .info
            .args
            .get(index as usize)
            .map_or("?", |arg| arg.name);
        match failure {
            Failure::Driver(code) => Error::driver(DriverError::of("clSetKernelArg")(code))
                .reworded(|cause| format!("{cause} for the argument `{name}`")),
            Failure::NoLocalSize => Error::input(format!(
                "`Local::per_item` for the argument `{name}` needs a local size: {}",
                ready.sizing.why_none(grid)
            )),
        }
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
    let waits = grid.events.len() as u32;
    let events = if waits == 0 {
        ptr::null()
    } else {
        grid.events.as_ptr()
    };
    // SAFETY: the lists have their stated lengths, and the caller vouches for the rest.
    let event = unsafe {
        if sizes.is_empty() {
            enqueue_marker_with_wait_list(queue, waits, events)
        } else {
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
        }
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
