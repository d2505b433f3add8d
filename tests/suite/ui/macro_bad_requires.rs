clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        requires: ["fp64"],
        devices: [3],
    }
}

fn main() {}
