clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        define: { A: 1 },
        colour: "red",
    }
}

fn main() {}
