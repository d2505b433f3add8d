use crate::answer;
use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::CL_DEVICE_PARTITION_EQUALLY;
use clbake::opencl3::kernel::{Kernel, create_kernel};
use clbake::opencl3::memory::ClMem;
use clbake::{
    CacheMode, ErrorKind, Grid, Origin, Program, Programs, RawBuffer, RawContext, RawQueue, Status,
};
use clbake_tests::Driver::{NewPocl, Pocl};
use clbake_tests::{Gpu, in_child};

const TWO: &[(&str, &str)] = &[("POCL_DEVICES", "basic pthread")];

clbake::cl_program! {
    mod declared { sources: ["kernels/answer.cl"], defines: { VALUE: 42 } }
}

fn origins(program: &Program) -> Vec<Origin> {
    program
        .builds()
        .iter()
        .map(|build| build.origin())
        .collect()
}

fn answers(gpu: &Gpu, program: &Program) -> Vec<i32> {
    let on = |(index, device)| {
        gpu.launch(
            &gpu.queue_of(index),
            &program.kernel_on(device, "answer").unwrap(),
        )
    };
    gpu.context.devices().iter().enumerate().map(on).collect()
}

fn typed_answer(gpu: &Gpu, queue: &CommandQueue, program: &Program) -> Result<i32, clbake::Error> {
    let out = gpu.buffer(&[0]);
    unsafe {
        declared::Kernels::new(program)?.answer.launch(
            queue,
            Grid::new([1]),
            declared::AnswerArgs { out: &out },
        )
    }?
    .wait()
    .unwrap();
    Ok(gpu.read(&out)[0])
}

#[test]
fn one_context_has_mixed_origins_and_defines_for_each_device() {
    in_child(&[Pocl], TWO, |_| {
        let gpu = Gpu::first();
        let builder = declared::PROGRAM
            .builder()
            .define_per_device("VALUE", |device, index| {
                if device.name().unwrap().starts_with("pthread") {
                    42
                } else {
                    7 + index
                }
            });
        for first in [Origin::Source, Origin::Cache] {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!(
                (origins(&program), program.origin(), answers(&gpu, &program)),
                (vec![first, Origin::Embedded], first, vec![7, 42])
            );
            assert_eq!(
                [0, 1].map(|index| typed_answer(&gpu, &gpu.queue_of(index), &program).unwrap()),
                [7, 42]
            );
            assert!(
                program
                    .kernel("answer")
                    .unwrap_err()
                    .to_string()
                    .contains("kernel_on")
            );
        }
        let second = builder
            .load_on(&gpu.context, gpu.context.devices()[1])
            .unwrap();
        assert_eq!(origins(&second), [Origin::Embedded]);
        assert!(
            typed_answer(&gpu, &gpu.queue, &second)
                .unwrap_err()
                .to_string()
                .contains("not loaded on the queue's device")
        );
        assert_eq!(
            builder
                .load_on(&gpu.context, std::ptr::null_mut())
                .unwrap_err()
                .kind(),
            ErrorKind::Input
        );
    });
}

#[test]
fn each_device_caches_its_own_binary() {
    in_child(&[Pocl], TWO, |_| {
        let (gpu, builder) = (
            Gpu::first(),
            answer(0).define_per_device("VALUE", |_, index| 10 + index),
        );
        for origin in [Origin::Source, Origin::Cache] {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!(
                (origins(&program), answers(&gpu, &program)),
                (vec![origin; 2], vec![10, 11])
            );
        }
    });
}

#[test]
fn a_failure_on_one_device_is_reported_beside_the_others_success() {
    in_child(&[Pocl], TWO, |_| {
        let error = answer(0)
            .define_per_device("VALUE", |_, index| ["1", "wrong"][index])
            .load(&Gpu::first().context)
            .unwrap_err();
        assert_eq!(
            error
                .builds()
                .iter()
                .map(|build| (build.status(), build.log().contains("'wrong'")))
                .collect::<Vec<_>>(),
            [(Status::Success, false), (Status::Failed, true)]
        );
    });
}

#[test]
fn twins_share_one_compile() {
    in_child(&[Pocl], &[("POCL_DEVICES", "pthread pthread")], |_| {
        let gpu = Gpu::first();
        for (mode, second) in [
            (CacheMode::Off, Origin::Binary),
            (CacheMode::On, Origin::Cache),
        ] {
            let program = answer(42).cache(mode).load(&gpu.context).unwrap();
            assert_eq!(
                (origins(&program), answers(&gpu, &program)),
                (vec![Origin::Source, second], vec![42, 42])
            );
        }
    });
}

