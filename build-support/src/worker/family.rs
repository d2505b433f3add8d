//! A worker and all that it starts, such as a compiler and its linker, end together.

use std::process::{Child, Command};

/// Makes the command's process the head of a process group.
#[cfg(unix)]
pub fn start_own(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// `head` was started by way of [`start_own`].
#[cfg(unix)]
pub fn kill(head: &Child) {
    kill_group_of(head.id());
}

/// For a worker whose parent is gone. It ends the worker too.
#[cfg(unix)]
pub fn kill_own() {
    kill_group_of(std::process::id());
}

#[cfg(unix)]
fn kill_group_of(head: u32) {
    // SAFETY: `killpg` has no preconditions. It fails where that process heads no group.
    unsafe { libc::killpg(head as libc::pid_t, libc::SIGKILL) };
}

#[cfg(not(unix))]
pub fn start_own(_command: &mut Command) {}

#[cfg(not(unix))]
pub fn kill(head: &Child) {
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &head.id().to_string()])
        .output();
}

/// On Windows, Ctrl-C reaches all that share the console.
#[cfg(not(unix))]
pub fn kill_own() {}
