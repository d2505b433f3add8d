//! The types that can be copied to a device and back.

/// A type that holds only numbers, so that whatever a kernel stores in it is a value of it.
///
/// Integers, floats, arrays of them, and every type that [`cl_program!`](crate::cl_program) makes
/// from a C type have it. So does `half::f16`, with the feature `half`.
///
/// # Safety
/// Any bytes at all must make a valid value: the type holds no reference, pointer, `bool`, `char`
/// or Rust enum, and keeps no invariant. It may have padding, which clbake never reads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to or from a device",
    note = "use a number, an array of numbers, or a type that `cl_program!` made from a C type"
)]
pub unsafe trait Plain: Copy + 'static {
    /// Tells apart the C types that `cl_program!` makes.
    #[doc(hidden)]
    const C_TYPE: u64 = 0;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: any bytes make a number.
        unsafe impl Plain for $number {}
    )*};
}
numbers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16);

// SAFETY: an array holds nothing but its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

#[doc(hidden)]
pub const fn zeroed<T: Plain>() -> T {
    // SAFETY: any bytes make a `T`.
    unsafe { std::mem::zeroed() }
}