fn sub_devices_run_their_parents_program() {
    let parent = Gpu::first();
    let parts = parent
        .device()
        .create_sub_devices(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0])
        .unwrap();
    let gpu = Gpu::of_devices(&[parts[0].id()]);
    for origin in [Origin::Source, Origin::Cache] {
        let program = declared::PROGRAM
            .define("VALUE", 5)
            .load(&gpu.context)
            .unwrap();
        assert_eq!(
            (
                program.origin(),
                gpu.answer(&program),
                typed_answer(&gpu, &gpu.queue, &program).unwrap()
            ),
            (origin, 5, 5)
        );
    }
    assert_eq!(
        declared::PROGRAM
            .define("VALUE", 5)
            .load(&parent.context)
            .unwrap()
            .origin(),
        Origin::Cache
    );
    let raw = unsafe { RawContext::new(gpu.context.get()) }.unwrap();
    assert_eq!(
        typed_answer(&gpu, &gpu.queue, &declared::PROGRAM.load(&raw).unwrap()).unwrap(),
        42
    );
}

#[test]
fn a_sub_device_has_its_parents_key() {
    in_child(&[Pocl], &[], |_| sub_devices_run_their_parents_program());
}

#[test]
fn a_sub_device_has_its_parents_key_on_new_pocl() {
    in_child(&[NewPocl], &[], |_| sub_devices_run_their_parents_program());
}

#[test]
fn raw_adapters_retain_and_release_and_raw_handles_come_out() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let out = gpu.buffer(&[0]);
        let counts = || {
            [
                gpu.context.reference_count(),
                gpu.queue.reference_count(),
                out.reference_count(),
            ]
            .map(Result::unwrap)
        };
        let before = counts();
        let adapt = || unsafe {
            (
                RawContext::new(gpu.context.get()).unwrap(),
                RawQueue::new(gpu.queue.get()).unwrap(),
                RawBuffer::new(out.get()).unwrap(),
            )
        };
        let adapters = adapt();
        assert_eq!(counts(), before.map(|count| count + 1));
        drop(adapters);
        assert_eq!(counts(), before);

        let (context, queue, buffer) = adapt();
        let program = declared::PROGRAM.load(&context).unwrap();
        unsafe {
            declared::Kernels::new(&program).unwrap().answer.launch(
                &queue,
                Grid::new([1]),
                declared::AnswerArgs { out: &buffer },
            )
        }
        .unwrap();
        assert_eq!(gpu.read(&out), [42]);
        assert_eq!(
            gpu.launch(
                &gpu.queue,
                &Kernel::new(create_kernel(program.raw().unwrap(), c"answer").unwrap())
            ),
            42
        );
    });
}

#[test]
fn a_thousand_contexts_leave_their_reference_counts_where_they_began() {
    in_child(&[Pocl], &[], |_| {
        let first = Gpu::first();
        for round in 0..1000 {
            let context = Context::from_device(&first.device()).unwrap();
            let programs = Programs::new(&context).unwrap();
            let program = programs
                .load(if round % 2 == 0 {
                    declared::PROGRAM.builder()
                } else {
                    answer(1)
                })
                .unwrap();
            let held = (
                program.kernel("answer").unwrap(),
                declared::Kernels::new(&program).unwrap(),
            );
            assert!(context.reference_count().unwrap() > 1);
            drop((held, program, programs));
            assert_eq!(context.reference_count().unwrap(), 1);
        }
    });
}

fn a_program_outlives_its_sub_device_and_context() {
    let parent = Gpu::first();
    let parts = parent
        .device()
        .create_sub_devices(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0])
        .unwrap();
    let part = clbake::opencl3::device::Device::new(parts[0].id());
    let context = Context::from_device(&part).unwrap();
    let (program, programs) = (
        answer(42).load(&context).unwrap(),
        Programs::new(&context).unwrap(),
    );
    drop((context, parts));
    assert!(program.save().unwrap());
    assert_eq!(program.entry().unwrap().kernels().count(), 1);
    drop(program);
    assert_eq!(programs.load(answer(42)).unwrap().origin(), Origin::Cache);
}

#[test]
fn a_program_keeps_its_sub_device_alive() {
    // Freed memory is overwritten, so that a use of it shows.
    in_child(&[Pocl], &[("MALLOC_PERTURB_", "165")], |_| {
        a_program_outlives_its_sub_device_and_context()
    });
}

#[test]
fn a_program_keeps_its_sub_device_alive_on_new_pocl() {
    in_child(&[NewPocl], &[("MALLOC_PERTURB_", "165")], |_| {
        a_program_outlives_its_sub_device_and_context()
    });
}
