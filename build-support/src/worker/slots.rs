//! Limits how many workers run at once, under Cargo's jobserver where there is one.

use jobserver::{Acquired, Client, HelperThread};
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

/// `None` is the token that this process was started with.
type JobToken = Option<Acquired>;

pub struct Slots {
    pub count: usize,
    returned: Sender<JobToken>,
    available: Mutex<Receiver<JobToken>>,
    helper: HelperThread,
}

impl Slots {
    pub fn new() -> io::Result<Self> {
        let jobs = std::env::var("NUM_JOBS")
            .ok()
            .and_then(|jobs| jobs.parse().ok());
        let count = jobs
            .unwrap_or(std::thread::available_parallelism().map_or(1, usize::from))
            .max(1);
        // SAFETY: the descriptors are Cargo's, and the client works on duplicates of them.
        let client = unsafe { Client::from_env_ext(true) }
            .client
            .or_else(|_| Client::new(count - 1))?;
        let (returned, available) = channel();
        let _ = returned.send(None);
        let granted = returned.clone();
        let helper = client.into_helper_thread(move |token| {
            token
                .into_iter()
                .for_each(|token| drop(granted.send(Some(token))))
        })?;
        Ok(Self {
            count,
            returned,
            available: Mutex::new(available),
            helper,
        })
    }

    pub fn with_one<T>(&self, work: impl FnOnce() -> T) -> T {
        let token = {
            let available = self
                .available
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            available.try_recv().ok().or_else(|| {
                self.helper.request_token();
                available.recv().ok()
            })
        };
        let result = work();
        if let Some(None) = token {
            let _ = self.returned.send(None);
        }
        result
    }
}
