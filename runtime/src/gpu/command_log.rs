//! Follows a `Gpu`'s typed launches and transfers to their end, so that a read can tell of one that failed.
//!
//! A queue does not remember: on most drivers, a read that comes after the failure succeeds.

use super::failures::{EnqueuedCommand, Failures, Moment, QueuedWork};
use super::followed_event::FollowedEvent;
use super::journal::Journal;
use super::profiler::Profiler;
use super::shared_device::SharedDevice;
use crate::Error;
use cl3::command_queue::flush;
use cl3::event::{CL_COMPLETE, wait_for_events};
use clbake_driver::Quirks;
use opencl3::event::Event;
use opencl3::types::cl_command_queue;
use std::collections::VecDeque;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// After so many commands, those that have ended are let go of.
const SWEEP_EVERY: usize = 32;
/// A sweep leaves so many of the latest alone, which seldom have.
const TOO_RECENT: usize = 4;
/// After so many commands of which none has ended, the driver may be waiting for a flush.
const FLUSH_EVERY: usize = 1024;

/// One stream's view of the log that all streams share.
#[derive(Clone)]
pub struct CommandLog {
    stream: Moment,
    quirks: &'static Quirks,
    all: Arc<Mutex<AllStreams>>,
    /// The address of the queue's context.
    pub context: usize,
    /// For the stream of a tuner's trials.
    pub journal: Option<Arc<Journal>>,
}

#[derive(Default)]
struct AllStreams {
    streams: Vec<StreamLog>,
    failures: Failures,
}

struct StreamLog {
    id: Moment,
    /// The oldest first.
    under_way: VecDeque<(FollowedEvent, EnqueuedCommand)>,
    commands_since_an_end: usize,
    profiler: Option<Arc<Profiler>>,
    /// A stream that was dropped stays until its commands have ended.
    is_open: bool,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}

impl CommandLog {
    pub fn new(
        sibling: Option<&Self>,
        device: &SharedDevice,
        profiler: Option<Arc<Profiler>>,
    ) -> Self {
        let all = sibling.map_or_else(Arc::default, |sibling| sibling.all.clone());
        let mut log = Self {
            stream: 0,
            quirks: device.quirks,
            context: device.context.get() as usize,
            all,
            journal: None,
        };
        let mut all = log.lock();
        let id = all.failures.tick();
        all.streams.push(StreamLog {
            id,
            under_way: VecDeque::with_capacity(2 * SWEEP_EVERY),
            commands_since_an_end: 0,
            profiler,
            is_open: true,
        });
        drop(all);
        log.stream = id;
        log
    }

    fn lock(&self) -> MutexGuard<'_, AllStreams> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes note of a command that has just been enqueued on this stream's queue.
    pub fn follow(&self, queue: cl_command_queue, command: QueuedWork, event: &Event) -> Moment {
        let thread = this_thread();
        let mut all = self.lock();
        let AllStreams { streams, failures } = &mut *all;
        let at = failures.tick();
        let Some(stream) = streams.iter_mut().find(|stream| stream.id == self.stream) else {
            return at;
        };
        stream.add(
            EnqueuedCommand {
                command,
                thread,
                at,
            },
            event,
            self.quirks,
            failures,
        );
        let waited = stream.commands_since_an_end;
        drop(all);
        if waited > 0 && waited.is_multiple_of(FLUSH_EVERY) && !self.quirks.flushing_waits {
            // A queue that cannot be flushed fails the next read too.
            let _ = flush(queue);
        }
        at
    }

    /// For a read that has ended. `enqueued_at` is its moment, unless it blocked.
    pub fn check(&self, enqueued_at: Option<Moment>, device: &str) -> Result<(), Error> {
        let mut all = self.lock();
        all.settle();
        let read_at = enqueued_at.unwrap_or_else(|| all.failures.tick());
        let news = all.failures.report(self.stream, read_at, this_thread());
        news.map_err(|error| {
            error.reworded(|cause| {
                format!("cannot read on {device}, as the data may be stale: {cause}")
            })
        })
    }

