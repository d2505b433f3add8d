clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")]
        options: ["-w"],
    }
}

fn main() {}
