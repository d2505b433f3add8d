mod plain {}

clbake::cl_program! {
    mod not_a_path { sources: [inline("kernel void k() {}")], types_from: "super::plain" }
    mod not_a_program { sources: [inline("kernel void k() {}")], types_from: super::plain }
    mod seen_from_outside { sources: [inline("kernel void k() {}")], types_from: not_a_program }
}

fn main() {}