    /// Waits for what is under way on all streams. A failure is for [`Self::check`] to tell.
    pub fn wait_for_all(&self) {
        let mut events = Vec::new();
        for stream in &self.lock().streams {
            events.extend(
                stream
                    .under_way
                    .iter()
                    .filter_map(|(event, _)| event.share()),
            );
        }
        for event in events {
            let _ = event.wait();
        }
    }

    /// Lets go of all that has ended, and adds it to the profile.
    pub fn settle(&self) {
        self.lock().settle();
    }

    pub fn close(&self) {
        let mut all = self.lock();
        for stream in &mut all.streams {
            stream.is_open &= stream.id != self.stream;
        }
        all.settle();
    }
}

impl AllStreams {
    fn settle(&mut self) {
        self.streams.retain_mut(|stream| {
            stream.settle_all(&mut self.failures);
            stream.is_open || !stream.under_way.is_empty()
        });
    }
}

impl StreamLog {
    fn add(
        &mut self,
        enqueued: EnqueuedCommand,
        event: &Event,
        quirks: &Quirks,
        failures: &mut Failures,
    ) {
        // A profile needs the event after the command has ended.
        let is_profiling = self.profiler.is_some();
        match FollowedEvent::new(event, quirks.launches_hold_buffers && !is_profiling) {
            Ok(event) => self.under_way.push_back((event, enqueued)),
            Err(code) => failures.note(enqueued, code),
        }
        self.commands_since_an_end += 1;
        if quirks.launches_hold_buffers && is_profiling {
            while self.settle(0, failures) {}
        } else if self.commands_since_an_end.is_multiple_of(SWEEP_EVERY) {
            if quirks.status_is_slow && !is_profiling {
                self.settle_together();
            }
            while self.under_way.len() > TOO_RECENT && self.settle(0, failures) {}
        }
    }

    fn settle_all(&mut self, failures: &mut Failures) {
        // Threads need not record their commands in the queue's order, but each one's are in it.
        let (mut index, mut waiting) = (0, None);
        while let Some(thread) = self
            .under_way
            .get(index)
            .map(|(_, enqueued)| enqueued.thread)
        {
            if waiting == Some(thread) || !self.settle(index, failures) {
                (index, waiting) = (index + 1, Some(thread));
            }
        }
    }

    /// Lets go of all but the latest commands with two calls, if they have all ended well.
    fn settle_together(&mut self) {
        let Some((event, late)) = self.under_way.iter().nth_back(TOO_RECENT) else {
            return;
        };
        if event.status() != CL_COMPLETE {
            return;
        }
        // One thread's commands are in the queue's order, so the wait is over at once.
        let earlier = self.under_way.range(..self.under_way.len() - TOO_RECENT);
        let of_its_thread = earlier.take_while(|(_, enqueued)| enqueued.thread == late.thread);
        let (mut events, mut count) = ([ptr::null_mut(); 4 * SWEEP_EVERY], 0);
        for (slot, event) in events
            .iter_mut()
            .zip(of_its_thread.map_while(|(event, _)| event.kept()))
        {
            (*slot, count) = (event.get(), count + 1);
        }
        if count > 0 && wait_for_events(&events[..count]).is_ok() {
            self.under_way.drain(..count);
            self.commands_since_an_end = 0;
        }
    }

    /// Lets go of a command if it has ended, and says whether it has.
    fn settle(&mut self, index: usize, failures: &mut Failures) -> bool {
        let Some((event, enqueued)) = self.under_way.get(index) else {
            return false;
        };
        match (event.status(), &self.profiler, event.kept()) {
            (1.., ..) => return false,
            (status @ ..=-1, ..) => failures.note(*enqueued, status),
            (_, Some(profiler), Some(event)) => match enqueued.command {
                QueuedWork::Launch(name) => profiler.add_launch(name, event),
                QueuedWork::Copy(direction, bytes) => {
                    profiler.add_copy(direction, bytes, profiler.time_of(event))
                }
                QueuedWork::EmptyLaunch(_) | QueuedWork::Wait => {}
            },
            _ => {}
        }
        self.commands_since_an_end = 0;
        self.under_way.remove(index);
        true
    }
}
