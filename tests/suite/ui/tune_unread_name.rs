clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) { *out = A + B; }")],
        tune: { A: [1, 2], UNUSED: [1, 2] },
    }
}

fn main() {}
