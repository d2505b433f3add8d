clbake::cl_program! {
    mod p {
        defines: { A: 1 },
    }
}

fn main() {}
