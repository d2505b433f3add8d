clbake::cl_program! {
    mod by_device {
        sources: [inline("#define WIDTH __OPENCL_VERSION__\nkernel void k(void) {}")],
        constants: [WIDTH, MISSING],
    }

    mod by_type {
        sources: [inline("kernel void k(void) {}")],
        defines: { GAIN: [1, 0.5] },
        constants: [GAIN],
    }
}

fn main() {}
