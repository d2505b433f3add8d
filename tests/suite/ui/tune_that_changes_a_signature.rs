clbake::cl_program! {
    mod scalar {
        sources: [inline("kernel void k(global T *out) { *out = 1; }")],
        tune: { T: ["float", "int"] },
    }

    mod by_value {
        sources: [inline("kernel void k(T value) {}")],
        tune: { T: ["float", "float4"] },
    }

    mod missing {
        sources: [inline("kernel void k() {}\n#if A\nkernel void more() {}\n#endif")],
        tune: { A: [0, 1] },
    }
}

fn main() {}
