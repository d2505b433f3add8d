//! Tells a failure that may not happen again from a compiler's verdict on the program.

/// In lower case: what compilers and linkers print when they crash, or run out of room.
const SIGNS: [&str; 22] = [
    "please submit a bug report",
    "stack dump",
    "segmentation fault",
    "bus error",
    "due to signal",
    "internal compiler error",
    "unable to execute command",
    "error while loading shared libraries",
    "no space left",
    "quota exceeded",
    "file too large",
    "file size limit",
    "input/output error",
    "io failure",
    "read-only file system",
    "permission denied",
    "temporary file",
    "too many open files",
    "resource temporarily unavailable",
    "out of memory",
    "cannot allocate memory",
    "bad_alloc",
];

/// Whether a compiler's words are about its machine, and say nothing of the program.
pub fn is_transient_failure(printed: &str) -> bool {
    let printed = printed.trim().to_lowercase();
    // A compiler that was killed says nothing at all.
    printed.ends_with("its compiler says:") || SIGNS.iter().any(|sign| printed.contains(sign))
}
