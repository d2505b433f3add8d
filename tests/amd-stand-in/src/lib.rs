//! Stands in for AMD's kernel driver, just enough for ROCm to offer one GPU. Nothing runs on it.
//!
//! `AMD_CHIP` is the chip's version as the kernel reports it, such as 110000 for gfx1100, and
//! `AMD_TOPOLOGY` an empty folder.
#![allow(non_snake_case, clippy::missing_safety_doc)]

mod requests;
mod topology;

use libc::{c_char, c_int, c_ulong, c_void};
use std::ffi::CStr;
use std::sync::atomic::{AtomicI32, Ordering};

/// The descriptor that stands for `/dev/kfd`.
static KERNEL_DRIVER: AtomicI32 = AtomicI32::new(-1);

macro_rules! real {
    ($name:literal as $type:ty) => {
        std::mem::transmute::<*mut c_void, $type>(libc::dlsym(libc::RTLD_NEXT, $name.as_ptr()))
    };
}

/// A device's file is only ever mapped, so sparse memory serves.
fn device_file() -> c_int {
    unsafe {
        let descriptor = libc::memfd_create(c"gpu".as_ptr(), 0);
        libc::ftruncate(descriptor, 1 << 40);
        descriptor
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    match unsafe { CStr::from_ptr(path) }.to_bytes() {
        b"/dev/kfd" => {
            KERNEL_DRIVER.store(device_file(), Ordering::SeqCst);
            KERNEL_DRIVER.load(Ordering::SeqCst)
        }
        name if name.starts_with(b"/dev/dri/") => device_file(),
        _ => unsafe {
            real!(c"open" as extern "C" fn(*const c_char, c_int, c_int) -> c_int)(path, flags, mode)
        },
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void {
    unsafe {
        let path = topology::redirect(CStr::from_ptr(path));
        real!(c"fopen" as extern "C" fn(*const c_char, *const c_char) -> *mut c_void)(
            path.as_ptr(),
            mode,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn opendir(path: *const c_char) -> *mut c_void {
    unsafe {
        let path = topology::redirect(CStr::from_ptr(path));
        real!(c"opendir" as extern "C" fn(*const c_char) -> *mut c_void)(path.as_ptr())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, data: *mut u8) -> c_int {
    if descriptor != KERNEL_DRIVER.load(Ordering::SeqCst) {
        return unsafe {
            real!(c"ioctl" as extern "C" fn(c_int, c_ulong, *mut u8) -> c_int)(
                descriptor, request, data,
            )
        };
    }
    unsafe { requests::answer(request as u8, data) };
    0
}

// The rest hides libdrm, whose handle here is simply the descriptor.

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_device_initialize(
    descriptor: c_int,
    major: *mut u32,
    minor: *mut u32,
    handle: *mut usize,
) -> c_int {
    unsafe { (*major, *minor, *handle) = (3, 57, descriptor as usize) };
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_deinitialize(_: usize) -> c_int {
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_get_fd(handle: usize) -> c_int {
    unsafe { libc::dup(handle as c_int) }
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(_: usize) -> *const c_char {
    c"Stand-in".as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_query_gpu_info(_: usize, info: *mut [u32; 4]) -> c_int {
    let family = match topology::chip() / 10_000 {
        9 => 141,
        10 => 143,
        11 => 145,
        _ => 152,
    };
    // The chip's number and two revisions come first.
    unsafe { *info = [0, 0, 1, family] };
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn drmOpenRender(_: c_int) -> c_int {
    device_file()
}

#[unsafe(no_mangle)]
pub extern "C" fn drmClose(_: c_int) -> c_int {
    0
}
