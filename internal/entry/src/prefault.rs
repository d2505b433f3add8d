//! Memory to unpack a binary into.

/// Zeros that are all about to be written.
pub fn zeros(length: usize) -> Vec<u8> {
    let bytes = vec![0; length];
    #[cfg(target_os = "linux")]
    map_at_once(&bytes);
    bytes
}

/// A fault for each new page takes longer than the unpacking.
#[cfg(target_os = "linux")]
fn map_at_once(bytes: &[u8]) {
    /// Where pages are larger, or Linux is older than 5.14, the call fails and does no harm.
    const PAGE: usize = 4096;
    /// Less than this seldom gets new pages.
    const LEAST: usize = 128 << 10;
    if bytes.len() >= LEAST {
        let pages = &bytes[bytes.as_ptr().addr().wrapping_neg() % PAGE..];
        let (start, length) = (pages.as_ptr().cast_mut().cast(), pages.len() / PAGE * PAGE);
        // SAFETY: the pages are within `bytes`, and their contents do not change.
        unsafe { libc::madvise(start, length, libc::MADV_POPULATE_WRITE) };
    }
}
