//! Launches one kernel.

use super::grid::{Grid, Shape};
use super::{Arguments, Binder};
use crate::recipe::EmbeddedProgram;
use crate::{AsQueue, Error, KernelInfo, Program};
use cl3::command_queue::{
    CL_QUEUE_DEVICE, enqueue_marker_with_wait_list, enqueue_nd_range_kernel, get_command_queue_info,
};
use clbake_driver::{DriverError, Kernel, parent_device};
use opencl3::event::Event;
use opencl3::types::{cl_command_queue, cl_device_id};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

/// Launches one kernel with typed arguments: a field of a module's `Kernels`.
///
/// It is `Send` and `Sync`. OpenCL keeps arguments in the kernel object, so a launch holds a lock
/// from setting the first one until it is enqueued. The object is created at the first launch.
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

struct Ready {
    kernel: Kernel,
    required: Option<[usize; 3]>,
    /// The declared sizes that the device can run it with.
    declared: Vec<[usize; 3]>,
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
        // SAFETY: as the caller vouches.
        unsafe {
            self.untyped
                .launch(queue.as_raw_queue(), &grid.shape, &|binder| {
                    A::bind(&args, binder)
                })
        }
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
            let not_loaded = || {
                Error::input(format!(
                    "cannot launch `{}`: its program is not loaded on the queue's device",
                    self.info.name
                ))
            };
            device = parent_device(device).ok_or_else(not_loaded)?;
        }
    }

    fn prepare(&self, index: usize) -> Result<Ready, Error> {
        let (loaded, name) = (&self.program.devices()[index], self.info.name);
        let (kernel, target) = (loaded.kernel(name)?, &loaded.request.target);
        // A driver need not know of a binary what it knew of the source.
        let recorded = loaded
            .entry
            .iter()
            .flat_map(|entry| &entry.header.kernels)
            .find(|summary| summary.name == name);
        let required = recorded.map_or_else(
            || kernel.required_work_group(target.id()),
            |summary| summary.work_group,
        );
        let (most, most_per_axis) = (
            kernel.max_work_group(target.id()),
            target.max_work_item_sizes(),
        );
        let mut declared = self.declaration.local_sizes().of(name);
        declared.retain(|size| {
            size.iter().product::<usize>() <= most
                && size
                    .iter()
                    .zip(&most_per_axis)
                    .all(|(size, most)| size <= most)
        });
        Ok(Ready {
            kernel,
            required,
            declared,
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
        let index = self.device_index(queue)?;
        let mut slot = self.kernels[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let ready = match &mut *slot {
            Some(ready) => ready,
            empty => empty.insert(self.prepare(index)?),
        };
        let local = grid.local.or(ready.required).or_else(|| {
            ready
                .declared
                .iter()
                .copied()
                .find(|size| grid.takes(*size))
        });
        let failed = |error: Error| self.explain(error, index, grid, local, ready.required);
        if local.is_some_and(|local| local.contains(&0)) {
            return Err(failed(Error::input("a local size cannot be zero")));
        }
        let global = grid
            .global(local)
            .map_err(|cause| failed(Error::input(cause)))?;
        // SAFETY: the lock is held until the launch is enqueued.
        let mut binder = unsafe { Binder::new(ready.kernel.raw()) };
        bind(&mut binder);
        if let Some((argument, code)) = binder.failure {
            let name = self
                .info
                .args
                .get(argument as usize)
                .map_or("?", |arg| arg.name);
            return Err(failed(
                Error::driver(DriverError::of("clSetKernelArg")(code))
                    .reworded(|cause| format!("{cause} for the argument `{name}`")),
            ));
        }
        let or_null =
            |sizes: &Option<[usize; 3]>| sizes.as_ref().map_or(ptr::null(), |sizes| sizes.as_ptr());
        let (waits, events) = (
            grid.events.len() as u32,
            if grid.events.is_empty() {
                ptr::null()
            } else {
                grid.events.as_ptr()
            },
        );
        // SAFETY: the lists have their stated lengths, and the caller vouches for the rest.
        let event = unsafe {
            if global.contains(&0) {
                enqueue_marker_with_wait_list(queue, waits, events)
            } else {
                enqueue_nd_range_kernel(
                    queue,
                    ready.kernel.raw(),
                    grid.dimensions as u32,
                    or_null(&grid.offset),
                    global.as_ptr(),
                    or_null(&local),
                    waits,
                    events,
                )
            }
        };
        event.map(Event::new).map_err(|code| {
            failed(Error::driver(DriverError::of("clEnqueueNDRangeKernel")(
                code,
            )))
        })
    }

    #[cold]
    fn explain(
        &self,
        error: Error,
        index: usize,
        grid: &Shape,
        local: Option<[usize; 3]>,
        required: Option<[usize; 3]>,
    ) -> Error {
        let hint = match (local, required) {
            (Some(local), Some(required)) if local != required => {
                format!("; the kernel requires the local size {required:?}")
            }
            (Some(local), _) if !local.contains(&0) && !grid.takes(local) => {
                format!(
                    "; the grid {:?} is not a multiple of the local size {local:?}",
                    &grid.size[..grid.dimensions]
                )
            }
            _ => String::new(),
        };
        let device = &self.program.devices()[index].request.identity;
        error.reworded(|cause| {
            format!(
                "cannot launch `{}` on {device}: {cause}{hint}",
                self.info.name
            )
        })
    }
}

impl<A> fmt::Debug for Launcher<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launcher")
            .field(&self.untyped.info.name)
            .finish()
    }
}
