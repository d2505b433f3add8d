//! `Tuner`, and the traps that tuners fall into.

use clbake::opencl3::event::{Event, create_user_event, set_user_event_status};
use clbake::opencl3::memory::Buffer;
use clbake::{Error, ErrorKind, Gpu, Grid, Origin, Standing, Tuner, TuningReport};
use clbake_tests::Driver::{self, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Run, in_child};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

clbake::cl_program! {
    mod ways {
        sources: [inline("
            #if WAY == 0
            #error this way is never compiled
            #elif WAY == 1 && defined(__ENDIAN_LITTLE__)
            #error this way is for other devices
            #endif
            // Ways from 4 on skip the delay. 4 is wrong, 5 writes nothing, and 6 is wrong beyond 8 items.
            kernel void add(global const int *step, global int *sum, global int *log) {
                int i = get_global_id(0), delay = 0;
                if (WAY == 5) return;
                for (volatile int n = 0; n < (WAY == 3 ? step[1] : WAY < 7 ? 0 : step[1] / 20); n++) delay++;
                sum[i] += *step + (WAY == 4 || (WAY == 6 && i >= 8)) + (delay < 0);
                if (i == 0) log[1 + log[0]++] = WAY;
            }
        ")],
        tune: [
            { WAY: [0, 1], GROUP: 1 }, { WAY: 2, GROUP: 65536 }, { WAY: [3, 4, 5, 6, 7], GROUP: 1 },
        ],
        local_sizes: [[GROUP]],
    }

    mod in_place {
        sources: [inline("
            #if IN_PLACE
            #define INPUT global int
            #else
            #define INPUT global const int
            #endif
            kernel void step(INPUT *from, global int *to) {
                *to = *from + WAY - WAY;
            #if IN_PLACE
                ++*from;
            #endif
            }
            #if LATER
            #define LATE global int
            #else
            #define LATE global const int
            #endif
            kernel void late(LATE *from, global int *to) {
                *to += *from;
            #if LATER
                ++*from;
            #endif
            }
        ")],
        defines: { IN_PLACE: [0, 1], LATER: 0 },
        tune: { WAY: [1, 2] },
    }

    mod widths {
        sources: [inline("
            #if WIDTH == 4
            #define VECTOR float4
            #else
            #define VECTOR float
            #endif
            kernel void scale(global VECTOR *x) { x[get_global_id(0)] *= WIDTH == 4 ? 3.0001f : 3.0f; }
            kernel void paint(write_only image2d_t to) { write_imagef(to, (int2)(0), (float4)(WIDTH)); }
        ")],
        tune: { WIDTH: [1, 4] },
    }
}

struct Job {
    gpu: Gpu,
    step: Buffer<i32>,
    sum: Buffer<i32>,
    /// It has room for one launch.
    log: Buffer<i32>,
    calls: Cell<usize>,
}

impl Job {
    fn new(items: usize) -> Self {
        let gpu = Gpu::open().unwrap();
        // The longest delay must dwarf a launch's noise. Mesa ends a loop after 65,535 turns.
        let delay = match gpu.name() {
            name if name.contains("Oclgrind") => 100,
            name if name.contains("llvmpipe") => 60_000,
            _ => 400_000,
        };
        Self {
            step: gpu.buffer(&[5, delay]).unwrap(),
            sum: gpu.buffer(&vec![100; items]).unwrap(),
            log: gpu.zeros(2).unwrap(),
            calls: Cell::new(0),
            gpu,
        }
    }

    fn run(&self, gpu: &Gpu, kernels: &ways::Kernels) -> Result<Event, Error> {
        let Self { step, sum, log, .. } = self;
        self.calls.set(self.calls.get() + 1);
        self.assert_is_untouched(gpu);
        let grid = Grid::new([gpu.len(sum)?]);
        unsafe {
            kernels
                .add
                .launch(gpu.queue(), grid, ways::AddArgs { step, sum, log })
        }
    }

    fn assert_is_untouched(&self, gpu: &Gpu) {
        assert_eq!(gpu.read(&self.log).unwrap(), [0, 0]);
        assert!(gpu.read(&self.sum).unwrap().iter().all(|sum| *sum == 100));
    }

    fn tuner(&self) -> Tuner<'_> {
        Tuner::new(&self.gpu, ways::PROGRAM).budget(Duration::MAX)
    }

    /// The winning way, and the report. All calls are in one place.
    fn tune(&self, mut tuner: Tuner<'_>) -> (i32, TuningReport) {
        self.calls.set(0);
        let kernels: ways::Kernels = tuner
            .best(&self.sum, |gpu, kernels| self.run(gpu, kernels))
            .unwrap();
        self.assert_is_untouched(&self.gpu);
        (kernels.constants().WAY, tuner.report().clone())
    }
}

fn records(scratch: &Path) -> Vec<std::path::PathBuf> {
    let files = scratch
        .join("clbake")
        .read_dir()
        .unwrap()
        .map(|item| item.unwrap().path());
    files
        .filter(|path| path.extension().unwrap() == "clbake-record")
        .collect()
}

fn only_right_candidates_win() {
    let job = Job::new(64);
    let plain = ways::Kernels::new(&ways::PROGRAM.load(&job.gpu).unwrap()).unwrap();
    assert_eq!(plain.constants().WAY, 3);
    let (way, report) = job.tune(job.tuner());
    // Which of the right ones is faster is a matter of time, and so is not asserted.
    assert!([3, 7].contains(&way), "{report}");
    let standings = Vec::from_iter(report.candidates().iter().map(|(_, standing)| standing));
    assert!(
        standings[..3]
            .iter()
            .all(|one| matches!(one, Standing::DroppedOut(_))),
        "{report}"
    );
    let Standing::Timed(winners) = standings[way as usize] else {
        panic!("{report}")
    };
    let is_no_faster = |one: &&Standing| !matches!(one, Standing::Timed(time) if time < winners);
    assert!(standings.iter().all(is_no_faster), "{report}");
    assert!(report.to_string().contains("65536") && report.to_string().contains(", the winner"));

    // With only wrong rivals, the reference wins whatever their times.
    let mut tuner = job.tuner();
    let kernels: ways::Kernels = tuner
        .best(&job.sum, |gpu, kernels: &ways::Kernels| {
            match kernels.constants().WAY {
                7 => unsafe {
                    let (step, sum, log) = (&job.step, &job.sum, &job.log);
                    kernels.add.launch(
                        gpu,
                        Grid::new([1 << 20]).local([1 << 20]),
                        ways::AddArgs { step, sum, log },
                    )
                },
                _ => job.run(gpu, kernels),
            }
        })
        .unwrap();
    assert_eq!(kernels.constants().WAY, 3, "{}", tuner.report());
    job.run(&job.gpu, &kernels).unwrap();
    assert_eq!(job.gpu.read(&job.sum).unwrap(), [105; 64]);
}

#[test]
fn a_wrong_or_idle_candidate_never_wins_and_trials_leave_no_trace() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        only_right_candidates_win()
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn tuning_works_on_nvidia() {
    assert!(Gpu::open().unwrap().name().contains("NVIDIA"));
    only_right_candidates_win();
    vectors_images_and_a_comparison_of_ones_own();
}

#[test]
fn a_winner_is_remembered_and_is_checked_again_at_another_size() {
    in_child(&[Pocl], &[], |scratch| {
        let small = Job::new(8);
        assert_eq!(
            ways::PROGRAM.load(&small.gpu).unwrap().origin(),
            Origin::Embedded
        );
        assert!(ways::PROGRAM.builder().is_cached(&small.gpu).unwrap());
        assert_eq!(ways::PROGRAM.combinations(&small.gpu).unwrap().len(), 5);
        let (way, _) = small.tune(small.tuner().key([1, 2]));
        let (again, report) = small.tune(small.tuner().key([1u8, 2]));
        assert!(again == way && report.is_remembered() && small.calls.get() == 0);

        let large = Job::new(64);
        let (way, report) = large.tune(large.tuner().key([1, 2]));
        assert!([3, 7].contains(&way) && !report.is_remembered(), "{report}");
        assert!(large.tune(large.tuner().key([1, 2])).1.is_remembered());
        // A smaller job's times would beat those of all that it does not run.
        let smallest = Job::new(1);
        smallest.gpu.write(&smallest.step, &[5, 0]).unwrap();
        let (_, checked) = smallest.tune(smallest.tuner().key([1, 2]));
        assert!(!checked.is_remembered() && checked.candidates() == report.candidates());

        let [record] = &records(scratch)[..] else {
            panic!("expected one record")
        };
        let mut bytes = std::fs::read(record).unwrap();
        bytes[20] ^= 1;
        std::fs::write(record, bytes).unwrap();
        assert!(!large.tune(large.tuner().key([1, 2])).1.is_remembered());
        assert!(!large.tune(large.tuner().key([2, 1])).1.is_remembered());
        let mut elsewhere = large.tuner().key([1, 2]);
        elsewhere
            .best(&large.sum, |gpu, kernels| large.run(gpu, kernels))
            .unwrap();
        assert_eq!(records(scratch).len(), 3);

        let pinned = Tuner::new(&large.gpu, ways::PROGRAM.define("WAY", 7));
        assert_eq!(large.tune(pinned).1.winner(), Some("GROUP=1"));
        unsafe { std::env::set_var("CLBAKE_TUNE", "again") };
        assert!(!large.tune(large.tuner().key([1, 2])).1.is_remembered());
        unsafe { std::env::set_var("CLBAKE_TUNE", "off") };
        assert!(large.tune(large.tuner().key([1, 2])).0 == 3 && large.calls.get() == 0);
    });
}

#[test]
fn a_spent_budget_gives_a_right_candidate_and_the_next_run_goes_on() {
    in_child(&[Rusticl], &[], |_| {
        let job = Job::new(64);
        assert_eq!(job.tune(job.tuner().budget(Duration::ZERO)).0, 3);
        let mut untried = Vec::new();
        loop {
            let (way, report) = job.tune(job.tuner().budget(Duration::from_nanos(1)));
            assert!([3, 7].contains(&way) && untried.len() < 12, "{report}");
            if report.is_remembered() {
                break;
            }
            untried.push(
                report
                    .candidates()
                    .iter()
                    .filter(|(_, one)| *one == Standing::Untried)
                    .count(),
            );
        }
        assert_eq!(untried[..4], [3, 2, 1, 0]);
    });
}

#[test]
fn memory_is_restored_after_an_error_or_a_panic_and_misuse_is_an_error() {
    in_child(&[Pocl], &[], |scratch| {
        let job = Job::new(8);
        let other = job.gpu.buffer(&[1, 2, 3]).unwrap();
        let failing = |gpu: &Gpu, kernels: &ways::Kernels| {
            assert_eq!(gpu.read(&other)?, [1, 2, 3]);
            gpu.write_at(&other, 0, &[9])?;
            gpu.copy(&other, 0..1, &other, 1)?;
            gpu.upload_at(&other, 2, gpu.pinned(1)?)?.wait()?;
            job.run(gpu, kernels)?;
            gpu.write(&other, &vec![0; if job.calls.get() == 3 { 4 } else { 3 }])
        };
        let error = job.tuner().best(&job.sum, failing).err().unwrap();
        assert!(
            error.to_string().contains("4 elements to a buffer of 3"),
            "{error}"
        );
        let panicking = |gpu: &Gpu, kernels: &ways::Kernels| -> Result<(), Error> {
            failing(gpu, kernels)?;
            std::panic::resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| job.tuner().best(&job.sum, panicking))).is_err());
        job.assert_is_untouched(&job.gpu);
        assert_eq!(job.gpu.read(&other).unwrap(), [1, 2, 3]);

        let unseen = job.tuner().best(&job.sum, |_, _: &ways::Kernels| Ok(()));
        assert!(
            unseen
                .err()
                .unwrap()
                .to_string()
                .contains("no typed launch on the `Gpu`")
        );
        let streaming = job
            .tuner()
            .best(&job.sum, |gpu, _: &ways::Kernels| gpu.stream());
        let error = streaming.err().unwrap().to_string();
        assert!(
            error.contains("cannot make a stream while tuning"),
            "{error}"
        );
        let shared = job
            .tuner()
            .best(&job.sum, |gpu, kernels: &ways::Kernels| unsafe {
                let log = &clbake::RawSvm::new(std::ptr::null());
                kernels.add.launch(
                    gpu,
                    Grid::new([0]),
                    ways::AddArgs {
                        step: &job.step,
                        sum: &job.sum,
                        log,
                    },
                )
            });
        let error = shared.err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(
            error
                .to_string()
                .contains("cannot restore the argument `log`"),
            "{error}"
        );

        // An output that the reference leaves as it was cannot tell an idle candidate from a right one.
        let before = records(scratch).len();
        let kernels: ways::Kernels = job
            .tuner()
            .best(&other, |gpu, kernels| job.run(gpu, kernels))
            .unwrap();
        assert_eq!(
            (kernels.constants().WAY, records(scratch).len()),
            (3, before)
        );
    });
}

/// The current test in a process of its own, where it tunes and the given ways abort.
fn tuning_process(scratch: &Path, deadly_ways: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--nocapture",
    ]);
    Driver::show(&[Pocl], scratch, &mut command);
    command.env("TEST_DEADLY_WAYS", deadly_ways);
    command
}

#[test]
fn a_candidate_that_killed_the_process_is_not_tried_again() {
    if let Ok(deadly_ways) = std::env::var("TEST_DEADLY_WAYS") {
        let job = Job::new(64);
        let mut tuner = job.tuner();
        let run = |gpu: &Gpu, kernels: &ways::Kernels| {
            if deadly_ways.contains(&kernels.constants().WAY.to_string()) {
                std::process::abort();
            }
            job.run(gpu, kernels)
        };
        tuner.best(&job.sum, run).unwrap();
        return println!("{}", tuner.report());
    }
    let scratch = tempfile::tempdir().unwrap();
    let mut command = tuning_process(scratch.path(), "4 7");
    command.fails();
    command.fails();
    let said = command.succeeds();
    let deaths = said.text.matches("a process ended while").count();
    assert_eq!(deaths, 2, "{}", said.text);

    // The next way is wrong, and must not stand in for a reference that was only interrupted.
    let scratch = tempfile::tempdir().unwrap();
    tuning_process(scratch.path(), "3").fails();
    let mut command = tuning_process(scratch.path(), "");
    command
        .succeeds()
        .has("a process ended while it was being tried, the winner");
    for item in scratch.path().join("clbake").read_dir().unwrap() {
        let file = std::fs::File::open(item.unwrap().path()).unwrap();
        let an_hour_ago = std::time::SystemTime::now() - Duration::from_secs(3600);
        file.set_modified(an_hour_ago).unwrap();
    }
    command.succeeds().lacks("a process ended while");
}

fn vectors_images_and_a_comparison_of_ones_own() {
    let gpu = Gpu::open().unwrap();
    let x = &gpu.buffer(&[2.0f32; 64]).unwrap();
    let scale = |gpu: &Gpu, kernels: &widths::Kernels| unsafe {
        let grid = Grid::new([64 / kernels.constants().WIDTH as usize]);
        // The other is slower by far, whatever the device.
        for _ in 0..if kernels.constants().WIDTH == 1 {
            50
        } else {
            0
        } {
            kernels
                .scale
                .launch(gpu, Grid::new([4]), widths::ScaleArgs { x: &gpu.zeros(4)? })?;
        }
        kernels.scale.launch(gpu, grid, widths::ScaleArgs { x })
    };
    let mut tuner = Tuner::new(&gpu, widths::PROGRAM).budget(Duration::MAX);
    assert_eq!(tuner.best(x, scale).unwrap().constants().WIDTH, 1);
    let is_near = |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.01);
    tuner.best_by(x, scale, is_near).unwrap();
    let is_timed = |(_, standing): &(String, Standing)| matches!(standing, Standing::Timed(_));
    assert!(
        tuner.report().candidates().iter().all(is_timed),
        "{}",
        tuner.report()
    );

    let to = &gpu.image([2, 1], &[[0.5f32; 4]; 2]).unwrap();
    let paint = |gpu: &Gpu, kernels: &widths::Kernels| unsafe {
        kernels
            .paint
            .launch(gpu, Grid::new([1]), widths::PaintArgs { to })
    };
    assert_eq!(tuner.best(to, paint).unwrap().constants().WIDTH, 1);
    assert_eq!(gpu.read_image::<[f32; 4]>(to).unwrap(), [[0.5; 4]; 2]);
    assert_eq!(gpu.read(x).unwrap(), [2.0; 64]);
}

