//! All that is special about a driver, behind one interface. No file outside this module names a vendor.

mod nvidia;
mod pocl;
mod unfinished;

use crate::{BuildLog, Built, DeviceInContext, Entry, Identity, Miss, Part, Payload};
use cl3::types::cl_device_id;
use clbake_source::{LocalSizes, wire_enum, wire_struct};
use std::borrow::Cow;
use std::path::Path;

pub trait Vendor: Sync {
    /// Part of its platform's name.
    fn platform(&self) -> &'static str;

    /// Variables that change the code it makes. A final `*` stands for anything.
    fn code_variables(&self) -> &'static [&'static str];

    /// Variables that change only which devices it offers.
    fn device_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// The variables that move its own cache into `folder`.
    fn private_cache(&self, _folder: &Path) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What the devices that can share a portable entry have in common.
    fn architecture(&self, _device: cl_device_id) -> Option<String> {
        None
    }

    /// How its binaries are finished, in words.
    fn finishing(&self) -> &'static str {
        "none known: the driver's plain binary"
    }

    fn finishes_local_sizes(&self) -> bool {
        false
    }

    /// Whether asking for a program's binary compiles every kernel.
    fn reading_compiles(&self) -> bool {
        false
    }

    /// Whether creating a kernel compiles it, and adds nothing to the program's binary.
    fn creating_compiles(&self) -> bool {
        false
    }

    /// What it puts before the name of a kernel that is named like a built-in function.
    fn renaming_prefix(&self) -> &'static str {
        ""
    }

    /// Whether its logs count the lines of the whole string.
    fn ignores_line_marks(&self) -> bool {
        false
    }

    /// A line of its log as `file:line:column: severity: message`, if it writes them otherwise.
    fn log_line_in_clang_form(&self, _line: &str) -> Option<String> {
        None
    }

    /// The finishing that needs processes of its own, at build time. Ends with a step that wants an entry.
    fn finish(&self, workers: &dyn Workers, _sizes: &LocalSizes) -> Result<Output, Failure> {
        workers.run(Step::wanting(Want::Entry))
    }

    /// The finishing that can be done within any process.
    fn pack(&self, binary: Vec<u8>, _identity: &Identity, _options: &[String]) -> Payload {
        plain(binary)
    }

    /// One binary that holds the code of these kernels.
    fn binary_for<'e>(&self, entry: &'e Entry, _kernels: &[&str]) -> Result<Cow<'e, [u8]>, Miss> {
        entry.part(entry.labels().next().unwrap_or_default())
    }

    /// Builds the first of the entry's parts that the driver takes.
    ///
    /// # Safety
    /// The entry must fit the device.
    unsafe fn load(&self, entry: &Entry, target: &DeviceInContext) -> Result<Built, Miss> {
        let mut result = Err(Miss::Damaged("it holds no binary"));
        for label in entry.labels() {
            // SAFETY: entries are verified, and the caller vouches that this one fits.
            result = result.or_else(|_| unsafe { build_part(&entry.part(label)?, entry, target) });
        }
        result
    }

    /// Hands over the code of these kernels, if `load` held it back. Failing costs only time.
    ///
    /// # Safety
    /// `load` must have succeeded with the same entry and target.
    unsafe fn load_kernels(&self, _entry: &Entry, _target: &DeviceInContext, _kernels: &[&str]) {}
}

/// # Safety
/// `binary` must come from `entry`, which must fit the device.
unsafe fn build_part(
    binary: &[u8],
    entry: &Entry,
    target: &DeviceInContext,
) -> Result<Built, Miss> {
    // SAFETY: as the caller vouches. Some drivers need the options again.
    unsafe { target.build_binary(binary, &entry.header.options) }
        .map_err(|error| Miss::Refused(error.to_string()))
}

fn plain(binary: Vec<u8>) -> Payload {
    Payload {
        kind: "plain binary".into(),
        parts: vec![Part {
            label: "binary".into(),
            bytes: binary,
            compress: true,
        }],
    }
}

pub fn all() -> impl Iterator<Item = &'static dyn Vendor> {
    let finished: [&'static dyn Vendor; 2] = [&pocl::Pocl, &nvidia::Nvidia];
    finished
        .into_iter()
        .chain(unfinished::KNOWN.iter().map(|vendor| vendor as &dyn Vendor))
}

pub fn of_platform(name: &str) -> &'static dyn Vendor {
    all()
        .find(|vendor| name.contains(vendor.platform()))
        .unwrap_or(&unfinished::UNKNOWN)
}

/// Those of this process's variables that match one of `patterns`, sorted.
pub fn set_variables(patterns: &[&str]) -> Vec<(String, String)> {
    let matches = |name: &str| {
        patterns.iter().any(|pattern| {
            pattern
                .strip_suffix('*')
                .map_or(name == *pattern, |prefix| name.starts_with(prefix))
        })
    };
    let mut set: Vec<(String, String)> = if patterns.iter().any(|pattern| pattern.ends_with('*')) {
        std::env::vars_os()
            .filter_map(|(name, value)| {
                Some((
                    name.into_string().ok().filter(|name| matches(name))?,
                    value.to_string_lossy().into(),
                ))
            })
            .collect()
    } else {
        patterns
            .iter()
            .filter_map(|name| {
                Some((
                    name.to_string(),
                    std::env::var_os(name)?.to_string_lossy().into(),
                ))
            })
            .collect()
    };
    set.sort();
    set
}

/// Fresh processes that build one program on one device, and share one private driver cache.
pub trait Workers: Sync {
    /// Waits for a free processor, then runs the step.
    fn run(&self, step: Step) -> Result<Output, Failure>;
    fn parallelism(&self) -> usize;
    /// How many kernels the source seems to have.
    fn kernels(&self) -> usize;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Verdict,
    Binary,
    Entry,
}
wire_enum!(Want { 0 => Verdict, 1 => Binary, 2 => Entry });

#[derive(Clone, Debug)]
pub struct Step {
    pub variables: Vec<(String, String)>,
    /// To build instead of the source.
    pub binary: Option<Box<[u8]>>,
    pub want: Want,
}
wire_struct!(Step {
    variables,
    binary,
    want
});

impl Step {
    pub fn wanting(want: Want) -> Self {
        Self {
            variables: Vec::new(),
            binary: None,
            want,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    /// What the step wanted.
    pub bytes: Box<[u8]>,
    pub log: BuildLog,
}
wire_struct!(Output { bytes, log });

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The driver's verdict on the source.
    Rejected(BuildLog),
    /// The driver compiles nothing with these options, or hands out no binary. It would do so again.
    Declined(String),
    /// A crash, a time-out or anything else that may not happen again.
    Broke(String),
}
wire_enum!(Failure { 0 => Rejected(log), 1 => Declined(cause), 2 => Broke(cause) });
