static SHIPPED: clbake::Bundle = clbake::cl_bundle!("/dev/null");

fn main() {}
