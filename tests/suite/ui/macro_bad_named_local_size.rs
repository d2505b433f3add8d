clbake::cl_program! {
    mod missing { sources: [inline("kernel void k() {}")], local_sizes: [[8], [GROUP]] }
    mod zero { sources: [inline("kernel void k() {}")], defines: { G: [8, 0] }, local_sizes: [[G]] }
    mod float { sources: [inline("kernel void k() {}")], defines: { G: 8.0f32 }, local_sizes: [[G]] }
    mod large { sources: [inline("kernel void k() {}")], defines: { G: 4096 }, local_sizes: [[G, G]] }
    mod in_rust { sources: [inline("kernel void k() {}")], local_sizes: [[super::GROUP]] }
}

fn main() {}
