//! Which queues belong to a `Gpu`, so that a launch is followed however it was given the queue.

use super::command_log::CommandLog;
use opencl3::types::cl_command_queue;
use std::sync::{PoisonError, RwLock};

/// Each with its queue's address. A program has few.
static LOGS: RwLock<Vec<(usize, CommandLog)>> = RwLock::new(Vec::new());

pub fn register(queue: cl_command_queue, log: &CommandLog) {
    let mut logs = LOGS.write().unwrap_or_else(PoisonError::into_inner);
    logs.retain(|(known, _)| *known != queue as usize);
    logs.push((queue as usize, log.clone()));
}

/// Call it before the queue is released, since the next queue may get its address.
pub fn unregister(queue: cl_command_queue) {
    let mut logs = LOGS.write().unwrap_or_else(PoisonError::into_inner);
    logs.retain(|(known, _)| *known != queue as usize);
}

pub fn log_of(queue: cl_command_queue) -> Option<CommandLog> {
    let logs = LOGS.read().unwrap_or_else(PoisonError::into_inner);
    let (_, log) = logs.iter().find(|(known, _)| *known == queue as usize)?;
    Some(log.clone())
}
