clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        defines: { A: [1, 2, 3, 4, 5, 6], B: [1, 2, 3, 4, 5, 6], C: [1, 2, 3, 4, 5, 6], D: [1, 2, 3, 4, 5, 6] },
    }
}

fn main() {}
