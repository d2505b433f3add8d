clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        include_dirs: ["/nowhere/include"],
    }
}

fn main() {}
