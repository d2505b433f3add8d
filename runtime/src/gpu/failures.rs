//! The commands that failed on any stream of one `Gpu`, and which streams have been told.
//!
//! What a read depends on cannot be known, since the host can order two streams too. So every
//! stream is told once of each failure that came before its read.

use super::profile::{Direction, KernelName};
use crate::{Error, ErrorKind};
use std::collections::VecDeque;
use std::fmt;
use std::thread::ThreadId;

/// Threads that never read must not add up.
const MAX_FAILURES: usize = 1024;

/// Counts what happens on all the streams. A stream is known by the moment when it was made.
pub type Moment = u64;

#[derive(Clone, Copy)]
pub enum QueuedWork {
    Launch(KernelName),
    /// It runs nothing, so it is not timed.
    EmptyLaunch(KernelName),
    /// With its bytes.
    Copy(Direction, usize),
    Wait,
}

#[derive(Clone, Copy)]
pub struct EnqueuedCommand {
    pub command: QueuedWork,
    pub thread: ThreadId,
    pub at: Moment,
}

#[derive(Default)]
pub struct Failures {
    now: Moment,
    all: VecDeque<FailedCommand>,
}

/// The first that failed of one thread's commands, since a stream was last told.
struct FailedCommand {
    first: EnqueuedCommand,
    status: i32,
    /// How many more failed after it.
    later: usize,
    reports: Vec<FailureReport>,
}

/// The first time that one stream was told.
struct FailureReport {
    stream: Moment,
    at: Moment,
    has_reached_own_thread: bool,
}

impl Failures {
    pub fn tick(&mut self) -> Moment {
        self.now += 1;
        self.now
    }

    #[cold]
    pub fn note(&mut self, failed: EnqueuedCommand, status: i32) {
        let is_untold = |known: &&mut FailedCommand| {
            known.first.thread == failed.thread && known.reports.is_empty()
        };
        if let Some(known) = self.all.iter_mut().find(is_untold) {
            known.later += 1;
            if failed.at < known.first.at {
                (known.first, known.status) = (failed, status);
            }
            return;
        }
        if self.all.len() == MAX_FAILURES {
            self.all.pop_front();
        }
        self.all.push_back(FailedCommand {
            first: failed,
            status,
            later: 0,
            reports: Vec::new(),
        });
    }

    /// Fails if a read on `stream` that was enqueued at `read_at` has something to learn.
    pub fn report(
        &mut self,
        stream: Moment,
        read_at: Moment,
        reader: ThreadId,
    ) -> Result<(), Error> {
        let now = self.tick();
        let (mut first, mut count): (Option<(EnqueuedCommand, i32)>, usize) = (None, 0);
        for failure in &mut self.all {
            if failure.tell(stream, read_at, reader, now) {
                count += 1 + failure.later;
                if first.is_none_or(|(known, _)| failure.first.at < known.at) {
                    first = Some((failure.first, failure.status));
                }
            }
        }
        let Some((EnqueuedCommand { command, .. }, status)) = first else {
            return Ok(());
        };
        let mut message =
            format!("{command} failed after it was enqueued, with the status {status}");
        if count > 1 {
            message += &format!(", and so did {} more after it", count - 1);
        }
        Err(Error::new(ErrorKind::Driver, message)
            .with_code(status)
            .dropout())
    }
}

impl FailedCommand {
    /// Whether it is news to this read. If so, it is none to later ones.
    fn tell(&mut self, stream: Moment, read_at: Moment, reader: ThreadId, now: Moment) -> bool {
        let is_stream_newer = self.reports.first().is_some_and(|first| first.at < stream);
        if read_at < self.first.at || is_stream_newer {
            return false;
        }
        let is_own_thread = reader == self.first.thread;
        let Some(report) = self.reports.iter_mut().find(|one| one.stream == stream) else {
            self.reports.push(FailureReport {
                stream,
                at: now,
                has_reached_own_thread: is_own_thread,
            });
            return true;
        };
        // A download that was under way by then may be as stale as the first.
        let is_news = read_at < report.at || is_own_thread && !report.has_reached_own_thread;
        report.has_reached_own_thread |= is_own_thread;
        is_news
    }
}

impl fmt::Display for QueuedWork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(name) | Self::EmptyLaunch(name) => {
                write!(f, "a launch of `{}`", name.kernel)
            }
            Self::Copy(direction, _) => write!(f, "a copy {direction}"),
            Self::Wait => f.write_str("a wait for an event"),
        }
    }
}
