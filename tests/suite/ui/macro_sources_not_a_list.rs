clbake::cl_program! {
    mod p {
        sources: "blur.cl",
    }
}

fn main() {}
