//! Wraps the real OpenCL loader and the C library, to cause the faults that they won't on demand.
//!
//! `FAULT` names the fault, and `FAULT_LOG` a file that gets a line for each call of interest. Load
//! it with `OPENCL_DYLIB_PATH` for a driver's faults, and with `LD_PRELOAD` for a file system's.
#![allow(non_snake_case, clippy::missing_safety_doc)]

mod file_system;
mod host;
mod opencl;

use std::io::Write;

fn fault() -> String {
    std::env::var("FAULT").unwrap_or_default()
}

fn log(event: &str) {
    if let Some(path) = std::env::var_os("FAULT_LOG") {
        let mut file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap();
        file.write_all(format!("{event} {}\n", std::process::id()).as_bytes())
            .unwrap();
    }
}

/// Defines a function that hides the real one, which its body can call as `real`.
macro_rules! wrap {
    ($library:expr, fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty, |$real:ident| $body:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $output {
            let $real = || unsafe {
                let found = libc::dlsym($library, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<*mut libc::c_void, unsafe extern "C" fn($($type),*) -> $output>(found)($($argument),*)
            };
            $body
        }
    };
}
use wrap;
