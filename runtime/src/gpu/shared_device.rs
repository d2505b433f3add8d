//! What all streams of one `Gpu` share.

use super::discovery::FoundDevice;
use super::failed;
use super::staging::Staging;
use crate::Error;
use clbake_driver::{Quirks, vendor};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use std::sync::{Arc, Mutex, OnceLock};

pub struct SharedDevice {
    /// Made for the first copy that needs it.
    pub staging: Mutex<Option<Staging>>,
    side_queue: OnceLock<Arc<CommandQueue>>,
    pub context: Context,
    pub device: Device,
    pub name: String,
    pub quirks: &'static Quirks,
}

impl SharedDevice {
    pub fn new(found: &FoundDevice) -> Result<Self, Error> {
        let quirks = &vendor::of_platform(&found.platform).quirks;
        if let Some(make_thread_safe) = quirks.make_thread_safe {
            make_thread_safe(found.device.id());
        }
        Ok(Self {
            staging: Mutex::new(None),
            side_queue: OnceLock::new(),
            context: Context::from_device(&found.device).map_err(failed("clCreateContext"))?,
            device: found.device,
            name: found.name.clone(),
            quirks,
        })
    }

    /// For work on memory that no stream knows of, which must not wait for their launches.
    pub fn side_queue(&self) -> Result<&Arc<CommandQueue>, Error> {
        if let Some(queue) = self.side_queue.get() {
            return Ok(queue);
        }
        let queue = CommandQueue::create_default(&self.context, 0)
            .map_err(failed("clCreateCommandQueue"))?;
        Ok(self.side_queue.get_or_init(|| Arc::new(queue)))
    }
}
