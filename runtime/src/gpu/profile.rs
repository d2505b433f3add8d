//! How long a `Gpu`'s typed launches and copies took.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

/// A kernel of a declared program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelName {
    pub program: &'static str,
    pub kernel: &'static str,
}

/// What [`Gpu::profile`](crate::Gpu::profile) gives. Its `Display` is a table.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    kernels: HashMap<KernelName, KernelTime>,
    copies: Vec<CopyTime>,
}

/// Where a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host: writes, uploads, and the values of a new buffer or image.
    ToDevice,
    /// From the device: reads and downloads.
    ToHost,
    /// From one buffer to another.
    OnDevice,
}

/// All copies in one direction. Their time leaves out the wait for earlier work.
#[derive(Clone, Copy, Debug)]
pub struct CopyTime {
    direction: Direction,
    calls: u64,
    bytes: u64,
    total: Duration,
}

/// One kernel's launches, timed by the driver from each one's start on the device to its end.
#[derive(Clone, Copy, Debug)]
pub struct KernelTime {
    name: KernelName,
    calls: u64,
    total: Duration,
}

impl Profile {
    pub(super) fn add_launch(&mut self, name: KernelName, duration: Duration) {
        let time = self.kernels.entry(name).or_insert(KernelTime {
            name,
            calls: 0,
            total: Duration::ZERO,
        });
        time.calls += 1;
        time.total += duration;
    }

    pub(super) fn add_copy(&mut self, direction: Direction, bytes: usize, duration: Duration) {
        let known = self
            .copies
            .iter()
            .position(|time| time.direction == direction);
        let index = known.unwrap_or(self.copies.len());
        if known.is_none() {
            self.copies.push(CopyTime {
                direction,
                calls: 0,
                bytes: 0,
                total: Duration::ZERO,
            });
        }
        let time = &mut self.copies[index];
        time.calls += 1;
        time.bytes += bytes as u64;
        time.total += duration;
    }

    /// The directions in which anything was copied.
    pub fn copies(&self) -> &[CopyTime] {
        &self.copies
    }

    /// Those that were launched, the one with the most time first.
    pub fn kernels(&self) -> Vec<KernelTime> {
        let mut kernels = Vec::from_iter(self.kernels.values().copied());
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

impl CopyTime {
    /// Where they went.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// How many have ended well.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The bytes of them all.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The time of them all.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// Their rate.
    pub fn bytes_per_second(&self) -> f64 {
        self.bytes as f64 / self.total.as_secs_f64()
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ToDevice => "to the device",
            Self::ToHost => "to the host",
            Self::OnDevice => "on the device",
        })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels = self.kernels();
        let width = kernels
            .iter()
            .map(|time| time.name().len())
            .fold("to the device".len(), usize::max);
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
        if !self.copies.is_empty() {
            let [calls, total, megabytes, rate] = ["calls", "total", "MB", "GB/s"];
            write!(
                f,
                "\n\n{:width$} {calls:>9} {total:>10} {megabytes:>10} {rate:>9}",
                "copies"
            )?;
        }
        for time in &self.copies {
            let (direction, calls, total) = (time.direction, time.calls, time.total);
            let (megabytes, rate) = (time.bytes as f64 / 1e6, time.bytes_per_second() / 1e9);
            write!(
                f,
                "\n{direction:width$} {calls:>9} {total:>10.2?} {megabytes:>10.1} {rate:>9.1}"
            )?;
        }
        Ok(())
    }
}
