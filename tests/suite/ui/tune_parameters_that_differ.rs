clbake::cl_program! {
    mod p {
        sources: [inline("kernel void k(global int *out) { *out = F(1); }")],
        tune: [{ "F(x)": "x" }, { "F(y)": "(y + 0)" }],
    }
}

fn main() {}
