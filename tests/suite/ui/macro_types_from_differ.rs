clbake::cl_program! {
    mod first { sources: [inline("struct body { float mass; }; kernel void k(struct body b) {}")] }
    mod second {
        sources: [inline("struct body { int mass; }; kernel void k(struct body b) {}")],
        types_from: super::first,
    }
}

fn main() {}
