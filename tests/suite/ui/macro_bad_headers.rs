clbake::cl_program! {
    mod missing { sources: [inline("kernel void k() {}")], headers: ["nowhere.h"] }
    mod nameless { sources: [inline("kernel void k() {}")], headers: [inline("#define A 1")] }
    mod not_a_list { sources: [inline("kernel void k() {}")], headers: "a.h" }
}

fn main() {}
