//! What runs inside a worker.

use crate::compilers::{compile_offline, compile_on_device, list_devices};
use crate::error::Error;
use crate::worker::messages::{ANSWER_FILE, FOLDER_VARIABLE, REQUEST_FILE, WorkerRequest};
use crate::worker::own_process::{exit_now, take_input};
use crate::worker::{Pool, family};
use clbake_entry::publish;
use clbake_syntax::out_dir::{encode_with_checksum, read_checked};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Runs before `main`, and before any constructor of the user's.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
)]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
#[cfg_attr(
    not(any(windows, target_vendor = "apple")),
    unsafe(link_section = ".init_array.00101")
)]
static TAKE_OVER: extern "C" fn() = take_over;

/// The way to a pool: it refers to the constructor, so that no linker drops that.
pub fn start_pool(scratch: PathBuf, limit: Duration) -> Result<Pool, Error> {
    std::hint::black_box(&TAKE_OVER);
    Pool::new(scratch, limit)
}

extern "C" fn take_over() {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE) else {
        return;
    };
    let served = std::panic::catch_unwind(|| {
        // The parent holds the other end for as long as it lives, however it dies.
        let mut pipe = take_input()
            .inspect_err(|error| eprintln!("cannot replace standard input: {error}"))
            .ok()?;
        let own = PathBuf::from(&folder);
        std::thread::spawn(move || {
            let _ = pipe.read(&mut [0]);
            if own.join(REQUEST_FILE).is_file() {
                // Twice, since a compiler may add a file meanwhile. It can add none once the folder is gone.
                let _ = fs::remove_dir_all(&own).or_else(|_| fs::remove_dir_all(&own));
            }
            family::kill_own();
            exit_now(2)
        });
        serve(Path::new(&folder))
    });
    exit_now(if matches!(served, Ok(Some(()))) { 0 } else { 1 })
}

fn serve(folder: &Path) -> Option<()> {
    let answer = match read_checked(&folder.join(REQUEST_FILE))? {
        WorkerRequest::Discover => encode_with_checksum(&list_devices()),
        WorkerRequest::CompileOffline(task, order) => {
            encode_with_checksum(&compile_offline(&task, &order, folder))
        }
        WorkerRequest::Compile(task, identity, step) => {
            encode_with_checksum(&compile_on_device(&task, &identity, &step))
        }
    };
    let written = publish(&folder.join(ANSWER_FILE), &answer);
    written
        .inspect_err(|error| eprintln!("cannot write the answer: {error}"))
        .ok()
}
