clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k() {}")],
        define_sets: [{ A: 1, requires: "cl_khr_fp64" }, { A: 2, requires: ["fp64"] }],
    }
}

fn main() {}
