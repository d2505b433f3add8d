clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        local_sizes: [blur: [8]],
    }
}

fn main() {}
