//! A launch runs, or says that it did not.

use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::event::{Event, create_user_event, set_user_event_status};
use clbake::opencl3::kernel::{ExecuteKernel, Kernel, create_kernel};
use clbake::opencl3::memory::*;
use clbake::opencl3::program::{CL_PROGRAM_BINARY_SIZES, get_program_info};
use clbake::opencl3::types::cl_program;
use clbake::{Error, ErrorKind, Gpu, Grid, Local, Program};
use clbake_tests::Driver::{NewPocl, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Run, Runner, in_child};
use std::path::Path;
use std::time::Duration;
use std::{fs, ptr, thread};

clbake::cl_program! {
    mod sums {
        sources: [inline("
            kernel void add(global int *x, int n) { x[get_global_id(0) - get_global_offset(0)] += n; }
            kernel void negate(global int *x) { x[get_global_id(0)] *= -1; }
            kernel void staged(global int *x, local int *first, local int *second) {
                *first = 3; *second = 4; barrier(CLK_LOCAL_MEM_FENCE); *x = *first + *second;
            }
        ")],
    }

    mod alone { sources: [inline("kernel void one(global int *x) { x[get_global_id(0)] += 1; }")] }

    mod sampling {
        sources: [inline("
            kernel void sample(global float4 *out, read_only image2d_t picture, sampler_t how) {
                *out = read_imagef(picture, how, (int2)(0));
            }
        ")],
    }

    mod counting {
        sources: [inline("
            global int count = 40;
            kernel void bump(void) { count += 1; }
            kernel void fetch(global int *out) { *out = count; }
        ")],
        options: ["-cl-std=CL3.0"],
        devices: ["no device, as PoCL 3.1 has no such variables"],
    }
}

const ITEMS: usize = 64;

/// A `Gpu` with the program `sums`, and a buffer of zeros.
struct Bench {
    gpu: Gpu,
    program: Program,
    kernels: sums::Kernels,
    x: Buffer<i32>,
}

impl Bench {
    fn new() -> Self {
        Self::loading(sums::PROGRAM.builder())
    }

    fn loading(builder: clbake::Builder) -> Self {
        // A hang would otherwise hold up the whole suite.
        unsafe { libc::alarm(300) };
        let gpu = Gpu::open().unwrap();
        let program = builder.load(&gpu).unwrap();
        Self {
            kernels: sums::Kernels::new(&program).unwrap(),
            x: gpu.zeros(ITEMS).unwrap(),
            program,
            gpu,
        }
    }

    fn add(&self, n: i32, grid: Grid<'_, 1>) -> Result<Event, Error> {
        let args = sums::AddArgs { x: &self.x, n };
        unsafe { self.kernels.add.launch(&self.gpu, grid, args) }
    }

    fn negate(&self, grid: Grid<'_, 1>) -> Result<Event, Error> {
        let args = sums::NegateArgs { x: &self.x };
        unsafe { self.kernels.negate.launch(&self.gpu, grid, args) }
    }

    fn add_untyped(&self, kernel: &Kernel, n: i32, local: usize) {
        let mut launch = ExecuteKernel::new(kernel);
        unsafe { launch.set_arg(&self.x).set_arg(&n) };
        launch
            .set_global_work_size(ITEMS)
            .set_local_work_size(local);
        let event = unsafe { launch.enqueue_nd_range(self.gpu.queue()) };
        event.unwrap().wait().unwrap();
    }

    fn first(&self) -> Result<i32, Error> {
        Ok(self.gpu.read(&self.x)?[0])
    }

    fn gate(&self) -> Event {
        Event::new(create_user_event(self.gpu.context().get()).unwrap())
    }

    /// Makes a launch of `negate` fail after it was enqueued.
    fn fail_later(&self) {
        let gate = self.gate();
        let launched = self.negate(all().after([&gate])).unwrap();
        set_user_event_status(gate.get(), -5).unwrap();
        let _ = launched.wait();
    }
}

fn all() -> Grid<'static, 1> {
    Grid::new([ITEMS])
}

fn clean(scratch: &Path) {
    fs::remove_dir_all(scratch.join("pocl")).unwrap();
}

/// Runs `body` while no file can grow.
fn on_a_full_disk(body: impl FnOnce()) {
    let limit = |bytes: u64| unsafe {
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: libc::RLIM_INFINITY,
        };
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    };
    limit(0);
    body();
    limit(libc::RLIM_INFINITY);
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    let is_said = parts.iter().all(|part| error.to_string().contains(part));
    assert!(is_said && error.kind() == kind, "{error}");
}

fn damaged_files_are_written_again(driver: clbake_tests::Driver) {
    fn zero_all(folder: &Path) -> usize {
        let paths = fs::read_dir(folder)
            .unwrap()
            .map(|item| item.unwrap().path());
        let zero = |path: std::path::PathBuf| match path.extension().map(|end| end.to_str()) {
            _ if path.is_dir() => zero_all(&path),
            Some(Some("so" | "bc")) => {
                fs::write(&path, vec![0; fs::read(&path).unwrap().len()]).unwrap();
                1
            }
            _ => 0,
        };
        paths.map(zero).sum()
    }
    let runner = Runner::new(env!("CARGO_BIN_EXE_answer"), driver);
    runner.command().env("SAVE", "1").succeeds();
    for specialise in ["off", "on"] {
        clean(runner.scratch());
        let run = || {
            runner
                .command()
                .env("CLBAKE_SPECIALISE", specialise)
                .succeeds()
        };
        run().has("Cache 42");
        assert!(zero_all(&runner.scratch().join("pocl")) >= 2);
        run().has("Cache 42");
    }
}

#[test]
fn an_unpacked_file_with_its_length_and_other_bytes_is_written_again() {
    damaged_files_are_written_again(Pocl);
}

#[test]
fn an_unpacked_file_with_other_bytes_is_written_again_on_new_pocl() {
    damaged_files_are_written_again(NewPocl);
}

#[test]
fn threads_that_deliver_one_kernel_at_once_never_remove_its_code() {
    let runner = Runner::new(env!("CARGO_BIN_EXE_race"), Pocl);
    let mut racers = runner.with_fault("slow-disk");
    racers.succeeds().has("20 right sums");
    assert_eq!(runner.calls("removed"), 0);
}

fn launches_survive_cleaning(scratch: &Path) {
    let bench = Bench::new();
    assert_eq!(bench.program.builds()[0].why_may_compile(), None);
    clean(scratch);
    let grids = [
        Grid::new([8]).local([8]),
        all().local([8]),
        all().local([4]),
        all().local([4]).offset([3]),
        all(),
    ];
    for (index, grid) in grids.into_iter().enumerate() {
        bench.add(1, grid).unwrap();
        assert_eq!(bench.first().unwrap(), index as i32 + 1);
        clean(scratch);
    }
    bench.add_untyped(&bench.program.kernel("add").unwrap(), 1, 2);
    assert_eq!(bench.first().unwrap(), 6);

    // PoCL keeps the code of 128 kinds of launch open, and looks for an older one's file again.
    let many = bench.gpu.zeros(140).unwrap();
    bench.add(1, all()).unwrap();
    for items in 1..=140 {
        let (grid, args) = (
            Grid::new([items]).local([items]),
            sums::NegateArgs { x: &many },
        );
        unsafe { bench.kernels.negate.launch(&bench.gpu, grid, args) }.unwrap();
    }
    assert_eq!(bench.first().unwrap(), 7);
    clean(scratch);
    bench.add(1, all()).unwrap();
    assert_eq!(bench.first().unwrap(), 8);

    // A program of one kernel has its code from the load on.
    let program = alone::PROGRAM.load(&bench.gpu).unwrap();
    let kernels = alone::Kernels::new(&program).unwrap();
    clean(scratch);
    unsafe {
        kernels
            .one
            .launch(&bench.gpu, all(), alone::OneArgs { x: &bench.x })
    }
    .unwrap();
    assert_eq!(bench.first().unwrap(), 9);
}

#[test]
fn typed_launches_are_right_after_pocls_cache_was_cleaned() {
    in_child(&[Pocl], &[], launches_survive_cleaning);
}

#[test]
fn typed_launches_are_right_after_cleaning_with_pocls_cache_off() {
    in_child(
        &[Pocl],
        &[("POCL_KERNEL_CACHE", "0")],
        launches_survive_cleaning,
    );
}

#[test]
fn code_arrives_although_the_host_has_moved_pocls_cache_too_late() {
    in_child(&[Pocl], &[], |scratch| {
        let _started = Gpu::open().unwrap();
        for (folder, local) in [(scratch.join("missing"), 2), (scratch.into(), 4)] {
            // No other thread of this child reads the environment meanwhile.
            unsafe { std::env::set_var("POCL_CACHE_DIR", folder) };
            clean(scratch);
            let bench = Bench::new();
            bench.add(3, all().local([local])).unwrap();
            assert_eq!(bench.first().unwrap(), 3);
            clean(scratch);
            bench.add(3, all().local([local * 8])).unwrap();
            assert_eq!(bench.first().unwrap(), 6);
        }
        assert!(!scratch.join("missing").exists());
    });
}

fn a_full_disk_is_an_error(scratch: &Path) {
    let bench = Bench::new();
    bench.add(1, all()).unwrap();
    assert_eq!(bench.first().unwrap(), 1);
    clean(scratch);
    on_a_full_disk(|| {
        let cause = "File too large";
        assert_says(bench.negate(all()), ErrorKind::Entry, &["`negate`", cause]);
        assert_says(
            bench.add(1, all().local([2])),
            ErrorKind::Entry,
            &["`add`", cause],
        );
        assert_says(
            bench.program.kernel("staged"),
            ErrorKind::Entry,
            &["`staged`", cause],
        );
        assert_says(bench.program.kernels(), ErrorKind::Entry, &[cause]);
    });
    bench.add(1, all().local([2])).unwrap();
    bench.negate(all()).unwrap();
    assert_eq!(bench.first().unwrap(), -2);
}

#[test]
fn code_that_cannot_be_put_in_place_is_an_error_until_it_can() {
    in_child(&[Pocl], &[], a_full_disk_is_an_error);
}

#[test]
fn cleaning_and_a_full_disk_skip_no_launch_on_new_pocl() {
    in_child(&[NewPocl], &[], |scratch| {
        launches_survive_cleaning(scratch);
        a_full_disk_is_an_error(scratch);
        a_read_tells_of_a_failed_launch();
        a_read_that_waits_behind_a_failing_launch_names_it();

        // Typed launches and raw kernels share the variables, whose initialiser is a file of its own.
        let bench = Bench::new();
        let program = counting::PROGRAM.load(&bench.gpu).unwrap();
        let why = program.builds()[0].why_may_compile();
        assert!(why.unwrap().contains("variables at program scope"));
        let (kernels, one) = (counting::Kernels::new(&program).unwrap(), || Grid::new([1]));
        clean(scratch);
        unsafe {
            let args = counting::FetchArgs { out: &bench.x };
            kernels
                .bump
                .launch(&bench.gpu, one(), counting::BumpArgs {})
                .unwrap();
            let raw = program.kernel("bump").unwrap();
            let mut launch = ExecuteKernel::new(&raw);
            launch
                .set_global_work_size(1)
                .enqueue_nd_range(bench.gpu.queue())
                .unwrap();
            kernels.fetch.launch(&bench.gpu, one(), args).unwrap();
        }
        assert_eq!(bench.first().unwrap(), 42);

        // Between a launch and its start, a cleaner is not stopped, but found out.
        let gate = bench.gate();
        let launched = bench
            .add(1, all().local([16]).offset([1]).after([&gate]))
            .unwrap();
        clean(scratch);
        set_user_event_status(gate.get(), 0).unwrap();
        let _ = launched.wait();
        assert_says(bench.first(), ErrorKind::Driver, &["launch of `add`"]);
    });
}

fn sibling(kernel: &Kernel, name: &std::ffi::CStr) -> Kernel {
    Kernel::new(create_kernel(kernel.program().unwrap() as cl_program, name).unwrap())
}

fn raw_kernels_take_anything(builder: clbake::Builder, scratch: &Path) {
    let bench = Bench::loading(builder);
    let add = bench.program.kernel("add").unwrap();
    let negate = bench.program.kernel("negate").unwrap();
    clean(scratch);
    bench.add_untyped(&add, 5, 8);
    clean(scratch);
    bench.add_untyped(&sibling(&negate, c"add"), 2, 4);
    assert_eq!(bench.first().unwrap(), 7);
    let own = negate.program().unwrap() as cl_program;
    let sizes = get_program_info(own, CL_PROGRAM_BINARY_SIZES).unwrap();
    assert!(sizes.to_vec_size()[0] > 0);
}

#[test]
fn raw_kernels_and_their_siblings_run_after_pocls_cache_was_cleaned() {
    in_child(&[Pocl], &[], |scratch| {
        raw_kernels_take_anything(sums::PROGRAM.builder(), scratch);
        raw_kernels_take_anything(sums::PROGRAM.builder().specialise(true), scratch);
    });
}

#[test]
fn raw_kernels_and_their_siblings_run_after_cleaning_on_new_pocl() {
    in_child(&[NewPocl], &[], |scratch| {
        raw_kernels_take_anything(sums::PROGRAM.builder(), scratch);
    });
}

#[test]
fn a_launch_waits_for_another_queues_event() {
    in_child(&[Rusticl, Pocl, Oclgrind], &[], |_| {
        let bench = Bench::new();
        let other = CommandQueue::create_default(bench.gpu.context(), 0).unwrap();
        let add_there = |grid: Grid<'_, 1>| {
            let args = sums::AddArgs { x: &bench.x, n: 3 };
            unsafe { bench.kernels.add.launch(&other, grid, args) }.unwrap()
        };
        let added = add_there(all());
        bench.negate(all().after([&added])).unwrap();
        assert_eq!(bench.first().unwrap(), -3);

        // The launch must return although the other queue cannot go on yet.
        let gate = bench.gate();
        let added = add_there(all().after([&gate]));
        bench.negate(Grid::new([0]).after([&added])).unwrap();
        set_user_event_status(gate.get(), 0).unwrap();
        assert_eq!(bench.first().unwrap(), 0);
    });
}

#[test]
fn an_empty_grid_waits_for_no_unrelated_launch() {
    in_child(&[Pocl], &[], |_| {
        an_empty_grid_waits_only_for_its_own_events()
    });
}

#[test]
fn an_empty_grid_waits_for_no_unrelated_launch_on_new_pocl() {
    in_child(&[NewPocl], &[], |_| {
        an_empty_grid_waits_only_for_its_own_events()
    });
}

fn an_empty_grid_waits_only_for_its_own_events() {
    let bench = Bench::new();
    let out_of_order = clbake::opencl3::command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let queue = CommandQueue::create_default(bench.gpu.context(), out_of_order).unwrap();
    let add = |grid: Grid<'_, 1>| {
        let args = sums::AddArgs { x: &bench.x, n: 3 };
        unsafe { bench.kernels.add.launch(&queue, grid, args) }.unwrap()
    };
    let (unrelated, own) = (bench.gate(), bench.gate());
    add(all().after([&unrelated]));
    let waiting = add(Grid::new([0]).after([&own]));
    add(Grid::new([0])).wait().unwrap();
    assert_ne!(waiting.command_execution_status().unwrap().0, 0);
    set_user_event_status(own.get(), 0).unwrap();
    waiting.wait().unwrap();
    set_user_event_status(unrelated.get(), 0).unwrap();
    queue.finish().unwrap();
    assert_eq!(bench.first().unwrap(), 3);
}

fn a_read_tells_of_a_failed_launch() {
    let bench = Bench::new();
    bench.fail_later();
    // However many launches come between.
    for _ in 0..300 {
        bench.add(1, all()).unwrap().wait().unwrap();
    }
    assert_says(bench.first(), ErrorKind::Driver, &["launch of `negate`"]);
    assert_eq!(bench.first().unwrap(), 300);

    // Another thread's read does not use up what this one has to learn.
    bench.fail_later();
    let theirs = thread::scope(|scope| scope.spawn(|| bench.first()).join().unwrap());
    assert_says(theirs, ErrorKind::Driver, &["launch of `negate`"]);
    assert_says(bench.first(), ErrorKind::Driver, &["launch of `negate`"]);
    assert_eq!(bench.first().unwrap(), 300);
}

/// Not for PoCL 3.1, which goes on to use the read's event after it has woken the reader.
fn a_read_that_waits_behind_a_failing_launch_names_it() {
    let bench = Bench::new();
    let gate = bench.gate();
    bench.negate(all().after([&gate])).unwrap();
    let read = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(50));
            set_user_event_status(gate.get(), -5).unwrap();
        });
        bench.first()
    });
    assert_says(read, ErrorKind::Driver, &["launch of `negate`"]);
    bench.add(1, all()).unwrap();
    assert_eq!(bench.first().unwrap(), 1);
}

