//! Notes in a trial's record that the driver crashed, then lets the crash take its course.

pub use system::CrashWatch;

#[cfg(unix)]
mod system {
    use crate::store::crash_guard::CRASHED;
    use std::cell::{Cell, UnsafeCell};
    use std::ffi::{c_int, c_void};
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::{Mutex, PoisonError};
    use std::{mem, ptr};

    const SIGNALS: [c_int; 5] = [
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGILL,
        libc::SIGABRT,
        libc::SIGTRAP,
    ];

    struct Previous {
        action: UnsafeCell<libc::sigaction>,
        /// A handler that took ours for its predecessor could otherwise pass a signal back and forth.
        passed_on: AtomicBool,
    }

    // SAFETY: `action` is written only under `WATCHERS`, before the handler that reads it is installed.
    unsafe impl Sync for Previous {}

    static PREVIOUS: [Previous; SIGNALS.len()] = [const {
        Previous {
            action: UnsafeCell::new(default_action()),
            passed_on: AtomicBool::new(false),
        }
    }; SIGNALS.len()];
    static WATCHERS: Mutex<usize> = Mutex::new(0);

    thread_local! {
        static RECORD: Cell<c_int> = const { Cell::new(-1) };
    }

    const fn default_action() -> libc::sigaction {
        // SAFETY: all zeroes is `SIG_DFL` with no flags.
        unsafe { mem::zeroed() }
    }

    extern "C" fn on_crash(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        let Some(previous) = SIGNALS
            .iter()
            .zip(&PREVIOUS)
            .find_map(|(known, previous)| (*known == signal).then_some(previous))
        else {
            return;
        };
        let default = default_action();
        let next = if previous.passed_on.swap(true, Ordering::Relaxed) {
            &raw const default
        } else {
            previous.action.get()
        };
        // SAFETY: these calls are async-signal-safe, and the system passed a valid `info`.
        unsafe {
            libc::pwrite(RECORD.get(), [CRASHED].as_ptr().cast(), 1, 0);
            libc::sigaction(signal, next, ptr::null_mut());
            // A fault happens again on return, and meets the earlier handler. A sent signal does not.
            if (*info).si_code <= 0 || matches!(signal, libc::SIGABRT | libc::SIGTRAP) {
                libc::raise(signal);
            }
        }
    }

    fn handler() -> usize {
        on_crash as extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) as usize
    }

    fn current_action(signal: c_int) -> libc::sigaction {
        let mut action = default_action();
        // SAFETY: this only reads the disposition.
        unsafe { libc::sigaction(signal, ptr::null(), &mut action) };
        action
    }

    /// Has the handlers in place for as long as any thread is inside a driver's load.
    pub struct CrashWatch(());

    impl CrashWatch {
        pub fn start(record: &File) -> Self {
            RECORD.set(record.as_raw_fd());
            let mut watchers = WATCHERS.lock().unwrap_or_else(PoisonError::into_inner);
            *watchers += 1;
            let mut ours = default_action();
            (ours.sa_sigaction, ours.sa_flags) = (handler(), libc::SA_SIGINFO | libc::SA_ONSTACK);
            for (signal, previous) in SIGNALS
                .into_iter()
                .zip(&PREVIOUS)
                .filter(|_| *watchers == 1)
            {
                let current = current_action(signal);
                if current.sa_sigaction != handler() {
                    previous.passed_on.store(false, Ordering::Relaxed);
                    // SAFETY: the handler that reads `action` is not installed, and is sound for any signal.
                    unsafe {
                        previous.action.get().write(current);
                        libc::sigaction(signal, &ours, ptr::null_mut());
                    }
                }
            }
            Self(())
        }
    }

    impl Drop for CrashWatch {
        fn drop(&mut self) {
            RECORD.set(-1);
            let mut watchers = WATCHERS.lock().unwrap_or_else(PoisonError::into_inner);
            *watchers -= 1;
            for (signal, previous) in SIGNALS.into_iter().zip(&PREVIOUS) {
                // A handler that the driver installed meanwhile stays.
                if *watchers == 0 && current_action(signal).sa_sigaction == handler() {
                    // SAFETY: this restores what `start` found.
                    unsafe { libc::sigaction(signal, previous.action.get(), ptr::null_mut()) };
                }
            }
        }
    }
}

/// Without signals, a crash counts as an unexplained death.
#[cfg(not(unix))]
mod system {
    pub struct CrashWatch(());

    impl CrashWatch {
        pub fn start(_: &std::fs::File) -> Self {
            Self(())
        }
    }

    impl Drop for CrashWatch {
        fn drop(&mut self) {}
    }
}
