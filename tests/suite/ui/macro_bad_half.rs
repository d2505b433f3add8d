clbake::cl_program! {
    mod other_type {
        sources: [inline("kernel void k(global half *out) {}")],
        half: f32,
    }
    mod without_the_feature {
        sources: [inline("kernel void k(global half *out) {}")],
        half: f16,
    }
}

fn main() {}
