//! Streams, transfers, and the example `frames`.

use clbake::opencl3::event::{Event, create_user_event, set_user_event_status};
use clbake::{ErrorKind, Gpu, Grid};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::in_child;
use frames::{Pixel, filter, process};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, layout) }
    }
}

fn resident_kib() -> usize {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    4 * pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
}

/// Checks every pixel, and calls `watch` with each frame's number.
fn stream(gpu: &Gpu, pixels: u32, count: usize, mut watch: impl FnMut(usize)) {
    let pixel = |frame: usize, place: usize| ((frame * 7919 + place) as u32).to_le_bytes();
    let (mut made, mut seen) = (0, 0);
    let source = |frame: &mut [Pixel]| {
        for (place, value) in frame.iter_mut().enumerate() {
            *value = pixel(made, place);
        }
        made += 1;
    };
    let sink = |frame: &[Pixel]| {
        for (place, [r, g, b, a]) in frame.iter().enumerate() {
            assert_eq!([!r, !g, !b, *a], pixel(seen, place));
        }
        watch(seen);
        seen += 1;
    };
    process(gpu, pixels, count, source, sink).unwrap();
    assert_eq!(seen, count);
}

#[test]
fn frames_come_out_right_and_in_order_on_threads_that_share_a_gpu() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        std::thread::scope(|scope| {
            for count in [2, 20, 25] {
                let own = gpu.stream().unwrap();
                scope.spawn(move || stream(&own, 101, count, |_| {}));
            }
        });
    });
}

fn ten_thousand_frames_take_no_more_memory() {
    let gpu = Gpu::open().unwrap();
    let (mut early, mut late) = ((0, 0), (0, 0));
    stream(&gpu, 64, 11_000, |frame| match frame {
        999 => early = (resident_kib(), ALLOCATIONS.get()),
        10_999 => (late.1, late.0) = (ALLOCATIONS.get(), resident_kib()),
        _ => {}
    });
    // A leak of one event in each frame would be several times this.
    assert!(late.0 < early.0 + 512, "{early:?} grew to {late:?}");
    // There each command gets a callback.
    if !gpu.name().contains("llvmpipe") {
        assert_eq!(late.1, early.1, "the loop allocates");
    }
}

#[test]
fn memory_stays_flat_over_ten_thousand_frames() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        ten_thousand_frames_take_no_more_memory()
    });
}

fn a_transfer_outlives_all_else() {
    let values = Vec::from_iter(0..1 << 20);
    let gpu = Gpu::open().unwrap();
    let (side, buffer) = (gpu.stream().unwrap(), gpu.buffer(&values).unwrap());
    let download = || {
        side.download(&buffer, gpu.pinned::<u32>(values.len()).unwrap())
            .unwrap()
    };
    drop(download());
    std::mem::forget(download());
    let (last, mut kept) = (download(), gpu.pinned::<u32>(8).unwrap());
    drop((buffer, side, gpu));
    assert!(*last.wait().unwrap() == values);
    kept.fill(3);
    assert_eq!(*kept, [3; 8]);
}

#[test]
fn a_transfer_may_be_dropped_or_forgotten_and_may_outlive_its_gpu_and_buffer() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        a_transfer_outlives_all_else()
    });
}

fn every_stream_learns_of_a_failed_launch() {
    let gpu = Gpu::open().unwrap();
    let kernels = filter::Kernels::new(&filter::PROGRAM.load(&gpu).unwrap()).unwrap();
    let [compute, side, other] = [(); 3].map(|()| gpu.stream().unwrap());
    let (input, output) = (&gpu.zeros(64).unwrap(), &gpu.zeros(64).unwrap());
    let launch_after = |gate: &Event| {
        let args = filter::NegativeArgs {
            input,
            output,
            pixels: 64,
        };
        unsafe {
            kernels
                .negative
                .launch(&compute, Grid::new([64]).after([gate]), args)
        }
        .unwrap()
    };
    let gate = || Event::new(create_user_event(gpu.context().get()).unwrap());
    let download = || side.download(output, gpu.pinned(64).unwrap()).unwrap();
    let names_it = |error: Option<clbake::Error>| {
        let error = error.unwrap();
        assert_eq!(error.kind(), ErrorKind::Driver);
        assert!(
            error.to_string().contains("launch of `negative`"),
            "{error}"
        );
    };

    // No call waits for the gate, and the download waits for the launch.
    let opens = gate();
    side.wait_for(&launch_after(&opens)).unwrap();
    let waiting = download();
    set_user_event_status(opens.get(), 0).unwrap();
    assert_eq!(waiting.wait().unwrap()[63], [255, 255, 255, 0]);

    // Here only the host puts the downloads after the launch.
    let (earlier, fails) = (download(), gate());
    let launched = launch_after(&fails);
    set_user_event_status(fails.get(), -5).unwrap();
    let _ = launched.wait();
    let (first, second) = (download(), download());
    assert!(side.wait_for(&launched).is_err());
    drop(compute);
    earlier.wait().unwrap();
    names_it(first.wait().err());
    names_it(second.wait().err());
    download().wait().unwrap();
    names_it(other.read_at(output, 0, &mut [[0; 4]]).err());
    other.read(output).unwrap();
    gpu.stream().unwrap().read(output).unwrap();
}

fn a_download_that_waits_behind_a_failing_launch_names_it() {
    let gpu = Gpu::open().unwrap();
    let kernels = filter::Kernels::new(&filter::PROGRAM.load(&gpu).unwrap()).unwrap();
    let (side, input, output) = (
        gpu.stream().unwrap(),
        &gpu.zeros(64).unwrap(),
        &gpu.zeros(64).unwrap(),
    );
    let gate = Event::new(create_user_event(gpu.context().get()).unwrap());
    let args = filter::NegativeArgs {
        input,
        output,
        pixels: 64,
    };
    let launched = unsafe {
        kernels
            .negative
            .launch(&gpu, Grid::new([64]).after([&gate]), args)
    };
    side.wait_for(&launched.unwrap()).unwrap();
    let waiting = side.download(output, gpu.pinned(64).unwrap()).unwrap();
    set_user_event_status(gate.get(), -5).unwrap();
    let error = waiting.wait().unwrap_err();
    assert!(
        error.to_string().contains("launch of `negative`"),
        "{error}"
    );
}

#[test]
fn a_failed_launch_is_reported_on_any_stream() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        every_stream_learns_of_a_failed_launch();
        a_download_that_waits_behind_a_failing_launch_names_it();
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn streams_work_on_nvidia() {
    let gpu = Gpu::open().unwrap();
    assert!(gpu.name().contains("NVIDIA"));
    stream(&gpu, 1920 * 1080, 12, |_| {});
    a_transfer_outlives_all_else();
    ten_thousand_frames_take_no_more_memory();
    every_stream_learns_of_a_failed_launch();
    a_download_that_waits_behind_a_failing_launch_names_it();
}
