clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        defines: { "A B": 1, 3: 4, SQ(x): "x * x" },
    }
}

fn main() {}
