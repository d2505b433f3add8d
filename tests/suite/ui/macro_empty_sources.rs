clbake::cl_program! {
    mod p {
        sources: [],
    }
}

fn main() {}
