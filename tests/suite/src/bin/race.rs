//! Twenty threads each load one program and launch its ten kernels, as parallel tests do.

use clbake::{Gpu, Grid, Origin};
use std::sync::Barrier;

const THREADS: usize = 20;

clbake::cl_program! {
    mod ten {
        sources: [inline("
            #define ADD(n) kernel void add##n(global int *sums) { sums[get_global_id(0)] += n; }
            ADD(0) ADD(1) ADD(2) ADD(3) ADD(4) ADD(5) ADD(6) ADD(7) ADD(8) ADD(9)
        ")],
    }
}

fn main() {
    let start = Barrier::new(THREADS);
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let start = &start;
            scope.spawn(move || {
                let gpu = Gpu::open().unwrap();
                start.wait();
                // PoCL looks for a kernel's file again at each new size.
                add_up(&gpu, thread + 1);
            });
        }
    });
    println!("{THREADS} right sums");
}

fn add_up(gpu: &Gpu, items: usize) {
    let program = ten::PROGRAM.load(gpu).unwrap();
    assert_eq!(program.origin(), Origin::Embedded);
    let (kernels, sums) = (
        ten::Kernels::new(&program).unwrap(),
        gpu.zeros(items).unwrap(),
    );
    macro_rules! launch {
        ($($kernel:ident $args:ident)*) => {$(
            let (grid, args) = (Grid::new([items]).local([items]), ten::$args { sums: &sums });
            // SAFETY: the buffer has a number for each item.
            unsafe { kernels.$kernel.launch(gpu, grid, args) }.unwrap();
        )*};
    }
    launch!(add0 Add0Args add1 Add1Args add2 Add2Args add3 Add3Args add4 Add4Args);
    launch!(add5 Add5Args add6 Add6Args add7 Add7Args add8 Add8Args add9 Add9Args);
    assert_eq!(gpu.read(&sums).unwrap(), vec![45; items]);
}