#[test]
fn a_vector_may_change_its_width_and_an_image_or_a_tolerance_may_be_the_judge() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        vectors_images_and_a_comparison_of_ones_own()
    });
}

#[test]
fn the_example_multiplies_with_the_best_that_it_had_time_for() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let product = sgemm::Product::new(&gpu, 128).unwrap();
        let mut tuner = product.tuner(&gpu).budget(Duration::from_nanos(1));
        let kernels = product.best(&mut tuner).unwrap();
        assert!(!product.is_right(&gpu).unwrap());
        product.launch(&gpu, &kernels).unwrap();
        assert!(product.is_right(&gpu).unwrap());
        assert_eq!(tuner.report().candidates().len(), 36);
    });
}

#[test]
fn what_another_stream_is_still_writing_is_not_undone() {
    in_child(&[Pocl], &[], |_| {
        let job = Job::new(8);
        let side = job.gpu.stream().unwrap();
        let gate = Event::new(create_user_event(job.gpu.context().get()).unwrap());
        job.gpu.write(&job.sum, &[0; 8]).unwrap();
        let mut values = side.pinned::<i32>(8).unwrap();
        values.fill(100);
        side.wait_for(&gate).unwrap();
        let sent = side.upload(&job.sum, values).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(300));
                set_user_event_status(gate.get(), 0).unwrap();
            });
            job.tune(job.tuner());
        });
        sent.wait().unwrap();
    });
}

