//! New memory that is all about to be written. A fault for each page would take longer than the writing.

/// Where pages are larger, or Linux is older than 5.14, the advice fails and does no harm.
#[cfg(target_os = "linux")]
const PAGE: usize = 4096;

pub fn zeros(length: usize) -> Vec<u8> {
    let bytes = vec![0; length];
    map_at_once(&bytes);
    bytes
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn map_at_once<T>(values: &[T]) {
    // Less than this seldom gets new pages.
    #[cfg(target_os = "linux")]
    if size_of_val(values) >= 128 << 10 {
        advise(
            values.as_ptr().cast(),
            size_of_val(values),
            libc::MADV_POPULATE_WRITE,
        );
    }
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn prefer_huge_pages<T>(values: &[T]) {
    // Less than this may hold no whole one.
    #[cfg(target_os = "linux")]
    if size_of_val(values) >= 4 << 20 {
        advise(
            values.as_ptr().cast(),
            size_of_val(values),
            libc::MADV_HUGEPAGE,
        );
    }
}

#[cfg(target_os = "linux")]
fn advise(start: *const u8, length: usize, advice: i32) {
    let skipped = start.addr().wrapping_neg() % PAGE;
    let pages = start.wrapping_add(skipped).cast_mut().cast();
    // SAFETY: the pages are within the caller's slice, and their contents do not change.
    unsafe { libc::madvise(pages, (length - skipped) / PAGE * PAGE, advice) };
}
