clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        variants: { a: { T: "int" }, a: { T: "long" } },
    }
}

fn main() {}
