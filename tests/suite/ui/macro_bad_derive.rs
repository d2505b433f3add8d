clbake::cl_program! {
    mod not_a_list { sources: [inline("kernel void k() {}")], derive: Hash }
    mod not_a_path { sources: [inline("kernel void k() {}")], derive: ["Hash"] }
    mod twice { sources: [inline("kernel void k() {}")], derive: [Hash, std::hash::Hash] }
    mod unknown { sources: [inline("kernel void k() {}")], derive: [Colour] }
}

fn main() {}
