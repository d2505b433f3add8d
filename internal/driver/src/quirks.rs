//! What is special about a driver and can be said as data.

use cl3::types::cl_device_id;
use clbake_data::LogStyle;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Quirks {
    /// Part of its platform's name.
    pub platform: &'static str,
    /// Variables that change the code it makes. A final `*` stands for anything.
    pub code_variables: &'static [&'static str],
    /// Those among them whose value is a file's name, and not a list of options.
    pub file_variables: &'static [&'static str],
    /// Variables that change only which devices it offers.
    pub device_variables: &'static [&'static str],
    /// The variable that moves its own cache.
    pub cache_variable: Option<&'static str>,
    /// What else a worker sets. An empty value removes the variable.
    pub worker_variables: &'static [(&'static str, &'static str)],
    /// Whether asking for a program's binary compiles every kernel.
    pub reading_compiles: bool,
    /// Whether creating a kernel compiles it, and adds nothing to the program's binary.
    pub creating_compiles: bool,
    /// Whether two threads compile sooner than one. Others let one thread compile at a time, or are not measured.
    pub compiles_in_parallel: bool,
    /// Whether launches leave code that the binary of the same program, built again, holds.
    pub launches_add_code: bool,
    /// Whether it cannot be asked about a program that is built for only some of its devices.
    pub needs_every_device_built: bool,
    /// Whether flushing a queue runs all its commands, and so may wait for a user's event.
    pub flushing_waits: bool,
    /// Whether asking for an event's status costs a good part of a launch.
    pub status_is_slow: bool,
    /// Whether an event, and a kernel object, keep a launch's buffers alive after it has ended.
    pub launches_hold_buffers: bool,
    /// Whether it copies ordinary memory on one thread, many times slower than pinned memory, and
    /// keeps a new buffer's first values on the host until the buffer is used.
    pub copies_need_staging: bool,
    /// For one that two threads cannot call at once. It takes a live device of that driver.
    pub make_thread_safe: Option<fn(cl_device_id)>,
    /// How its own devices' names start, and the processor of the machines that have them. A process
    /// for another processor, which the system translates, has binaries of its own.
    pub native_processor: Option<(&'static str, &'static str)>,
    /// The nanoseconds of one tick of its own devices' profiling clock, as a fraction.
    pub native_tick: (u64, u64),
    /// A version that many of its releases report, and how the names of their libraries start.
    pub unchanging_version: Option<(&'static str, &'static [&'static str])>,
    /// What it puts before the name of a kernel that is named like a built-in function.
    pub renaming_prefix: &'static str,
    /// Kernels that it lists although no source has them.
    pub phantom_kernels: &'static [&'static str],
    /// The first version that can be asked about the arguments of an offline compiler's kernel. Earlier ones crash.
    pub tells_offline_arguments_since: Option<&'static str>,
    pub log_style: LogStyle,
}

impl Quirks {
    pub const NONE: Self = Self {
        platform: "",
        code_variables: &[],
        file_variables: &[],
        device_variables: &[],
        cache_variable: None,
        worker_variables: &[],
        reading_compiles: false,
        creating_compiles: false,
        compiles_in_parallel: false,
        launches_add_code: false,
        needs_every_device_built: false,
        flushing_waits: false,
        status_is_slow: false,
        launches_hold_buffers: false,
        copies_need_staging: false,
        make_thread_safe: None,
        native_processor: None,
        native_tick: (1, 1),
        unchanging_version: None,
        renaming_prefix: "",
        phantom_kernels: &[],
        tells_offline_arguments_since: None,
        log_style: LogStyle::CLANG,
    };

    /// The time between two of a device's profiling counters.
    pub fn duration(&self, device_name: &str, ticks: u64) -> Duration {
        let (nanoseconds, per) = match self.native_processor {
            Some((devices, _)) if device_name.starts_with(devices) => self.native_tick,
            _ => (1, 1),
        };
        Duration::from_nanos(ticks.saturating_mul(nanoseconds) / per)
    }
}
