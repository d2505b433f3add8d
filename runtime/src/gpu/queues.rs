//! Which queues belong to a `Gpu`, so that a launch is followed however it was given the queue.

use super::command_log::CommandLog;
use opencl3::types::cl_command_queue;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

/// By the queue's address.
static LOGS: RwLock<BTreeMap<usize, CommandLog>> = RwLock::new(BTreeMap::new());

pub fn register(queue: cl_command_queue, log: &CommandLog) {
    let mut logs = LOGS.write().unwrap_or_else(PoisonError::into_inner);
    logs.insert(queue as usize, log.clone());
}

/// Call it before the queue is released, since the next queue may get its address.
pub fn unregister(queue: cl_command_queue) {
    let mut logs = LOGS.write().unwrap_or_else(PoisonError::into_inner);
    logs.remove(&(queue as usize));
}

pub fn log_of(queue: cl_command_queue) -> Option<CommandLog> {
    let logs = LOGS.read().unwrap_or_else(PoisonError::into_inner);
    logs.get(&(queue as usize)).cloned()
}