#[test]
fn the_next_read_names_a_launch_that_failed() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        a_read_tells_of_a_failed_launch()
    });
}

#[test]
fn a_launch_that_is_given_the_gpus_queue_is_followed_too() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        let bench = Bench::new();
        let raw = unsafe { clbake::RawQueue::new(bench.gpu.queue().get()) }.unwrap();
        let other = CommandQueue::create_default(bench.gpu.context(), 0).unwrap();
        fn fail_on(queue: &impl clbake::AsQueue, bench: &Bench) -> Result<i32, Error> {
            let (gate, args) = (bench.gate(), sums::NegateArgs { x: &bench.x });
            let launched = unsafe {
                bench
                    .kernels
                    .negate
                    .launch(queue, all().after([&gate]), args)
            }?;
            set_user_event_status(gate.get(), -5).unwrap();
            let _ = launched.wait();
            bench.first()
        }
        let named = ["launch of `negate`"];
        assert_says(
            fail_on(bench.gpu.queue(), &bench),
            ErrorKind::Driver,
            &named,
        );
        assert_says(fail_on(&raw, &bench), ErrorKind::Driver, &named);
        assert_eq!(fail_on(&other, &bench).unwrap(), 0);
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_next_read_names_a_launch_that_failed_on_nvidia() {
    assert!(Gpu::open().unwrap().name().contains("NVIDIA"));
    a_read_tells_of_a_failed_launch();
    a_read_that_waits_behind_a_failing_launch_names_it();
}

