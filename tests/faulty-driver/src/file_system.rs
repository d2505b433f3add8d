//! A file system's faults, on clbake's own files and PoCL's libraries only.

use crate::{fault, log, wrap};
use libc::{RTLD_NEXT, c_char, c_int, c_void};
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering};

fn is_clbake_file(descriptor: c_int) -> bool {
    std::fs::read_link(format!("/proc/self/fd/{descriptor}"))
        .is_ok_and(|path| path.to_string_lossy().contains(".clbake"))
}

fn fail<T: From<i8>>(code: c_int) -> T {
    unsafe { *libc::__errno_location() = code };
    T::from(-1)
}

/// Under `kill-at-N`, does `last_act` and dies at the Nth change to clbake's files.
fn count_change(last_act: impl FnOnce()) {
    static CHANGES: AtomicUsize = AtomicUsize::new(1);
    if fault() == format!("kill-at-{}", CHANGES.fetch_add(1, Ordering::Relaxed)) {
        last_act();
        unsafe { libc::raise(libc::SIGKILL) };
    }
}

fn count_change_to(path: *const c_char) {
    if unsafe { CStr::from_ptr(path) }
        .to_string_lossy()
        .contains(".clbake")
    {
        count_change(|| {});
    }
}

fn is_library_on_slow_disk(path: *const c_char) -> bool {
    unsafe { CStr::from_ptr(path) }.to_bytes().ends_with(b".so") && fault() == "slow-disk"
}

// Each answer is out of date by another time when it arrives, which opens every race between writers.
wrap!(RTLD_NEXT, fn access(path: *const c_char, mode: c_int) -> c_int, |real| {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let answer = real();
    if answer != 0 && is_library_on_slow_disk(path) {
        unsafe { libc::usleep((CALLS.fetch_add(1, Ordering::Relaxed) % 8 * 1000) as u32) };
        return fail(libc::ENOENT);
    }
    answer
});

wrap!(RTLD_NEXT, fn remove(path: *const c_char) -> c_int, |real| {
    let status = real();
    if is_library_on_slow_disk(path) {
        log("removed");
        unsafe { libc::usleep(20_000) };
    }
    status
});

wrap!(RTLD_NEXT, fn flock(descriptor: c_int, operation: c_int) -> c_int, |real| {
    if fault() == "no-locks" { fail(libc::ENOLCK) } else { real() }
});

wrap!(RTLD_NEXT, fn write(descriptor: c_int, bytes: *const c_void, length: usize) -> isize, |real| {
    if descriptor > 2 && is_clbake_file(descriptor) {
        if fault() == "full-disk" {
            return fail(libc::ENOSPC);
        }
        count_change(|| unsafe {
            libc::syscall(libc::SYS_write, descriptor, bytes, std::process::id() as usize * 7919 % (length + 1));
        });
    }
    real()
});

wrap!(RTLD_NEXT, fn rename(from: *const c_char, to: *const c_char) -> c_int, |real| {
    count_change_to(to);
    real()
});

wrap!(RTLD_NEXT, fn unlink(path: *const c_char) -> c_int, |real| {
    count_change_to(path);
    real()
});
