//! Follows a `Gpu`'s typed launches to their end, so that a read can tell of one that failed.
//!
//! A queue does not remember: on most drivers, a read that comes after the failure succeeds.

use super::followed_event::FollowedEvent;
use super::profile::{Clock, KernelName, Profile};
use crate::{Error, ErrorKind};
use cl3::event::{CL_COMPLETE, wait_for_events};
use clbake_driver::Quirks;
use opencl3::event::Event;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// After so many launches, those that have ended are let go of.
const SWEEP_EVERY: usize = 32;
/// A sweep leaves so many of the latest alone, which seldom have.
const TOO_RECENT: usize = 4;
/// After so many launches in which none has ended, the driver may be waiting for a flush.
const FLUSH_EVERY: usize = 1024;
/// One for each thread that has not read since. Threads that never do must not add up.
const MAX_FAILURES: usize = 1024;

pub struct CommandLog(Mutex<State>);

#[derive(Default)]
struct State {
    /// The oldest first.
    under_way: VecDeque<FollowedLaunch>,
    launches_since_an_end: usize,
    failures: VecDeque<FailedLaunch>,
    profile: Option<(Profile, Clock)>,
}

struct FollowedLaunch {
    event: FollowedEvent,
    name: KernelName,
    /// Not if its grid is empty.
    is_timed: bool,
    thread: ThreadId,
}

/// The first launch of one thread that failed.
struct FailedLaunch {
    kernel: &'static str,
    thread: ThreadId,
    status: i32,
    /// How many more of that thread's failed after it.
    later: usize,
    /// Whether another thread's read has told of it.
    is_told: bool,
}

#[derive(PartialEq, Eq)]
pub enum Backlog {
    Moving,
    NeedsFlush,
}

fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}

impl CommandLog {
    pub fn new(profile: Option<(Profile, Clock)>) -> Self {
        Self(Mutex::new(State {
            profile,
            ..State::default()
        }))
    }

    pub fn is_profiling(&self) -> bool {
        self.state().profile.is_some()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(
        &self,
        name: KernelName,
        event: &Event,
        is_timed: bool,
        quirks: &Quirks,
    ) -> Backlog {
        let thread = this_thread();
        let mut state = self.state();
        // A profile needs the event after the launch has ended.
        let is_profiling = state.profile.is_some();
        match FollowedEvent::new(event, quirks.launches_hold_buffers && !is_profiling) {
            Ok(event) => state.under_way.push_back(FollowedLaunch {
                event,
                name,
                is_timed,
                thread,
            }),
            Err(code) => state.note_failure(name.kernel, thread, code),
        }
        state.launches_since_an_end += 1;
        if quirks.launches_hold_buffers && is_profiling {
            while state.settle(0) {}
        } else if state.launches_since_an_end.is_multiple_of(SWEEP_EVERY) {
            if quirks.status_is_slow && !is_profiling {
                state.settle_together();
            }
            while state.under_way.len() > TOO_RECENT && state.settle(0) {}
        }
        let waited = state.launches_since_an_end;
        if waited > 0 && waited.is_multiple_of(FLUSH_EVERY) && !quirks.flushing_waits {
            Backlog::NeedsFlush
        } else {
            Backlog::Moving
        }
    }

    /// Fails once for whichever thread asks next, and once for the thread that made the launch.
    pub fn check(&self) -> Result<(), Error> {
        let mut state = self.state();
        state.settle_all();
        state.take_news()
    }

    /// Of the launches that have ended.
    pub fn profile(&self) -> Profile {
        let mut state = self.state();
        state.settle_all();
        let profile = state.profile.as_ref().map(|(profile, _)| profile.clone());
        profile.unwrap_or_default()
    }
}

impl State {
    fn settle_all(&mut self) {
        // Threads need not record their launches in the queue's order.
        let mut index = 0;
        while index < self.under_way.len() {
            if !self.settle(index) {
                index += 1;
            }
        }
    }

    /// Lets go of all but the latest launches with two calls, if they have all ended well.
    fn settle_together(&mut self) {
        let Some(late) = self.under_way.iter().nth_back(TOO_RECENT) else {
            return;
        };
        if late.event.status() != CL_COMPLETE {
            return;
        }
        // One thread's launches are in the queue's order, so the wait is over at once.
        let earlier = self.under_way.range(..self.under_way.len() - TOO_RECENT);
        let of_its_thread = earlier.take_while(|launch| launch.thread == late.thread);
        let kept = of_its_thread.map_while(|launch| launch.event.kept());
        let events = Vec::from_iter(kept.map(Event::get));
        if !events.is_empty() && wait_for_events(&events).is_ok() {
            self.under_way.drain(..events.len());
            self.launches_since_an_end = 0;
        }
    }

    /// Lets go of a launch if it has ended, and says whether it has.
    fn settle(&mut self, index: usize) -> bool {
        let Some(launch) = self.under_way.get(index) else {
            return false;
        };
        let status = launch.event.status();
        if status > CL_COMPLETE {
            return false;
        }
        self.launches_since_an_end = 0;
        match (self.under_way.remove(index), &mut self.profile) {
            (Some(launch), _) if status < CL_COMPLETE => {
                self.note_failure(launch.name.kernel, launch.thread, status);
            }
            (Some(launch), Some((profile, clock))) if launch.is_timed => {
                if let Some(event) = launch.event.kept() {
                    profile.add(launch.name, event, clock);
                }
            }
            _ => {}
        }
        true
    }

    #[cold]
    fn note_failure(&mut self, kernel: &'static str, thread: ThreadId, status: i32) {
        let mut known = self.failures.iter_mut();
        if let Some(first) = known.find(|failure| failure.thread == thread) {
            first.later += 1;
            first.is_told = false;
            return;
        }
        if self.failures.len() == MAX_FAILURES {
            self.failures.pop_front();
        }
        self.failures.push_back(FailedLaunch {
            kernel,
            thread,
            status,
            later: 0,
            is_told: false,
        });
    }

    fn take_news(&mut self) -> Result<(), Error> {
        let reader = this_thread();
        let is_news = |failure: &&FailedLaunch| !failure.is_told || failure.thread == reader;
        let mut news = self.failures.iter().filter(is_news);
        let Some(first) = news.next() else {
            return Ok(());
        };
        let mut message = format!(
            "a launch of `{}` failed after it was enqueued, with the status {}",
            first.kernel, first.status
        );
        let more = first.later + news.map(|other| 1 + other.later).sum::<usize>();
        if more > 0 {
            message += &format!(", and so did {more} more after it");
        }
        let error = Error::new(ErrorKind::Driver, message).with_code(first.status);
        self.failures.retain_mut(|failure| {
            failure.is_told = true;
            failure.thread != reader
        });
        Err(error)
    }
}
