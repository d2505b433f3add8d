clbake::cl_program! { mod p { sources: [inline(SOURCE)] } }

fn main() {}
