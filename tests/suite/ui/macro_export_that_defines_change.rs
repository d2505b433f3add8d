clbake::cl_program! {
    mod p {
        sources: [inline("struct tile { int all[TILE]; }; kernel void k() {}")],
        defines: { TILE: [8, 16] },
        export: [TILE, tile],
    }
}

fn main() {}