#[test]
fn a_read_names_a_launch_that_fails_meanwhile() {
    in_child(&[Rusticl, Oclgrind], &[], |_| {
        a_read_that_waits_behind_a_failing_launch_names_it()
    });
}

#[test]
fn a_gpu_that_is_never_read_lets_go_of_its_launches() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        let bench = Bench::new();
        let first = bench.add(1, all()).unwrap();
        let holders_while_new = first.reference_count().unwrap();
        // Nothing here flushes the queue, which rusticl waits for.
        clbake_tests::wait_until("the first launch is let go of", || {
            for _ in 0..100 {
                bench.add(1, all()).unwrap();
            }
            thread::sleep(Duration::from_millis(10));
            let has_ended = first.command_execution_status().unwrap().0 == 0;
            has_ended && first.reference_count().unwrap() < holders_while_new
        });
    });
}

#[test]
fn a_buffer_that_is_filled_in_pieces_is_zero_to_its_end() {
    // The C library then hands out no memory that is zero already.
    in_child(&[Pocl], &[("MALLOC_PERTURB_", "1")], |_| {
        let (gpu, len) = (Gpu::open().unwrap(), (256 << 20) + 5);
        let bytes: Vec<u8> = gpu.read(&gpu.zeros(len).unwrap()).unwrap();
        assert!(bytes == vec![0; len]);
    });
}