#[test]
fn only_the_part_of_a_buffer_that_was_passed_is_restored() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let whole = gpu.buffer(&[2.0f32; 4096]).unwrap();
        let part = |first| unsafe { whole.create_sub_buffer(0, first, 2048).unwrap() };
        let (x, overlapping) = (part(1024), part(2048));
        let scale = |trial: &Gpu, kernels: &widths::Kernels| unsafe {
            assert_eq!(trial.read(&whole)?[1..], [2.0; 4095]);
            let items = [2048 / kernels.constants().WIDTH as usize];
            for x in [&x, &overlapping] {
                kernels
                    .scale
                    .launch(trial, Grid::new(items), widths::ScaleArgs { x })?;
                trial.queue().finish().unwrap();
            }
            gpu.write_at(&whole, 0, &[7.0])
        };
        Tuner::new(&gpu, widths::PROGRAM).best(&x, scale).unwrap();
        let values = gpu.read(&whole).unwrap();
        assert!(values[0] == 7.0 && values[1..] == [2.0; 4095]);
    });
}

#[test]
fn an_argument_that_only_other_defines_write_is_restored() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let (from, to) = (&gpu.buffer(&[5]).unwrap(), &gpu.zeros(1).unwrap());
        let run = |gpu: &Gpu, kernels: &in_place::Kernels| unsafe {
            assert_eq!(gpu.read(from)?, [5]);
            kernels
                .step
                .launch(gpu, Grid::new([1]), in_place::StepArgs { from, to })?;
            kernels
                .late
                .launch(gpu, Grid::new([1]), in_place::LateArgs { from, to })
        };
        for name in ["IN_PLACE", "LATER"] {
            let program = in_place::PROGRAM.define(name, 1);
            Tuner::new(&gpu, program).best(to, run).unwrap();
            assert_eq!(gpu.read(from).unwrap(), [5]);
        }
    });
}
