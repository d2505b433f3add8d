//! What runs inside a worker.

use super::{ANSWER, FOLDER_VARIABLE, REQUEST, Task, WorkerRequest};
use clbake_driver::vendor::{Failure, Output, Step, Want};
use clbake_driver::{
    BuildLog, Compiled, Context, DriverError, Identity, all_devices, publish, summarise,
};
use clbake_source::Spliced;
use clbake_syntax::out_dir::{read_sealed, seal};
use std::ffi::c_void;
use std::io::Read;
use std::path::Path;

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

/// Refers to the constructor, so that no linker drops it.
pub fn keep_constructor() {
    std::hint::black_box(&TAKE_OVER);
}

extern "C" fn take_over() {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE) else {
        return;
    };
    let served = std::panic::catch_unwind(|| {
        // The parent holds the other end for as long as it lives, however it dies.
        std::thread::spawn(|| {
            let _ = std::io::stdin().read(&mut [0]);
            exit_now(2)
        });
        serve(Path::new(&folder))
    });
    exit_now(if matches!(served, Ok(Some(()))) { 0 } else { 1 })
}

/// Skips the drivers' exit handlers, which can hang or crash.
fn exit_now(code: i32) -> ! {
    #[cfg(unix)]
    // SAFETY: `_exit` has no preconditions.
    unsafe {
        libc::_exit(code)
    }
    #[cfg(not(unix))]
    std::process::exit(code)
}

fn serve(folder: &Path) -> Option<()> {
    let answer = match read_sealed(&folder.join(REQUEST))? {
        WorkerRequest::Discover => seal(
            &all_devices()
                .into_iter()
                .filter_map(|device| Identity::of(device).ok())
                .collect::<Vec<_>>(),
        ),
        WorkerRequest::Compile(task, identity, step) => {
            let device = all_devices()
                .into_iter()
                .find(|device| Identity::of(*device).is_ok_and(|found| found == identity));
            seal(&device.map(|device| compile(&task, device, &identity, &step)))
        }
    };
    publish(&folder.join(ANSWER), &answer)
        .inspect_err(|error| eprintln!("cannot write the answer: {error}"))
        .ok()
}

fn compile(
    task: &Task,
    device: *mut c_void,
    identity: &Identity,
    step: &Step,
) -> Result<Output, Failure> {
    let broke = |error: DriverError| Failure::Broke(error.to_string());
    let context = Context::new(device).map_err(broke)?;
    // Compilers write the working folder into debug information. It is left only now, since the
    // driver may have been named by a relative path.
    let _ = std::env::set_current_dir("/");
    let source = if step.binary.is_some() {
        Ok(Spliced::default())
    } else {
        task.tree.splice(&task.defines)
    };
    let source = source.map_err(|diagnostic| {
        Failure::Rejected(BuildLog {
            text: diagnostic.labelled(),
            diagnostics: vec![diagnostic],
        })
    })?;
    let built = match &step.binary {
        Some(binary) => {
            // SAFETY: another worker has just read it from this driver, and a crash here costs a warning.
            unsafe { context.target(device).build_binary(binary, &task.options) }.map_err(broke)?
        }
        None => context
            .target(device)
            .build_source(source.text(), &task.options)
            .map_err(|error| match error {
                _ if error.rejects_source() => {
                    Failure::Rejected(BuildLog::map(&error.log, identity.vendor(), &source))
                }
                _ if error.rejects_options() => Failure::Declined(format!(
                    "the driver refuses the options `{}`",
                    task.options.join(" ")
                )),
                _ => broke(error),
            })?,
    };
    let log = BuildLog::map(&built.log(), identity.vendor(), &source);
    let bytes = match step.want {
        Want::Verdict => Vec::new(),
        Want::Binary => built.binary().map_err(broke)?,
        Want::Entry => {
            let kernels = summarise(&built, Some(&source), &task.options).map_err(broke)?;
            let local_sizes = Some(task.local_sizes.clone());
            let compiled = Compiled {
                name: &task.name,
                program: task.digest,
                identity,
                options: &task.options,
                local_sizes,
                kernels,
                log: log.text.clone(),
            };
            compiled
                .into_entry(built.binary().map_err(broke)?)
                .map_err(|miss| Failure::Declined(miss.to_string()))?
                .bytes()
                .into()
        }
    };
    Ok(Output {
        bytes: bytes.into(),
        log,
    })
}
