//! `clbake::Gpu`: finding a device, and safe copies.

use clbake::opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use clbake::{ErrorKind, Gpu, Grid};
use clbake_tests::Driver::{self, Clover, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Run, faulty_driver, in_child};
use std::process::Command;
use std::sync::Barrier;

clbake::cl_program! {
    mod padded {
        sources: [inline("
            typedef struct { char tag; int count; float3 at; short last; } item;
            kernel void bump(global item *items) { items[get_global_id(0)].count += 1; }
        ")],
        local_sizes: [[1]],
    }
}

const REPORTING: &str = "TEST_REPORTS_DEVICES";

/// A process that sees these drivers, and prints what `open` and `all` give. It runs the calling test.
fn reporter(drivers: &[Driver], scratch: &tempfile::TempDir) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let thread = std::thread::current();
    command.args([thread.name().unwrap(), "--exact", "--nocapture"]);
    Driver::show(drivers, scratch.path(), &mut command);
    command.env(REPORTING, "yes");
    command
}

fn reports() -> bool {
    if std::env::var_os(REPORTING).is_none() {
        return false;
    }
    println!("open: {:?}", Gpu::open());
    for (index, gpu) in Gpu::all().unwrap_or_default().iter().enumerate() {
        println!("all {index}: {gpu:?}");
    }
    true
}

#[test]
fn the_variable_chooses_a_device_and_an_empty_platform_is_passed_over() {
    if reports() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let with = |wanted: &str| {
        let mut command = reporter(&[Clover, Oclgrind, Pocl], &scratch);
        command.env("CLBAKE_DEVICE", wanted).succeeds()
    };
    with("").has("open: Ok(Gpu(\"pthread").lacks("all 2");
    with("oclGRIND").has("open: Ok(Gpu(\"Oclgrind");
    with("pocl").has("open: Ok(Gpu(\"pthread");
    for index in ["0", "1"] {
        let said = with(index);
        let listed = said.text.split(&format!("all {index}: ")).nth(1).unwrap();
        said.has(&format!("open: Ok({})", listed.lines().next().unwrap()));
    }
    for wrong in ["2", "no such card"] {
        with(wrong)
            .has(&format!("open: Err(CLBAKE_DEVICE is {wrong:?}"))
            .has("Oclgrind Simulator (Oclgrind)");
    }
}

#[test]
fn with_no_device_the_error_says_what_to_install() {
    if reports() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    reporter(&[], &scratch).succeeds().has("pocl-opencl-icd");
    reporter(&[Clover], &scratch)
        .succeeds()
        .has("pocl-opencl-icd")
        .has("Clover offers no device");
    reporter(&[Pocl], &scratch)
        .env("OPENCL_DYLIB_PATH", faulty_driver())
        .env("FAULT", "platform-error")
        .succeeds()
        .has("clGetDeviceIDs returned CL_OUT_OF_HOST_MEMORY");
    std::fs::write(scratch.path().join("libOpenCL.so.1"), "").unwrap();
    reporter(&[Pocl], &scratch)
        .env("LD_LIBRARY_PATH", scratch.path())
        .succeeds()
        .has("`apt install ocl-icd-libopencl1`")
        .lacks("pocl-opencl-icd");
}

#[test]
fn padded_structs_go_to_the_device_and_back() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let program = padded::PROGRAM.load_on(&gpu, &gpu).unwrap();
        let kernels = padded::Kernels::new(&program).unwrap();
        let item = |count: i32| padded::Item {
            tag: -1,
            count,
            last: 7,
            ..Default::default()
        };
        let items = gpu.buffer(&[item(1), item(2), item(3)]).unwrap();
        let args = padded::BumpArgs { items: &items };
        unsafe { kernels.bump.launch(&gpu, Grid::new([3]), args) }.unwrap();
        assert_eq!(gpu.read(&items).unwrap(), [2, 3, 4].map(item));
        gpu.write(&items, &[9, 8, 7].map(item)).unwrap();
        assert_eq!(gpu.read(&items).unwrap(), [9, 8, 7].map(item));

        // The driver is likely to hand out the same memory again.
        drop(items);
        let zeros = gpu.zeros::<padded::Item>(3).unwrap();
        assert_eq!(gpu.read(&zeros).unwrap(), [padded::Item::default(); 3]);
    });
}

