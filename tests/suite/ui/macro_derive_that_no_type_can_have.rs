clbake::cl_program! {
    mod p {
        sources: [inline("struct body { char tag; float mass; }; kernel void k(struct body b) {}")],
        derive: [bytemuck::Pod, bytemuck::Zeroable, Hash],
    }
}

fn main() {}
