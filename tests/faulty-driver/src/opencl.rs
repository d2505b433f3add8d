//! A driver's faults.

use crate::{fault, log, wrap};
use libc::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

type Handle = *mut c_void;

const INVALID_BINARY: i32 = -42;
const INVALID_VALUE: i32 = -30;
const OUT_OF_HOST_MEMORY: i32 = -6;
const PLATFORM_NAME: u32 = 0x0902;
const PROGRAM_NUM_DEVICES: u32 = 0x1162;
const PROGRAM_BINARY_SIZES: u32 = 0x1165;
const PROGRAM_BINARIES: u32 = 0x1166;
const PROGRAM_NUM_KERNELS: u32 = 0x1167;
const PROGRAM_KERNEL_NAMES: u32 = 0x1168;
const PROGRAM_BUILD_LOG: u32 = 0x1183;
const DIRECTIVES: &str = "\ncargo:rustc-cfg=injected\rcargo::rustc-cfg=injected\ncargo::error=injected\n\"]*/ compile_error!(\"injected\"); \\";

static HAS_TAKEN_A_BINARY: AtomicBool = AtomicBool::new(false);

// Depending on the loader makes every function that is not wrapped here resolve to its own.
#[link(name = "libOpenCL.so.1", kind = "dylib", modifiers = "+verbatim")]
unsafe extern "C" {
    fn clUnloadCompiler() -> i32;
}

#[unsafe(no_mangle)]
pub static KEEP_LOADER: unsafe extern "C" fn() -> i32 = clUnloadCompiler;

fn loader() -> Handle {
    unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW) }
}

/// Logs the stage, then does what `crash-STAGE`, `abort-STAGE`, `exit-STAGE`, `hang-STAGE` or `chatter` asks.
fn reach(stage: &str) {
    log(stage);
    match fault().strip_suffix(stage) {
        Some("crash-") => unsafe { std::ptr::dangling_mut::<u8>().write_volatile(1) },
        Some("abort-") => std::process::abort(),
        Some("exit-") => std::process::exit(1),
        Some("hang-") => std::thread::sleep(std::time::Duration::from_secs(600)),
        _ if fault() == "host-faults" && stage == "discovery" => crate::host::install_handler(),
        _ if fault() == "host-faults" && stage == "binary" => crate::host::fault_and_resume(),
        _ if fault() == "read-input" => drop(std::io::stdin().read_line(&mut String::new())),
        _ if fault() == "chatter" => println!("{DIRECTIVES}"),
        _ => {}
    }
}

wrap!(loader(), fn clGetPlatformIDs(room: u32, platforms: Handle, count: Handle) -> i32, |real| {
    reach("discovery");
    real()
});

wrap!(loader(), fn clGetDeviceIDs(platform: Handle, kind: u64, room: u32, devices: Handle, count: Handle) -> i32, |real| {
    if fault() == "platform-error" { OUT_OF_HOST_MEMORY } else { real() }
});

wrap!(loader(), fn clCreateProgramWithSource(context: Handle, count: u32, texts: Handle, lengths: Handle, status: *mut i32) -> Handle, |real| {
    reach("source");
    real()
});

wrap!(loader(), fn clCreateProgramWithBinary(context: Handle, count: u32, devices: Handle, lengths: Handle, binaries: Handle, each: Handle, status: *mut i32) -> Handle, |real| {
    reach("binary");
    HAS_TAKEN_A_BINARY.store(true, Ordering::SeqCst);
    if fault() != "refuse-binary" {
        return real();
    }
    unsafe { *status = INVALID_BINARY };
    std::ptr::null_mut()
});

wrap!(loader(), fn clCreateKernel(program: Handle, name: Handle, status: Handle) -> Handle, |real| {
    log("kernel");
    real()
});

wrap!(loader(), fn clGetProgramInfo(program: Handle, name: u32, room: usize, value: *mut u8, size: Handle) -> i32, |real| {
    if name == PROGRAM_BINARIES {
        reach("read");
    }
    match (&*fault(), name) {
        ("empty-binary", PROGRAM_BINARIES) => 0,
        ("empty-binary", PROGRAM_BINARY_SIZES) if !value.is_null() => {
            unsafe { value.write_bytes(0, room) };
            0
        }
        ("opencl-1.1", PROGRAM_NUM_KERNELS | PROGRAM_KERNEL_NAMES) => INVALID_VALUE,
        ("two-rusticl-devices", PROGRAM_BINARY_SIZES | PROGRAM_BINARIES) => {
            let mut devices = 0u32;
            unsafe { clGetProgramInfo(program, PROGRAM_NUM_DEVICES, 4, (&raw mut devices).cast(), std::ptr::null_mut()) };
            if devices > 1 { std::process::abort() } else { real() }
        }
        _ => real(),
    }
});

wrap!(loader(), fn clGetPlatformInfo(platform: Handle, name: u32, room: usize, value: *mut u8, size: *mut usize) -> i32, |real| {
    match (&*fault(), name) {
        ("two-rusticl-devices", PLATFORM_NAME) => unsafe { answer("rusticl\0", room, value, size) },
        ("named-nvidia", PLATFORM_NAME) => unsafe { answer("NVIDIA CUDA\0", room, value, size) },
        _ => real(),
    }
});

/// Answers a query with `text`.
unsafe fn answer(text: &str, room: usize, value: *mut u8, size: *mut usize) -> i32 {
    if value.is_null() {
        unsafe { *size = text.len() };
    } else {
        unsafe { value.copy_from(text.as_ptr(), room.min(text.len())) };
    }
    0
}

wrap!(loader(), fn clGetProgramBuildInfo(program: Handle, device: Handle, name: u32, room: usize, value: *mut u8, size: *mut usize) -> i32, |real| {
    if fault() != "chatter" || name != PROGRAM_BUILD_LOG {
        return real();
    }
    let text = format!("input.cl:2:1: warning: \rcargo:rustc-cfg=injected\0{DIRECTIVES}");
    unsafe { answer(&text, room, value, size) }
});

wrap!(loader(), fn clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocks: u32, offset: usize, size: usize, host: *mut u8, waits: u32, events: Handle, event: Handle) -> i32, |real| {
    let status = real();
    if fault() == "wrong-result" && blocks != 0 && HAS_TAKEN_A_BINARY.load(Ordering::SeqCst) {
        unsafe { *host ^= 1 };
    }
    status
});
