//! Keeps a driver from hanging a worker's process, as it loads and as it ends.

use std::fs::File;
use std::io;

/// Takes the parent's pipe off standard input, and leaves an empty input there.
///
/// A thread of the worker waits on that pipe. On Windows, a DLL that asks about its standard input
/// while it loads would wait behind that thread.
#[cfg(unix)]
pub fn take_input() -> io::Result<File> {
    use std::os::fd::{AsFd, AsRawFd};
    let pipe = io::stdin().as_fd().try_clone_to_owned()?;
    let empty = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing owns standard input's.
    if unsafe { libc::dup2(empty.as_raw_fd(), libc::STDIN_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(pipe.into())
}

#[cfg(windows)]
pub fn take_input() -> io::Result<File> {
    use std::os::windows::io::AsHandle;
    let pipe = io::stdin().as_handle().try_clone_to_owned()?;
    // SAFETY: the name ends in a NUL, and the process has no other thread yet. The C library and
    // the system each keep a standard input, and a DLL may ask either.
    let is_replaced = unsafe {
        let empty = windows::_open(c"NUL".as_ptr(), windows::O_RDONLY);
        empty >= 0
            && windows::_dup2(empty, 0) == 0
            && windows::SetStdHandle(windows::STD_INPUT_HANDLE, windows::_get_osfhandle(0)) != 0
    };
    if !is_replaced {
        return Err(io::Error::last_os_error());
    }
    Ok(pipe.into())
}

/// Skips the drivers' exit handlers, which can hang or crash.
#[cfg(unix)]
pub fn exit_now(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// `ExitProcess` would run the handler of each DLL.
#[cfg(windows)]
pub fn exit_now(code: i32) -> ! {
    // SAFETY: a process may always end itself.
    unsafe { windows::TerminateProcess(windows::GetCurrentProcess(), code as u32) };
    std::process::abort()
}

#[cfg(windows)]
mod windows {
    use std::ffi::{c_char, c_int};

    pub const O_RDONLY: c_int = 0;
    pub const STD_INPUT_HANDLE: u32 = -10_i32 as u32;

    unsafe extern "C" {
        pub fn _open(path: *const c_char, flags: c_int, ...) -> c_int;
        pub fn _dup2(from: c_int, to: c_int) -> c_int;
        pub fn _get_osfhandle(descriptor: c_int) -> isize;
    }

    #[link(name = "kernel32")]
    unsafe extern "system" {
        pub fn SetStdHandle(which: u32, handle: isize) -> i32;
        pub fn GetCurrentProcess() -> isize;
        pub fn TerminateProcess(process: isize, code: u32) -> i32;
    }
}
