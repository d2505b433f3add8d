fn make(gpu: &clbake::Gpu) {
    let _ = gpu.image([1, 1], &[[0u8; 3]]);
}

fn main() {}
