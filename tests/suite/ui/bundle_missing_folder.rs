static SHIPPED: clbake::Bundle = clbake::cl_bundle!("/nowhere/recorded");

fn main() {}