#[test]
fn a_wrong_length_or_another_gpus_buffer_is_a_plain_error() {
    in_child(&[Pocl], &[], |_| {
        let (gpu, other) = (Gpu::open().unwrap(), Gpu::open().unwrap());
        let three = gpu.buffer(&[1, 2, 3]).unwrap();
        let odd_size = unsafe {
            let bytes =
                Buffer::<u8>::create(gpu.context(), CL_MEM_READ_WRITE, 5, std::ptr::null_mut());
            std::mem::transmute::<Buffer<u8>, Buffer<u32>>(bytes.unwrap())
        };
        let refusals = [
            (gpu.buffer::<f32>(&[]).err(), "an empty buffer"),
            (gpu.buffer(&[[0u8; 0]]).err(), "an empty buffer"),
            (gpu.zeros::<f32>(0).err(), "an empty buffer"),
            (
                gpu.zeros::<u32>(usize::MAX / 4 + 2).err(),
                "more bytes than can be counted",
            ),
            (gpu.write(&three, &[]).err(), "0 elements to a buffer of 3"),
            (
                gpu.write(&three, &[0; 2]).err(),
                "2 elements to a buffer of 3",
            ),
            (
                gpu.write(&three, &[0; 4]).err(),
                "4 elements to a buffer of 3",
            ),
            (other.write(&three, &[0; 3]).err(), "another `Gpu`"),
            (other.read(&three).err(), "another `Gpu`"),
            (gpu.read(&odd_size).err(), "5 bytes as elements of 4"),
        ];
        for (error, cause) in refusals {
            let error = error.expect(cause);
            assert_eq!(error.kind(), ErrorKind::Input);
            assert!(error.to_string().contains(cause), "{error}");
        }
        let too_large = gpu.zeros::<u8>(1 << 60).unwrap_err().to_string();
        assert!(too_large.contains("holds at most"), "{too_large}");
        assert_eq!(gpu.read(&three).unwrap(), [1, 2, 3]);
    });
}

#[test]
fn threads_open_their_first_device_at_once() {
    in_child(&[Pocl; 5], &[], |_| {
        let start = Barrier::new(8);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    start.wait();
                    let gpu = Gpu::open().unwrap();
                    assert_eq!(gpu.read(&gpu.buffer(&[5]).unwrap()).unwrap(), [5]);
                });
            }
        });
    });
}

#[test]
fn threads_that_share_a_gpu_and_a_buffer_see_whole_writes() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        let gpu = std::thread::spawn(Gpu::open).join().unwrap().unwrap();
        let shared = gpu.zeros::<u32>(4096).unwrap();
        std::thread::scope(|scope| {
            for own in 0..4 {
                let (gpu, shared) = (&gpu, &shared);
                scope.spawn(move || {
                    for _ in 0..50 {
                        gpu.write(shared, &[own; 4096]).unwrap();
                        let seen = gpu.read(shared).unwrap();
                        assert!(seen.iter().all(|value| *value == seen[0]));
                    }
                });
            }
        });
    });
}

#[test]
fn a_question_mark_converts_an_error_of_opencl3() {
    in_child(&[clbake_tests::Driver::Pocl], &[], |_| {
        let with_bad_flags = || -> Result<(), clbake::Error> {
            Ok(
                clbake::opencl3::command_queue::CommandQueue::create_default(
                    Gpu::open()?.context(),
                    !0,
                )
                .map(drop)?,
            )
        };
        let error = with_bad_flags().unwrap_err();
        assert_eq!(error.kind(), clbake::ErrorKind::Driver);
        assert!(
            error.code().is_some() && error.to_string().contains("returned CL_INVALID_"),
            "{error}"
        );
    });
}
