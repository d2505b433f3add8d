static SHIPPED: clbake::Bundle = clbake::cl_bundle!();

fn main() {}
