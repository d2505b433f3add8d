//! Launches of any problem size, and local sizes that are named in the source.

use clbake::{ErrorKind, Gpu, Grid, Local, Origin};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::{Consumer, Run, in_child};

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

    mod telling {
        sources: [inline("
            int width(void) { return get_local_size(0); }
            kernel void plain(global int *out) { out[get_global_id(0)] = WIDTH; }
            kernel void by_call(global int *out) { out[get_global_id(0)] = width(); }
            kernel void by_memory(global int *out) { local int room[16]; room[0] = 1; out[get_global_id(0)] = room[0]; }
        ")],
        defines: { WIDTH: ["1", "width()"] },
        local_sizes: [[16]],
    }

    mod reduction {
        sources: [inline("
            kernel void total(global const int *in, global int *sums) {
                local int room[GROUP];
                room[get_local_id(0)] = in[get_global_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (get_local_id(0) > 0) return;
                int sum = 0;
                for (uint index = 0; index < get_local_size(0); index++) sum += room[index];
                sums[get_group_id(0)] = sum;
            }
        ")],
        defines: { GROUP: [512, 1024] },
        local_sizes: [[GROUP]],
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
        let grid = Grid::new([101]).any_local();
        assert_eq!(kernels.sum.local_size(&gpu, &grid).unwrap(), None);
        let error = sum_below(&gpu, &kernels, 101, grid).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        let cause = "`room` needs a local size: `any_local` leaves it to the driver";
        assert!(error.to_string().contains(cause), "{error}");

        let kernels =
            sum::Kernels::new(&sum::PROGRAM.define("HALF", 0).load(&gpu).unwrap()).unwrap();
        let error = sum_below(&gpu, &kernels, 8, Grid::covering([8])).unwrap_err();
        assert!(error.to_string().contains("`GROUP` is 0"), "{error}");
    });
}

/// Whether `plain`, `by_call` and `by_memory` run over 1,000 items, which 16 does not divide.
fn runs_with_no_size(gpu: &Gpu, program: &clbake::Program) -> [bool; 3] {
    use telling::*;
    let (kernels, out) = (Kernels::new(program).unwrap(), &gpu.zeros(1000).unwrap());
    let launch_all = |grid: Grid<'_, 1>| unsafe {
        [
            kernels.plain.launch(gpu, grid.clone(), PlainArgs { out }),
            kernels
                .by_call
                .launch(gpu, grid.clone(), ByCallArgs { out }),
            kernels.by_memory.launch(gpu, grid, ByMemoryArgs { out }),
        ]
    };
    for grid in [
        Grid::new([1000]).any_local(),
        Grid::new([992]),
        Grid::new([0]),
    ] {
        assert!(launch_all(grid).iter().all(Result::is_ok));
    }
    let runs = launch_all(Grid::new([1000])).map(|launched| {
        let Err(error) = launched else { return true };
        let message = error.to_string();
        assert!(
            message.contains("use `Grid::covering`") && message.contains("`any_local`"),
            "{message}"
        );
        false
    });
    assert_eq!(
        kernels.plain.local_size(gpu, &Grid::new([1000])).is_ok(),
        runs[0]
    );
    assert_eq!(gpu.read(out).unwrap()[999], 1);
    runs
}

#[test]
fn the_driver_chooses_a_size_only_for_a_kernel_that_cannot_tell_on_every_route() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        // The first two are declared.
        for (width, ignores) in [
            ("1", true),
            ("width()", false),
            ("(1)", true),
            ("get_num_groups(0)", false),
        ] {
            let builder = telling::PROGRAM.define("WIDTH", width);
            let first = builder.load(&gpu).unwrap();
            let from_entry = first.entry().unwrap().load(&gpu).unwrap();
            let again = builder.embedded(false).load(&gpu).unwrap();
            for program in [first, from_entry, again] {
                assert_eq!(
                    runs_with_no_size(&gpu, &program),
                    [ignores, false, false],
                    "{width}"
                );
            }
        }
    });
}

#[test]
fn the_loaded_program_is_judged_and_one_without_source_is_in_doubt() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let other = clbake::Builder::new("other").source(
            "kernel void plain(global int *out) { out[get_group_id(0)] = 1; }
            kernel void by_call(global int *out) { out[get_global_id(0)] = 1; }
            kernel void by_memory(global int *out) { out[get_global_id(0)] = 1; }",
        );
        let program = other.load(&gpu).unwrap();
        assert_eq!(runs_with_no_size(&gpu, &program), [false, true, true]);
        let sourceless = program.entry().unwrap().load(&gpu).unwrap();
        assert_eq!(runs_with_no_size(&gpu, &sourceless), [false; 3]);
    });
}

#[test]
fn a_define_in_a_drivers_variable_counts_too() {
    let options = ("OCLGRIND_BUILD_OPTIONS", "-Dget_global_size=get_local_size");
    in_child(&[Oclgrind], &[options], |_| {
        let gpu = Gpu::open().unwrap();
        let program = telling::PROGRAM
            .define("WIDTH", "get_global_size(0)")
            .load(&gpu);
        assert_eq!(runs_with_no_size(&gpu, &program.unwrap()), [false; 3]);
    });
}

fn large_groups_sum_all_their_items() {
    let gpu = Gpu::open().unwrap();
    let ones = &gpu.buffer(&[1; 2048]).unwrap();
    for group in [512, 1024] {
        let builder = reduction::PROGRAM.define("GROUP", group);
        let from_source = builder
            .clone()
            .embedded(false)
            .cache(clbake::CacheMode::Off);
        for builder in [builder, from_source] {
            let kernels = reduction::Kernels::new(&builder.load(&gpu).unwrap()).unwrap();
            for grid in [Grid::new([2048]), Grid::covering([2000])] {
                let sums = &gpu.zeros(2048 / group as usize).unwrap();
                let args = reduction::TotalArgs { r#in: ones, sums };
                unsafe { kernels.total.launch(&gpu, grid, args) }.unwrap();
                assert!(gpu.read(sums).unwrap().iter().all(|sum| *sum == group));
            }
        }
    }
}

#[test]
fn a_declared_size_above_256_is_used() {
    in_child(&[Pocl], &[], |_| large_groups_sum_all_their_items());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_declared_size_above_256_is_used_on_nvidia() {
    assert!(Gpu::open().unwrap().name().contains("NVIDIA"));
    large_groups_sum_all_their_items();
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
    run("4").has("Embedded 42").has("Built a specialized");
}
