clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        local_sizes: [[0], [1, 2, 3, 4], 64, [1.5], [4096, 4096]],
    }
}

fn main() {}
