clbake::cl_program! {
    mod p {
        sources: [file("blur.cl"), 3],
    }
}

fn main() {}
