clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) {}")],
        defines: { A: float4, B: "/* open", C: 0.5f, D: [], E: },
    }
}

fn main() {}
