//! Holds back Ctrl-C and its kin while there is a temporary folder to remove first.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub struct Interrupt {
    /// Set once a signal has come.
    pub requested: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    pub fn hold_back() -> io::Result<Self> {
        let (requested, signal) = (Arc::default(), Arc::default());
        for number in ending_signals() {
            flag::register_usize(number, Arc::clone(&signal), number as usize)?;
            flag::register(number, Arc::clone(&requested))?;
        }
        Ok(Self { requested, signal })
    }

    /// If a signal has come, runs `clean_up` and ends the process as that signal would have.
    pub fn obey(&self, clean_up: impl FnOnce()) {
        if self.requested.load(Ordering::SeqCst) {
            clean_up();
            let _ = low_level::emulate_default_handler(self.signal.load(Ordering::SeqCst) as c_int);
        }
    }
}

/// Those that are ignored, as under `nohup`, stay so.
#[cfg(unix)]
fn ending_signals() -> Vec<c_int> {
    let is_heeded = |signal: &c_int| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    [SIGINT, SIGTERM, libc::SIGHUP]
        .into_iter()
        .filter(is_heeded)
        .collect()
}

#[cfg(not(unix))]
fn ending_signals() -> Vec<c_int> {
    vec![SIGINT, SIGTERM]
}
