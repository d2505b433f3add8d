use clbake::Grid;
use clbake::opencl3::{command_queue::CommandQueue, memory};

clbake::cl_program! {
    mod p { sources: [inline("kernel void k(global float *x) {}")] }
}

fn run(kernels: &p::Kernels, queue: &CommandQueue, x: &memory::Buffer<f64>) {
    let _ = unsafe { kernels.k.launch(queue, Grid::new([1]), p::KArgs { x }) };
}

fn main() {}
