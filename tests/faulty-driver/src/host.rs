//! A host whose threads resume from page faults, as a virtual machine's do.

use crate::log;
use std::sync::atomic::{AtomicPtr, Ordering};

const PAGE: usize = 4096;
static GUARDED: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());

extern "C" fn resume(_: libc::c_int) {
    unsafe { libc::mprotect(GUARDED.load(Ordering::SeqCst), PAGE, libc::PROT_WRITE) };
}

pub fn install_handler() {
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let page = libc::mmap(std::ptr::null_mut(), PAGE, libc::PROT_NONE, flags, -1, 0);
        GUARDED.store(page, Ordering::SeqCst);
        libc::signal(libc::SIGSEGV, resume as extern "C" fn(libc::c_int) as usize);
    }
}

/// Faults three times, and makes sure that the host's own handler is the one in place.
pub fn fault_and_resume() {
    let page = GUARDED.load(Ordering::SeqCst);
    for _ in 0..3 {
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut current);
            assert_eq!(
                current.sa_sigaction,
                resume as extern "C" fn(libc::c_int) as usize
            );
            libc::mprotect(page, PAGE, libc::PROT_NONE);
            page.cast::<u8>().write_volatile(1);
        }
        log("resumed");
    }
}
