#[derive(Clone, Copy)]
struct Pointer(&'static u8);

fn run(gpu: &clbake::Gpu) {
    let _ = gpu.zeros::<Pointer>(1);
    let _ = gpu.buffer(&[true]);
}

fn main() {}
