//! The events that a launch waits for.

use crate::{Error, ErrorKind};
use cl3::command_queue::{enqueue_fill_buffer, flush};
use cl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE, CL_EVENT_CONTEXT,
    CL_QUEUED, get_event_info,
};
use cl3::memory::create_buffer;
use clbake_driver::{DriverError, Quirks};
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{cl_command_queue, cl_context, cl_event};
use std::ops::Deref;
use std::ptr;

/// It allocates only for more than a few events, so that a loop of launches allocates nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct WaitList {
    len: usize,
    few: [cl_event; 2],
    /// All of them, if they are more.
    many: Vec<cl_event>,
}

impl WaitList {
    pub fn push(&mut self, event: cl_event) {
        if self.len == self.few.len() {
            self.many.extend(self.few);
        }
        match self.few.get_mut(self.len) {
            Some(slot) => *slot = event,
            None => self.many.push(event),
        }
        self.len += 1;
    }
}

impl Deref for WaitList {
    type Target = [cl_event];

    #[inline]
    fn deref(&self) -> &[cl_event] {
        self.few.get(..self.len).unwrap_or(&self.many)
    }
}

/// Above `CL_COMPLETE` while the command is under way, and below it if it failed.
pub fn status_of(event: cl_event) -> Result<i32, i32> {
    get_event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS).map(i32::from)
}

/// Makes sure that a command on `queue` would not wait for ever. `name` takes an event's index.
pub fn prepare_wait(
    events: &[cl_event],
    name: &dyn Fn(usize) -> String,
    queue: cl_command_queue,
    context: cl_context,
    quirks: &Quirks,
) -> Result<(), Error> {
    for (index, &event) in events.iter().enumerate() {
        let name = || name(index);
        let failed = |call: &'static str, code: i32| {
            let error = Error::driver(DriverError::of(call)(code));
            error.reworded(|cause| format!("{cause} for {}", name()))
        };
        let unanswered = |code: i32| failed("clGetEventInfo", code);
        let handle = |query: u32| get_event_info(event, query).map(|answer| answer.to_ptr());
        let its_queue = handle(CL_EVENT_COMMAND_QUEUE).map_err(unanswered)? as cl_command_queue;
        let is_elsewhere = its_queue != queue;
        if is_elsewhere && handle(CL_EVENT_CONTEXT).map_err(unanswered)? as cl_context != context {
            let message = format!("{} belongs to another `Gpu` or context", name());
            return Err(Error::input(message));
        }
        let status = status_of(event).map_err(unanswered)?;
        // PoCL 3.1 would never start the launch, and 7.1 would run it as if all were well.
        if status < CL_COMPLETE {
            let message = format!("{} has failed, with the status {status}", name());
            return Err(Error::new(ErrorKind::Driver, message).with_code(status));
        }
        // Waiting flushes only the queue that is waited on. A user's event has no queue.
        if status == CL_QUEUED && is_elsewhere && !its_queue.is_null() && !quirks.flushing_waits {
            flush(its_queue).map_err(|code| failed("clFlush", code))?;
        }
    }
    Ok(())
}

/// The length and the address. OpenCL wants an empty list to be null.
#[inline]
pub(super) fn wait_list(events: &[cl_event]) -> (u32, *const cl_event) {
    match events {
        [] => (0, ptr::null()),
        _ => (events.len() as u32, events.as_ptr()),
    }
}

/// Enqueues a command that does nothing, and waits for what a launch would wait for.
///
/// # Safety
/// The queue and the events must be live, and belong to `context`.
pub(super) unsafe fn enqueue_nothing(
    events: &[cl_event],
    queue: cl_command_queue,
    context: cl_context,
) -> Result<Event, i32> {
    // Not a marker: on an out-of-order queue, PoCL's waits for every earlier command, and so does
    // any driver's that has no list.
    let (zero, bytes) = (0u32, size_of::<u32>());
    let (waits, list) = wait_list(events);
    // SAFETY: the fill is as large as the buffer, which the driver keeps until the fill has ended.
    unsafe {
        let scratch = Buffer::<u32>::new(create_buffer(
            context,
            CL_MEM_READ_WRITE,
            bytes,
            ptr::null_mut(),
        )?);
        let pattern = ptr::from_ref(&zero).cast();
        enqueue_fill_buffer(queue, scratch.get(), pattern, bytes, 0, bytes, waits, list)
            .map(Event::new)
    }
}
