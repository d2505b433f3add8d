clbake::cl_program! {
    mod misspelt {
        sources: [inline("kernel void k() {}")],
        export: ["GROUP", struct body, GROUP, GROUP],
    }
    mod not_a_list { sources: [inline("kernel void k() {}")], export: GROUP }
}

fn main() {}
