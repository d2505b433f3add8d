clbake::cl_program! {
    mod p {
        sources: ["/nowhere/blur.cl"],
    }
}

fn main() {}