#[test]
fn a_buffer_that_is_dropped_after_its_launch_is_freed() {
    const MEGABYTES: usize = 48;
    fn resident_megabytes() -> usize {
        let pages = fs::read_to_string("/proc/self/statm").unwrap();
        pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() / 256
    }
    in_child(&[Rusticl, Pocl], &[], |_| {
        let bench = Bench::new();
        bench.negate(Grid::new([1])).unwrap().wait().unwrap();
        let gpu = &bench.gpu;
        let kernels = sampling::Kernels::new(&sampling::PROGRAM.load(gpu).unwrap()).unwrap();
        let (out, how) = (
            &gpu.zeros(1).unwrap(),
            &gpu.sampler(clbake::Sampling::NEAREST).unwrap(),
        );
        let sample = |picture: &Image| {
            let args = sampling::SampleArgs { out, picture, how };
            let launched = unsafe { kernels.sample.launch(gpu, Grid::new([1]), args) };
            launched.unwrap().wait().unwrap();
        };
        sample(&gpu.image([1, 1], &[[0f32; 4]]).unwrap());
        let frame = vec![1; MEGABYTES << 18];
        let before = resident_megabytes();
        for _ in 0..3 {
            let x = &bench.gpu.buffer(&frame).unwrap();
            let (negate, args) = (&bench.kernels.negate, sums::NegateArgs { x });
            let launched = unsafe { negate.launch(&bench.gpu, Grid::new([1]), args) };
            launched.unwrap().wait().unwrap();
        }
        let pixels = vec![[1f32; 4]; MEGABYTES << 16];
        let picture = bench.gpu.image([2048, MEGABYTES * 32], &pixels).unwrap();
        sample(&picture);
        drop((pixels, picture));
        // llvmpipe itself keeps an image bound until the next launch of any kernel.
        bench.negate(Grid::new([1])).unwrap().wait().unwrap();
        // A driver's own thread may be the last to let go.
        clbake_tests::wait_until("no buffer is left", || {
            resident_megabytes() < before + MEGABYTES / 2
        });
    });
}

