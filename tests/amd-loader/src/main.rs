//! Hands a code object to ROCm's real loader, through HIP, which shares it with OpenCL.
//!
//! Usage: `amd-loader HIP_LIBRARY CODE_OBJECT KERNEL...`, with this crate's library preloaded.

use std::ffi::{CStr, CString, c_char, c_void};
use std::{env, fs, ptr};

type Handle = *mut c_void;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let code = fs::read(&arguments[1]).unwrap();
    let text = |text: &str| CString::new(text).unwrap();
    unsafe {
        let hip = libc::dlopen(text(&arguments[0]).as_ptr(), libc::RTLD_NOW);
        assert!(!hip.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        let init: extern "C" fn(u32) -> i32 =
            std::mem::transmute(libc::dlsym(hip, c"hipInit".as_ptr()));
        let load: extern "C" fn(*mut Handle, *const u8) -> i32 =
            std::mem::transmute(libc::dlsym(hip, c"hipModuleLoadData".as_ptr()));
        let find: extern "C" fn(*mut Handle, Handle, *const c_char) -> i32 =
            std::mem::transmute(libc::dlsym(hip, c"hipModuleGetFunction".as_ptr()));
        assert_eq!(init(0), 0, "the runtime offers no device");
        let (mut module, mut kernel) = (ptr::null_mut(), ptr::null_mut());
        match load(&mut module, code.as_ptr()) {
            0 => {
                for name in &arguments[2..] {
                    println!("{name}: {}", find(&mut kernel, module, text(name).as_ptr()));
                }
            }
            status => println!("refused: {status}"),
        }
        // The runtime's own clean-up would wait for a GPU.
        libc::_exit(0);
    }
}
