//! What one vendor's offline compiler has to provide.

use super::search::{Installed, Search};
use crate::worker::Toolchain;
use clbake_data::ReportedKernel;
use clbake_driver::Quirks;
use clbake_driver::finishing::Failure;
use clbake_entry::{KernelFigures, Payload};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Catalogue {
    /// As a list of targets spells it.
    pub name: &'static str,
    /// Part of the name of its driver's platform.
    pub platform: &'static str,
    /// What its name alone stands for, the oldest first.
    pub usual: &'static [&'static str],
    /// Those that have to be named.
    pub others: &'static [&'static str],
    pub how_to_install: &'static str,
    /// What its compiler says of an option that it does not take.
    pub refusals_of_options: &'static [&'static str],
    /// For reading its logs, and hiding its phantom kernels.
    pub quirks: &'static Quirks,
}

impl Catalogue {
    pub fn architectures(&self) -> impl Iterator<Item = &'static str> {
        self.usual.iter().chain(self.others).copied()
    }
}

/// One run of a compiler.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub toolchain: &'a Toolchain,
    pub architecture: &'a str,
    pub source: &'a str,
    pub options: &'a [String],
    /// Macros of the compiler's own to take away.
    pub undefined: &'a [String],
    /// Whether only the kernels are wanted, and no code.
    pub is_probe: bool,
    /// For its files.
    pub folder: &'a Path,
}

pub struct ChipCode {
    pub kernels: Vec<ReportedKernel>,
    /// `None` for a probe.
    pub payload: Option<Payload>,
    pub figures: Vec<KernelFigures>,
    pub log: String,
}

impl ChipCode {
    pub fn probe(kernels: Vec<ReportedKernel>, log: String) -> Self {
        Self {
            kernels,
            payload: None,
            figures: Vec::new(),
            log,
        }
    }
}

pub enum CompileError {
    /// With the log of a compiler that did not succeed, for whatever reason.
    Rejected(String),
    /// The source is sound, but its code does not link, or exceeds a limit of the chip.
    Objections(Vec<Objection>),
    Other(Failure),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Objection {
    /// The kernel, function or variable that it is about.
    pub name: Option<String>,
    pub message: String,
}

impl Objection {
    /// About the first name that the message has in single quotes.
    pub fn quoting(message: &str) -> Self {
        Self {
            name: message.split('\'').nth(1).map(String::from),
            message: message.into(),
        }
    }

    pub fn undefined(name: &str) -> Self {
        Self::quoting(&format!("'{name}' is used, and is defined nowhere"))
    }
}

impl From<Failure> for CompileError {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}

impl From<std::io::Error> for CompileError {
    fn from(error: std::io::Error) -> Self {
        Self::Other(Failure::Broke(error.to_string()))
    }
}

pub trait OfflineVendor: Sync {
    fn catalogue(&self) -> &'static Catalogue;

    fn find(&self, search: &Search<'_>) -> Installed;

    /// Where a compiler would appear that is installed later. Cargo walks each at every build, so
    /// they are files, or small folders.
    fn places_to_watch(&self, search: &Search<'_>) -> Vec<PathBuf>;

    /// What a target needs of a compiler, beyond knowing its name.
    fn needs_of(&self, _architecture: &str) -> Option<String> {
        None
    }

    /// A target that goes with this one, to serve later devices that have no code of their own.
    fn fallback_for(&self, _architecture: &str) -> Option<String> {
        None
    }

    /// Whether the compiler treats an option as the driver does.
    fn honours(&self, option: &str) -> bool;

    /// The macros that differ between the devices of one target, and that no query tells.
    fn varying_macros(&self, _options: &[String]) -> Vec<&'static str> {
        Vec::new()
    }

    /// The macros that its compiler defines, and some of its drivers do not.
    fn disputed_macros(&self, _architecture: &str) -> Vec<String> {
        Vec::new()
    }

    /// The oldest driver that can be given code with these options, if they ask for a newer one.
    fn least_driver_for(&self, _options: &[String]) -> Option<&'static str> {
        None
    }

    /// The OpenCL version of the devices, if the compiler's `__OPENCL_VERSION__` is not simply that.
    fn device_version(&self) -> Option<u32> {
        None
    }

    /// Runs inside a worker.
    fn compile(&self, invocation: Invocation<'_>) -> Result<ChipCode, CompileError>;
}

/// The options of the standard that every vendor's compiler knows.
pub fn is_standard_option(option: &str) -> bool {
    const KNOWN: &str = "-w -Werror -cl-opt-disable -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations \
        -cl-finite-math-only -cl-fast-relaxed-math -cl-denorms-are-zero -cl-single-precision-constant \
        -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0";
    KNOWN.split(' ').any(|known| known == option)
}

/// The three numbers in a text such as `[ 4, 2, 1 ]` or `!{i32 4, i32 2, i32 1}`.
pub fn work_group_in(text: &str) -> Option<[usize; 3]> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let numbers: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
    numbers.try_into().ok()
}

/// Runs a compiler in `folder`, and returns what it printed. The worker's own time limit covers it.
pub fn run_compiler(command: &mut Command, folder: &Path) -> Result<String, CompileError> {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is safe to call between fork and exec. It ends the compiler with its worker.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    // Its temporary files go with the folder, however it ends.
    let output = command.current_dir(folder).env("TMPDIR", folder).output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
    match output.status.code() {
        Some(0) => Ok(printed),
        Some(_) => Err(CompileError::Rejected(printed)),
        None => Err(Failure::Crashed(format!("the compiler crashed ({})", output.status)).into()),
    }
}