#[test]
fn threads_share_a_gpu_and_open_their_own_on_oclgrind() {
    fn count_to(rounds: i32, bench: &Bench) {
        for _ in 0..rounds / 10 {
            let x = &bench.gpu.zeros::<i32>(ITEMS).unwrap();
            for round in 0..10 {
                let args = sums::AddArgs { x, n: 1 };
                let launched =
                    unsafe { bench.kernels.add.launch(&bench.gpu, all(), args) }.unwrap();
                if round % 3 == 0 {
                    launched.wait().unwrap();
                }
            }
            assert_eq!(bench.gpu.read(x).unwrap(), [10; ITEMS]);
        }
    }
    in_child(&[Oclgrind], &[("OCLGRIND_DATA_RACES", "1")], |_| {
        let shared = Bench::new();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| count_to(100, &shared));
                scope.spawn(|| count_to(20, &Bench::new()));
            }
        });
    });
}

#[test]
fn a_thread_that_waits_for_a_users_event_on_oclgrind_blocks_no_other() {
    in_child(&[Oclgrind], &[], |_| {
        let (waiting, other) = (Bench::new(), Bench::new());
        unsafe { libc::alarm(60) };
        let gate = waiting.gate();
        waiting.add(1, all().after([&gate])).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(100));
                other.gpu.write(&other.x, &[2; ITEMS]).unwrap();
                set_user_event_status(gate.get(), 0).unwrap();
            });
            assert_eq!(waiting.first().unwrap(), 1);
        });
    });
}

