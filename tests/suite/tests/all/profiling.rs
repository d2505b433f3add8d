//! `CLBAKE_PROFILE`.

use clbake::{ErrorKind, Gpu, Grid};
use clbake_tests::Driver::{Pocl, Rusticl};
use clbake_tests::in_child;

clbake::cl_program! {
    mod timed {
        sources: [inline("
            kernel void often(global int *out) { out[get_global_id(0)] += 1; }
            kernel void once(global int *out) { out[get_global_id(0)] *= 2; }
            kernel void never(global int *out) { out[0] = 0; }
        ")],
        local_sizes: [[8]],
    }
}

fn launch_some() -> Gpu {
    let gpu = Gpu::open().unwrap();
    let kernels = timed::Kernels::new(&timed::PROGRAM.load(&gpu).unwrap()).unwrap();
    let (out, grid) = (&gpu.zeros::<i32>(8).unwrap(), Grid::new([8]));
    // More than a `Gpu` keeps events of.
    for _ in 0..3000 {
        unsafe {
            kernels
                .often
                .launch(&gpu, grid.clone(), timed::OftenArgs { out })
        }
        .unwrap();
    }
    unsafe { kernels.once.launch(&gpu, grid, timed::OnceArgs { out }) }.unwrap();
    gpu
}

#[test]
fn every_typed_launch_is_counted_with_the_drivers_time() {
    in_child(&[Pocl, Rusticl], &[("CLBAKE_PROFILE", "1")], |_| {
        let times = launch_some().profile().kernels();
        let mut calls = Vec::from_iter(
            times
                .iter()
                .map(|time| (time.program(), time.name(), time.calls())),
        );
        calls.sort();
        assert_eq!(calls, [("timed", "often", 3000), ("timed", "once", 1)]);
        assert!(times[0].total() >= times[1].total());
        for time in times {
            assert!(time.mean() <= time.total());
        }
    });
}

#[test]
fn unset_the_queue_times_nothing() {
    in_child(&[Pocl], &[], |_| {
        let gpu = launch_some();
        assert!(gpu.profile().kernels().is_empty());
        assert_eq!(gpu.queue().properties().unwrap(), 0);
    });
}

#[test]
fn another_value_is_an_error_that_names_the_variable() {
    in_child(&[Pocl], &[("CLBAKE_PROFILE", "sometimes")], |_| {
        let error = Gpu::open().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().contains("CLBAKE_PROFILE"), "{error}");
    });
}
