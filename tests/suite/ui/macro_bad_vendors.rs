clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        vendors: {
            apple: { options: ["-w"] },
            amd: { option: ["-O3"], options: ["-Iinclude"], defines: { A }, defines: { B } },
            amd: {},
            intel: ["-w"],
        },
    }
}

fn main() {}
