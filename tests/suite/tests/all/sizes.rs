//! Launches of any problem size, and local sizes that are named in the source.

use clbake::{ErrorKind, Gpu, Grid, Local, Origin};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::{Consumer, Run, in_child};
use std::sync::Mutex;

clbake::cl_program! {
    mod sum {
        sources: [inline("
            #define GROUP (2 * HALF)
            kernel void sum(uint n, global uint *sums, local uint *room) {
                uint own = get_local_id(0), total = 0;
                room[2 * own] = get_global_id(0) < n;
                room[2 * own + 1] = get_global_id(0) < n ? get_global_id(0) : 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                for (uint index = 0; index < 2 * get_local_size(0); index++) total += room[index];
                if (own == 0) sums[get_group_id(0)] = total;
            }
        ")],
        defines: { HALF: [4, 8] },
        local_sizes: [[GROUP]],
    }

    mod unsized_kernels {
        sources: [inline("
            kernel void own(global int *out) { local int room[64]; room[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = room[0]; }
            kernel void none(global int *out) { *out = 1; }
        ")],
    }

    mod huge { sources: [inline("kernel void k() {}")], local_sizes: [[65536]], devices: ["none"] }
}

fn sum_below(
    gpu: &Gpu,
    kernels: &sum::Kernels,
    n: usize,
    grid: Grid<'_, 1>,
) -> Result<u32, clbake::Error> {
    let sums = gpu.zeros(n)?;
    let args = sum::SumArgs {
        n: n as u32,
        sums: &sums,
        room: Local::per_item(2),
    };
    unsafe { kernels.sum.launch(gpu, grid, args) }?;
    Ok(gpu.read(&sums)?.iter().sum())
}

/// Oclgrind drops any write beyond the local memory that a launch was given.
#[test]
fn covering_and_per_item_follow_the_size_that_a_define_gives() {
    in_child(&[Pocl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        for (half, is_declared) in [(4, true), (8, true), (3, false)] {
            let program = sum::PROGRAM.define("HALF", half).load(&gpu).unwrap();
            if !gpu.name().starts_with("Oclgrind") {
                assert_eq!(program.origin() == Origin::Embedded, is_declared);
            }
            let kernels = sum::Kernels::new(&program).unwrap();
            let size = kernels.sum.local_size(&gpu, &Grid::covering([1])).unwrap();
            assert_eq!(size, Some([2 * half]));
            for n in [1, 16, 101] {
                let expected = (n * (n + 1) / 2) as u32;
                assert_eq!(
                    sum_below(&gpu, &kernels, n, Grid::covering([n])).unwrap(),
                    expected
                );
            }
            let given = Grid::covering([101]).local([50]);
            assert_eq!(sum_below(&gpu, &kernels, 101, given).unwrap(), 5151);
        }
    });
}

#[test]
fn per_item_refuses_a_size_that_the_driver_would_choose() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let kernels = sum::Kernels::new(&sum::PROGRAM.load(&gpu).unwrap()).unwrap();
        assert_eq!(
            kernels.sum.local_size(&gpu, &Grid::new([101])).unwrap(),
            None
        );
        let error = sum_below(&gpu, &kernels, 101, Grid::new([101])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        let cause = "`room` needs a local size: the grid [101] is not a multiple of the declared local size [8]; use `Grid::covering`";
        assert!(error.to_string().contains(cause), "{error}");

        let kernels =
            sum::Kernels::new(&sum::PROGRAM.define("HALF", 0).load(&gpu).unwrap()).unwrap();
        let error = sum_below(&gpu, &kernels, 8, Grid::covering([8])).unwrap_err();
        assert!(error.to_string().contains("`GROUP` is 0"), "{error}");
    });
}

#[test]
fn local_memory_at_a_size_that_the_driver_chose_draws_one_warning() {
    struct Recorder(Mutex<Vec<String>>);
    impl log::Log for Recorder {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
        fn flush(&self) {}
    }
    static RECORDER: Recorder = Recorder(Mutex::new(Vec::new()));
    in_child(&[Pocl], &[], |_| {
        use unsized_kernels::{Kernels, NoneArgs, OwnArgs, PROGRAM};
        let gpu = Gpu::open().unwrap();
        let kernels = Kernels::new(&PROGRAM.load(&gpu).unwrap()).unwrap();
        let sums = sum::Kernels::new(&sum::PROGRAM.load(&gpu).unwrap()).unwrap();
        let (out, unsigned) = (&gpu.zeros(1).unwrap(), &gpu.zeros(1).unwrap());
        log::set_logger(&RECORDER).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        let one = || Grid::new([1]);
        unsafe {
            kernels.none.launch(&gpu, one(), NoneArgs { out }).unwrap();
            kernels
                .own
                .launch(&gpu, one().local([1]), OwnArgs { out })
                .unwrap();
            assert!(RECORDER.0.lock().unwrap().is_empty());
            for _ in 0..2 {
                kernels.own.launch(&gpu, one(), OwnArgs { out }).unwrap();
            }
            let args = sum::SumArgs {
                n: 1,
                sums: unsigned,
                room: Local::new(2),
            };
            sums.sum.launch(&gpu, one(), args).unwrap();
        }
        gpu.queue().finish().unwrap();
        let warnings = RECORDER.0.lock().unwrap();
        assert_eq!(warnings.len(), 2, "{warnings:?}");
        assert!(warnings[0].starts_with("`own` has `local` memory"));
        assert!(warnings[1].ends_with("use `Grid::covering`"));
    });
}

#[test]
fn a_declared_size_beyond_the_kernels_limit_is_called_that() {
    in_child(&[Rusticl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let kernels = huge::Kernels::new(&huge::PROGRAM.load(&gpu).unwrap()).unwrap();
        for grid in [
            Grid::groups([1]),
            Grid::covering([1]),
            Grid::groups([1]).local([65536]),
        ] {
            let error = unsafe { kernels.k.launch(&gpu, grid, huge::KArgs {}) }.unwrap_err();
            let message = error.to_string();
            assert!(
                message.contains("exceeds this kernel's limit of"),
                "{message}"
            );
            assert!(!message.contains("declare one"), "{message}");
        }
    });
}

#[test]
fn each_combination_is_finished_for_its_own_named_size() {
    let user = Consumer::new("named-sizes");
    user.manifest("[profile.dev.package.named-sizes]\nopt-level = 1");
    user.main(
        r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"], defines: { GROUP: [4, 8] }, local_sizes: [[GROUP]] } }"#,
        r#"report(p::PROGRAM.define("GROUP", std::env::var("GROUP").unwrap()));"#,
    );
    user.build(&[Pocl]).succeeds().lacks("warning");
    // `report` launches in groups of 8, and PoCL tells which code it runs.
    let run = |group: &str| {
        let mut command = user.run(Pocl);
        command
            .env("POCL_DEBUG", "general")
            .env("GROUP", group)
            .succeeds()
    };
    run("8")
        .has("Embedded 42")
        .has("answer/8-1-1")
        .lacks("Built a ");
    run("4")
        .has("Embedded 42")
        .has("cached generic")
        .lacks("Built a ");
}
