clbake::cl_program! {
    sources: ["blur.cl"],
}

fn main() {}
