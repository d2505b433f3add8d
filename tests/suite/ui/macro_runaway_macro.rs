clbake::cl_program! {
    mod p {
        sources: [inline("#define A(x) x x x x x x x x\n#define B(x) A(A(A(x)))\nB(B(B(B(1))))")],
    }
}

fn main() {}
