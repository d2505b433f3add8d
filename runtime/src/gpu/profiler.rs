//! Gathers the profile of a `Gpu` and its streams.

use super::profile::{Direction, KernelName, Profile};
use super::shared_device::SharedDevice;
use crate::Error;
use clbake_driver::Quirks;
use clbake_entry::{parse_choice, variable};
use opencl3::event::Event;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const VARIABLE: &str = "CLBAKE_PROFILE";

pub struct Profiler {
    profile: Mutex<Profile>,
    quirks: &'static Quirks,
    device_name: String,
    prints_at_its_end: bool,
}

impl Profiler {
    pub fn is_asked_for() -> Result<bool, Error> {
        let choices = [("1", true), ("on", true), ("0", false), ("off", false)];
        let is_on = variable(None, VARIABLE, |text| parse_choice(text, &choices));
        Ok(is_on.map_err(Error::input)? == Some(true))
    }

    pub fn new(device: &SharedDevice, prints_at_its_end: bool) -> Arc<Self> {
        Arc::new(Self {
            profile: Mutex::default(),
            quirks: device.quirks,
            device_name: device.name.clone(),
            prints_at_its_end,
        })
    }

    fn lock(&self) -> MutexGuard<'_, Profile> {
        self.profile.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves it empty.
    pub fn take(&self) -> Profile {
        std::mem::take(&mut self.lock())
    }

    pub fn profile(&self) -> Profile {
        self.lock().clone()
    }

    /// Of a command that has ended.
    pub fn time_of(&self, event: &Event) -> Option<Duration> {
        let (start, end) = (
            event.profiling_command_start().ok()?,
            event.profiling_command_end().ok()?,
        );
        Some(
            self.quirks
                .duration(&self.device_name, end.saturating_sub(start)),
        )
    }

    pub fn add_launch(&self, name: KernelName, event: &Event) {
        match self.time_of(event) {
            Some(time) => self.lock().add_launch(name, time),
            None => log::warn!("the driver has no times for a launch of `{}`", name.kernel),
        }
    }

    pub fn add_copy(&self, direction: Direction, bytes: usize, time: Option<Duration>) {
        match time {
            Some(time) => self.lock().add_copy(direction, bytes, time),
            None => log::warn!("the driver has no times for a copy {direction}"),
        }
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        let profile = self.lock();
        if self.prints_at_its_end && !(profile.kernels().is_empty() && profile.copies().is_empty())
        {
            let report = format!(
                "Typed launches and copies on {}:\n{profile}\n",
                self.device_name
            );
            let _ = io::stderr().write_all(report.as_bytes());
        }
    }
}