#[test]
fn misuse_is_an_error_that_names_the_argument() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        let (bench, other) = (Bench::new(), Bench::new());
        let refused = |result, parts: &[&str]| assert_says(result, ErrorKind::Input, parts);
        let staged = |gpu: &Gpu, x: &Buffer<i32>, first: usize, second: usize| {
            let (first, second) = (Local::new(first), Local::new(second));
            let args = sums::StagedArgs { x, first, second };
            unsafe {
                bench
                    .kernels
                    .staged
                    .launch(gpu, Grid::new([1]).local([1]), args)
            }
        };
        let (gpu, x) = (&bench.gpu, &bench.x);
        let room = gpu.device().local_mem_size().unwrap() as usize / 4;
        refused(staged(gpu, &other.x, 1, 1), &["`x`", "another `Gpu`"]);
        refused(staged(gpu, x, 1 << 28, 1), &["`first`", "local memory"]);
        refused(staged(gpu, x, room, 1), &["`second`", "local memory"]);
        refused(
            staged(&other.gpu, &other.x, 1, 1),
            &["the queue", "another"],
        );
        let foreign = other.gate();
        refused(
            bench.add(1, all().after([&foreign])),
            &["`Grid::after`", "another"],
        );
        let failed = bench.gate();
        set_user_event_status(failed.get(), -5).unwrap();
        let after_failure = bench.add(1, all().after([&failed]));
        assert_says(
            after_failure,
            ErrorKind::Driver,
            &["`Grid::after`", "failed"],
        );

        staged(gpu, x, room / 2, room / 2).unwrap();
        assert_eq!(bench.first().unwrap(), 7);
    });
}

