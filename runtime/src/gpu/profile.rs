//! How long a `Gpu`'s typed launches took on the device.

use crate::Error;
use clbake_driver::Quirks;
use clbake_entry::{parse_choice, variable};
use opencl3::event::Event;
use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

const VARIABLE: &str = "CLBAKE_PROFILE";

/// A kernel of a declared program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelName {
    pub program: &'static str,
    pub kernel: &'static str,
}

/// What turns a device's profiling counters into times.
pub struct Clock {
    pub quirks: &'static Quirks,
    pub device_name: String,
}

/// What [`Gpu::profile`](crate::Gpu::profile) gives. Its `Display` is a table.
#[derive(Clone, Debug, Default)]
pub struct Profile(HashMap<KernelName, KernelTime>);

/// One kernel's launches, timed by the driver from each one's start on the device to its end.
#[derive(Clone, Copy, Debug)]
pub struct KernelTime {
    name: KernelName,
    calls: u64,
    total: Duration,
}

impl Profile {
    /// An empty one, if the user asks for any.
    pub(super) fn from_environment() -> Result<Option<Self>, Error> {
        let choices = [("1", true), ("on", true), ("0", false), ("off", false)];
        let is_on = variable(None, VARIABLE, |text| parse_choice(text, &choices));
        Ok((is_on.map_err(Error::input)? == Some(true)).then(Self::default))
    }

    /// `event` is that of a launch that has ended.
    pub(super) fn add(&mut self, name: KernelName, event: &Event, clock: &Clock) {
        let (Ok(start), Ok(end)) = (
            event.profiling_command_start(),
            event.profiling_command_end(),
        ) else {
            return log::warn!("the driver has no times for a launch of `{}`", name.kernel);
        };
        let time = self.0.entry(name).or_insert(KernelTime {
            name,
            calls: 0,
            total: Duration::ZERO,
        });
        time.calls += 1;
        time.total += clock
            .quirks
            .duration(&clock.device_name, end.saturating_sub(start));
    }

    /// Those that were launched, the one with the most time first.
    pub fn kernels(&self) -> Vec<KernelTime> {
        let mut kernels = Vec::from_iter(self.0.values().copied());
        kernels.sort_by_key(|time| (std::cmp::Reverse(time.total), time.name));
        kernels
    }
}

impl KernelTime {
    /// The kernel's name.
    pub fn name(&self) -> &str {
        self.name.kernel
    }

    /// The name of the module whose `Kernels` launched it.
    pub fn program(&self) -> &str {
        self.name.program
    }

    /// How many of its launches have ended well.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The time of them all.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The time of one, on average.
    pub fn mean(&self) -> Duration {
        self.total.div_f64(self.calls as f64)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels = self.kernels();
        let width = kernels
            .iter()
            .map(|time| time.name().len())
            .fold(6, usize::max);
        write!(
            f,
            "{:width$} {:>9} {:>10} {:>10}   program",
            "kernel", "calls", "total", "mean"
        )?;
        for time in kernels {
            let (name, calls, total, mean) = (time.name(), time.calls, time.total, time.mean());
            write!(
                f,
                "\n{name:width$} {calls:>9} {total:>10.2?} {mean:>10.2?}   {}",
                time.program()
            )?;
        }
        Ok(())
    }
}
