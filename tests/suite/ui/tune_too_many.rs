clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) { *out = A + B; }")],
        tune: { A: [1, 2, 3, 4, 5, 6, 7, 8, 9], B: [1, 2, 3, 4, 5, 6, 7, 8] },
    }
}

fn main() {}