#[test]
fn a_foreign_or_unfit_image_or_sampler_is_an_error() {
    in_child(&[Pocl], &[], |_| {
        let (gpu, other) = (Gpu::open().unwrap(), Gpu::open().unwrap());
        let kernels = sampling::Kernels::new(&sampling::PROGRAM.load(&gpu).unwrap()).unwrap();
        let image = |gpu: &Gpu, image_type: u32| unsafe {
            let format = cl_image_format {
                image_channel_order: CL_RGBA,
                image_channel_data_type: CL_FLOAT,
            };
            let shape = cl_image_desc {
                image_type,
                image_width: 1,
                image_height: 1,
                ..std::mem::zeroed()
            };
            let pixel = ptr::from_ref(&[2f32; 4]).cast_mut().cast();
            Image::create(gpu.context(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixel).unwrap()
        };
        let sampler = |gpu: &Gpu| {
            Sampler::create(gpu.context(), 0, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST).unwrap()
        };
        let out = gpu.zeros(1).unwrap();
        let sample = |picture: &Image, how: &Sampler| {
            let args = sampling::SampleArgs {
                out: &out,
                picture,
                how,
            };
            unsafe { kernels.sample.launch(&gpu, Grid::new([1]), args) }
        };
        let refused = |result, parts: &[&str]| assert_says(result, ErrorKind::Input, parts);
        let (flat, how) = (image(&gpu, CL_MEM_OBJECT_IMAGE2D), sampler(&gpu));
        refused(
            sample(&image(&other, CL_MEM_OBJECT_IMAGE2D), &how),
            &["`picture`", "another"],
        );
        refused(
            sample(&image(&gpu, CL_MEM_OBJECT_IMAGE1D), &how),
            &["`picture`", "image2d_t"],
        );
        refused(sample(&flat, &sampler(&other)), &["`how`", "another"]);
        sample(&flat, &how).unwrap();
        assert_eq!(gpu.read(&out).unwrap(), [[2.0; 4]]);
    });
}

#[test]
fn a_table_of_programs_tells_settings_apart() {
    in_child(&[Pocl], &[], |scratch| {
        let programs = clbake::Programs::new(&Gpu::open().unwrap()).unwrap();
        let plain = alone::PROGRAM.builder();
        let may_compile = |program: Program| program.builds()[0].why_may_compile().is_some();
        for _ in 0..2 {
            assert!(!may_compile(programs.load(&plain).unwrap()));
            assert!(may_compile(
                programs.load(plain.clone().specialise(true)).unwrap()
            ));
            let compiled = programs.load(plain.clone().embedded(false)).unwrap();
            assert_eq!(compiled.origin(), clbake::Origin::Source);
            let elsewhere = programs.load(plain.clone().cache_dir(scratch.join("elsewhere")));
            assert!(elsewhere.unwrap().save().unwrap());
            assert_eq!(scratch.join("elsewhere").read_dir().unwrap().count(), 1);
            // A setting that only spells out what holds anyway makes no other program.
            programs.load(plain.clone().embedded(true)).unwrap();
            assert_eq!(programs.len(), 4);
        }
    });
}
